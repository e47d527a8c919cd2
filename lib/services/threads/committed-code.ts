import { createHash } from "node:crypto";
import type { LoadedConfig } from "../../config/load.ts";
import { committedCode, loadConfig } from "../../config/load.ts";
import type { Plan } from "../../model/approval.ts";
import { KikiError } from "../../model/errors.ts";
import type { Repo } from "../../model/repo.ts";
import { shellCommand } from "../../model/text.ts";
import type { Environment } from "../../ports/run.ts";
import type { World } from "../world.ts";

export interface UnapprovedCode {
  lines: string[];
  digests: string[];
}

async function unapproved(
  world: World,
  repo: Repo,
  loaded: LoadedConfig,
  harness?: string,
): Promise<UnapprovedCode> {
  const all = committedCode(loaded)
    .filter(
      ({ key, value }) =>
        value.length > 0 && (!key.startsWith("agent.args.") || key === `agent.args.${harness}`),
    )
    .map((entry) => ({ ...entry, digest: createHash("sha256").update(JSON.stringify(entry)).digest("hex") }));
  if (all.length === 0) return { lines: [], digests: [] };
  const digests = await world.repoDb(repo.id).unapprovedDigests(all.map(({ digest }) => digest));
  const lines = all
    .filter(({ digest }) => digests.includes(digest))
    .flatMap(({ key, value }) => [
      `${key}, from ${repo.root}/.kiki.toml:`,
      ...(typeof value === "string" ? value : shellCommand(value)).split("\n").map((line) => `  ${line}`),
    ]);
  return { lines, digests };
}

/** What a thread would run from the repo's committed .kiki.toml, and the user has not yet approved. */
export const unapprovedCode = (world: World, repo: Repo, env: Environment, harness?: string) =>
  unapproved(world, repo, loadConfig({ home: world.home, repo, env }), harness);

export const approveCode = (world: World, repo: Repo, digests: string[]) =>
  world.repoDb(repo.id).approveDigests(digests);

export function codePlan(repo: Repo, { lines, digests }: UnapprovedCode): Plan<string[]> | null {
  if (digests.length === 0) return null;
  const once = "It runs as you, in each new workspace. kiki asks again only if the text changes.";
  return { title: `Run what ${repo.name} supplies?`, lines: [...lines, once], data: digests };
}

/** The file may have changed since its plan was shown, so whoever runs its text checks that same reading. */
export async function refuseUnapprovedCode(world: World, repo: Repo, loaded: LoadedConfig, harness?: string) {
  const [first] = (await unapproved(world, repo, loaded, harness)).lines;
  if (!first) return;
  throw new KikiError(
    "needs-person",
    `${first.slice(0, -1)}, has not been approved`,
    "run `kk new` in a terminal to see it",
  );
}
