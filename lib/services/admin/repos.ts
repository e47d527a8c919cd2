import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, realpath, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { AdminMethods, Registration } from "../../../wire/methods/admin.ts";
import { requireTool } from "../../adapters/tools.ts";
import { KikiError } from "../../model/errors.ts";
import { repoPaths } from "../../model/home.ts";
import type { Repo } from "../../model/repo.ts";
import { counted, shellQuote } from "../../model/text.ts";
import { isOpen } from "../../model/thread.ts";
import { type Call, planned } from "../handler.ts";
import type { World } from "../world.ts";

const isCheckout = (root: string) => existsSync(join(root, ".jj", "repo", "op_heads"));

async function register(world: World, root: string): Promise<Repo> {
  if (!isCheckout(root)) {
    throw new KikiError("failed", `${root} is not the main checkout of a jj repo`, "run `kk init` in one");
  }
  await requireTool(world.run, "jj").catch(({ message }: KikiError) => {
    throw new KikiError(
      "failed",
      `for the daemon, ${message}`,
      "run `kk daemon restart`, which gives it your PATH",
    );
  });
  const keptId = await world.userDb.keptRepoId(root);
  const id = keptId ?? randomUUID();
  const { directory } = repoPaths(world.home, id);
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const registeredAt = new Date().toISOString();
  const repo = await world.userDb.registerRepo({ id, name: basename(root), root, registeredAt });
  // Another `kk init` came first.
  if (repo.id !== id) await rm(directory, { recursive: true });
  return repo;
}

export async function initRepo({ world, args }: Call<AdminMethods["repo.init"]>): Promise<Registration> {
  const root = await realpath(args.root);
  const known = (await world.userDb.repos()).find((repo) => repo.root === root);
  const repo = known ?? (await register(world, root));
  const threads = await world.repoDb(repo.id).threads();
  return {
    ...repo,
    alreadyRegistered: known !== undefined,
    threads: {
      active: threads.filter(isOpen).length,
      closed: threads.filter(({ lifecycle }) => lifecycle === "Closed").length,
    },
    state: repoPaths(world.home, repo.id).database,
  };
}

async function findRepo(world: World, rootOrName: string): Promise<Repo> {
  const repos = await world.userDb.repos();
  const found = repos.find(({ root, name }) => root === rootOrName || name === rootOrName);
  if (found) return found;
  const hint = repos.length
    ? `name one of: ${repos.map(({ root }) => root).join(", ")}`
    : "no repo is registered";
  throw new KikiError("failed", `${rootOrName} is not a registered repo`, hint);
}

const entries = (folder: string) => readdir(folder).catch((): string[] => []);

interface Unregistration {
  repo: Repo;
  keepState: boolean;
  recovered: string[];
}

export const unregisterRepo = planned<AdminMethods["repo.unregister"], Unregistration>({
  async plan({ world, args }) {
    const repo = await findRepo(world, args.repo);
    const { directory, recovery } = repoPaths(world.home, repo.id);
    const threads = await world
      .repoDb(repo.id)
      .threads()
      .catch(() => null);
    const open = threads?.filter(isOpen) ?? [];
    // Without its repo, a thread cannot be closed.
    if (open[0] && isCheckout(repo.root)) {
      throw new KikiError(
        "refused",
        `${repo.name} has ${counted(open.length, "open thread")}: ${open.map(({ name }) => name).join(", ")}`,
        `close each first: \`kk close ${shellQuote(`${repo.name}/${open[0].name}`)}\``,
      );
    }
    const recovered = (await entries(recovery)).map((name) => join(recovery, name));
    const keepState = args.keepState || !threads || open.length > 0;
    const lines = [`kiki forgets ${repo.root}. Nothing in it changes.`];
    if (!threads) lines.push("Its database cannot be read, so any workspaces and sessions stay as they are.");
    lines.push(
      ...open.map(({ workspace, session }) => `Leaves ${workspace} and tmux session ${session.name}.`),
    );
    if (keepState) lines.push(`Its state is kept in ${directory}.`);
    else
      lines.push(
        `Deletes its settings, audit trail, transcripts and ${counted(threads.length, "closed thread")}.`,
      );
    lines.push(...recovered.map((folder) => `Keeps ${folder}`));
    return { title: `Unregister ${repo.name}?`, lines, data: { repo, keepState, recovered } };
  },

  async run({ world, args }, data) {
    const { repo, keepState, recovered } = data as Unregistration;
    const { directory, recovery } = repoPaths(world.home, repo.id);
    await world.userDb.setKeptRepo(repo.root, args.keepState ? repo.id : null);
    await world.userDb.unregisterRepo(repo.id);
    if (keepState) return { repo, kept: [directory, ...recovered] };
    const inside = (await entries(directory)).map((name) => join(directory, name));
    const doomed = recovered.length > 0 ? inside.filter((path) => path !== recovery) : [directory];
    for (const path of doomed) await rm(path, { recursive: true, force: true });
    return { repo, kept: recovered };
  },
});
