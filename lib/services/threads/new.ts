// Everything that can refuse a new thread, before anything is made.
import { randomBytes, randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { findProgram } from "../../adapters/harnesses/programs.ts";
import { gitDirectory } from "../../adapters/jj/repo-files.ts";
import { JjError, jjIn } from "../../adapters/jj/runner.ts";
import { findCommits, importGitRefs, resolveAsUser } from "../../adapters/jj/workspaces.ts";
import { tmuxSocketOf } from "../../adapters/tmux/index.ts";
import { gitRef } from "../../adapters/workspace/git-files.ts";
import { entryAt } from "../../adapters/workspace/move.ts";
import { loadConfig, refuseBrokenConfig } from "../../config/load.ts";
import type { Config } from "../../config/schema.ts";
import { KikiError } from "../../model/errors.ts";
import type { Repo } from "../../model/repo.ts";
import {
  type RepoView,
  type Revision,
  ROOT_COMMIT,
  revisionOf,
  startingPoint,
} from "../../model/repo-view.ts";
import { shellQuote } from "../../model/text.ts";
import { isLive, isOpen, type Thread } from "../../model/thread.ts";
import {
  bookmarkFor,
  checkedName,
  clashingBookmark,
  firstFree,
  nameFromPrompt,
  sessionNames,
  slugOf,
} from "../../model/threads/names.ts";
import type { Environment } from "../../ports/run.ts";
import { withLock } from "../with-lock.ts";
import type { World } from "../world.ts";
import { refuseUnapprovedCode } from "./committed-code.ts";
import type { Remarks, Requester } from "./contract.ts";
import { portBlockFor } from "./furnish.ts";

export interface NewThread {
  id?: string | undefined;
  name?: string | undefined;
  /** A name in use gets a number, and is not refused. */
  numbered?: boolean | undefined;
  prompt?: string | undefined;
  parent?: Thread | null | undefined;
  /** A revset, read in `fromWorkspace` or else in the main checkout. */
  from?: string | undefined;
  fromWorkspace?: Thread | null | undefined;
  harness?: string | undefined;
  /** After those that the configuration gives. */
  harnessArgs?: string[] | undefined;
  sidebar?: boolean | undefined;
  agent?: "now" | "later" | undefined;
  /** An existing bookmark to take as the thread's. */
  adoptBookmark?: string | undefined;
}

const ROOT: Revision = { commit: ROOT_COMMIT, change: "z".repeat(32) };

export function harnessArgsFor(config: Config, harness: string, given: string[] = []): string[] {
  const configured: string[] = Object(config.agent.args)[harness] ?? [];
  // The shell harness's arguments begin with a program, and two programs make no command.
  return harness === "shell" && given.length > 0 ? given : [...configured, ...given];
}

/** The path with symlinks resolved as far as it exists, if a directory can be made in it. */
function writableFolder(folder: string): string {
  if (!existsSync(folder)) return join(writableFolder(dirname(folder)), basename(folder));
  try {
    accessSync(`${folder}/`, constants.W_OK);
  } catch {
    throw new KikiError(
      "failed",
      `a workspace cannot be made in ${folder}`,
      "run `kk config set paths.workspaces_root <a folder of yours>`",
    );
  }
  return realpathSync(folder);
}

function naming(repo: Repo, config: Config, request: NewThread, others: Thread[], view: RepoView) {
  const root = config.paths.workspaces_root;
  const prefix = join(
    writableFolder(root ?? dirname(repo.root)),
    `${root ? repo.name : basename(repo.root)}-kiki-`,
  );
  const bookmarks = [...view.bookmarks.keys(), ...others.map(({ bookmark }) => bookmark)];
  const madeUp = `unnamed-${randomBytes(3).toString("hex")}`;
  const wanted =
    request.name === undefined ? nameFromPrompt(request.prompt ?? "") || madeUp : checkedName(request.name);

  const namesFor = (name: string) => {
    const isTaken = (slug: string) =>
      view.workspaces.has(slug) ||
      others.some((other) => other.slug === slug || other.workspaceName === slug);
    const slug = firstFree(slugOf(name) || "thread", isTaken);
    return {
      name,
      slug,
      workspace: prefix + slug,
      bookmark: request.adoptBookmark ?? bookmarkFor(name, slug),
    };
  };
  const refusal = (name: string): KikiError | undefined => {
    const { workspace, bookmark } = namesFor(name);
    const same = others.find((other) => other.name === name);
    if (same) {
      const verb = isOpen(same) ? (isLive(same) ? "switch" : "repair") : "reopen";
      const message = `a ${isOpen(same) ? "" : "closed "}thread named ${name} already exists`;
      return new KikiError(
        "failed",
        message,
        `choose another name, or run \`kk ${verb} ${shellQuote(name)}\``,
      );
    }
    const clash = request.adoptBookmark ? undefined : clashingBookmark(bookmark, bookmarks);
    if (clash) {
      const hint = `choose another name; add \`--from ${shellQuote(clash)}\` to start on that bookmark`;
      return new KikiError(
        "failed",
        clash === bookmark
          ? `a bookmark named ${clash} already exists`
          : `the bookmark ${clash} rules out one named ${bookmark}`,
        hint,
      );
    }
    if (entryAt(workspace))
      return new KikiError("failed", `${workspace} already exists`, "choose another name, or move it");
    return undefined;
  };

  const mayVary = request.name === undefined || request.numbered;
  const stem = mayVary && refusal(wanted) && wanted.includes("/") ? slugOf(wanted) : wanted;
  const name = mayVary ? firstFree(stem, (each) => refusal(each) !== undefined) : wanted;
  const refused = refusal(name);
  if (refused) throw refused;
  return { ...namesFor(name), unnamed: wanted === madeUp };
}

/** A creation that a crash cut short gives its names up again, so that repeating it at once works. */
async function claimantsAfterRecovery(world: World, repo: Repo): Promise<Thread[]> {
  const db = world.repoDb(repo.id);
  const beingMade = (await db.claimants()).filter(({ lifecycle }) => lifecycle === "Creating");
  await Promise.all(beingMade.map((thread) => world.controller(thread).recovered()));
  return db.claimants();
}

/** For each repo, where git had the trunk when its refs were last imported. */
const imported = new Map<string, string>();

/** jj learns of a `git commit` or `git pull` only at its next command in the main checkout. */
async function freshView(world: World, repo: Repo, config: Config): Promise<RepoView> {
  const view = await world.watcher.view(repo.id);
  if (!existsSync(join(repo.root, ".git"))) return view;
  const trunk = view.trunk?.name ?? "";
  const [local, remote] = ["heads", `remotes/${config.repo.remote}`].map((kind) =>
    view.trunk ? gitRef(gitDirectory(repo.root), `refs/${kind}/${trunk}`) : null,
  );
  const isKnown = local === view.bookmarks.get(trunk)?.join() && (!remote || remote in view.commits);
  if (isKnown || (local && imported.get(repo.id) === `${local} ${remote}`)) return view;
  await withLock(world, repo.id, "write", () => importGitRefs(jjIn(world.run, repo.root, "workspace"))).catch(
    (error) => {
      if (!(error instanceof JjError && error.isStale)) throw error;
    },
  );
  imported.set(repo.id, `${local} ${remote}`);
  return world.watcher.view(repo.id);
}

async function resolveFrom(
  world: World,
  repo: Repo,
  from: string,
  inside?: Thread | null,
): Promise<Revision> {
  const hint = "give --from one revision; `jj log` lists them";
  const jj = jjIn(world.run, inside?.workspace ?? repo.root, "workspace");
  const read = async () => findCommits(jj, (await world.watcher.view(repo.id)).operation, from);
  const resolve = async () => {
    if (inside) await world.controller(inside).recordEdits();
    if (inside || /^[0-9a-f]{40}$/.test(from)) return read();
    const asUser = withLock(world, repo.id, "write", () => resolveAsUser(jj, from));
    return asUser.catch((error) =>
      error instanceof JjError && error.isStale ? read() : Promise.reject(error),
    );
  };
  const [only, another] = await resolve().catch((error) => {
    throw error instanceof JjError ? new KikiError("failed", error.message, hint) : error;
  });
  if (!only || another)
    throw new KikiError("failed", `${from} names ${only ? "more than one" : "no"} revision`, hint);
  return revisionOf(only);
}

async function pinBase(
  world: World,
  repo: Repo,
  view: RepoView,
  { parent, from, fromWorkspace }: NewThread,
): Promise<Revision> {
  const known = from !== undefined && Object.hasOwn(view.commits, from) && view.commits[from];
  if (known && !fromWorkspace) return revisionOf(known);
  if (from !== undefined) return resolveFrom(world, repo, from, fromWorkspace);
  if (!parent) return revisionOf(view.commits[startingPoint(view)] ?? ROOT);
  if (!isLive(parent)) {
    const verb = isOpen(parent) ? "repair" : "reopen";
    throw new KikiError(
      "failed",
      `${parent.name} is ${parent.lifecycle}, and cannot be followed`,
      `run \`kk ${verb} ${shellQuote(parent.name)}\` first`,
    );
  }
  const { tip } = await world.controller(parent).recordEdits();
  if (tip.divergent)
    throw new KikiError(
      "needs-person",
      `the work of ${parent.name} is divergent`,
      `run \`kk repair ${shellQuote(parent.name)}\` first`,
    );
  return revisionOf(tip);
}

/** Checks the request, pins the base, and has the new thread's controller make it. */
export async function createThread(
  world: World,
  repo: Repo,
  request: NewThread,
  by: Requester & { env: Environment },
): Promise<Remarks & { thread: Thread }> {
  const db = world.repoDb(repo.id);
  const loaded = loadConfig({ home: world.home, repo, env: by.env });
  const { config } = loaded;
  refuseBrokenConfig(loaded);
  const harness = harnessNamed(request.harness ?? config.agent.default_harness);
  const harnessArgs = harnessArgsFor(config, harness.name, request.harnessArgs);
  await refuseUnapprovedCode(world, repo, loaded, harness.name);
  for (const tool of ["jj", "git", "tmux"])
    findProgram(tool, by.env, repo.root, `install ${tool}, then run \`kk doctor\``);
  harness.check(harnessArgs, by.env, repo.root);

  const startsAtTrunk = !request.parent && request.from === undefined;
  const others = await claimantsAfterRecovery(world, repo);
  const [view, port] = await Promise.all([
    startsAtTrunk ? freshView(world, repo, config) : world.watcher.view(repo.id),
    portBlockFor(world),
  ]);
  const names = naming(repo, config, request, others, view);
  const base = await pinBase(world, repo, view, request);
  const id = request.id ?? randomUUID();
  const [sessionName = id] = sessionNames(repo.name, names.slug, id);
  const thread: Thread = {
    ...names,
    id,
    repoId: repo.id,
    harness: harness.name,
    harnessArgs,
    lifecycle: "Creating",
    error: null,
    faults: [],
    workspaceName: names.slug,
    checkpoint: null,
    session: {
      name: sessionName,
      socket: tmuxSocketOf(by.env),
      serverPid: null,
      id: null,
      agentPanePid: null,
    },
    sidebar: request.sidebar ?? config.ui.persistent_sidebar,
    port,
    follows: request.parent ? { parentId: request.parent.id, state: "live", base } : null,
    move: null,
    merged: false,
    createdAt: new Date().toISOString(),
  };
  const creation = {
    thread,
    base,
    prompt: request.prompt,
    agent: request.agent ?? "now",
    adoptsBookmark: !!request.adoptBookmark,
  };
  const { notes, warnings } = await world.controller(thread).create(creation, by);
  return {
    thread: await db.thread(id),
    notes,
    warnings: [...loaded.warnings.map(({ message }) => message), ...warnings],
  };
}
