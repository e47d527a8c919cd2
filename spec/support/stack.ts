import { expect } from "vitest";
import type { RepoOptions } from "./box.ts";
import { type Folder, sandbox, until } from "./sandbox.ts";
import { revisions, summaryOf } from "./threads.ts";

export const LINES = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join("");

export function editLine(folder: Folder, line: number, text: string, file = "shared.txt") {
  folder.write(file, folder.read(file).replace(`line ${line}\n`, `${text}\n`));
}

/** kiki leaves the merging of a file whose mode has changed to jj, and parks the workspace for that. */
export const forceParking = (folder: Folder) => folder.must("chmod", "+x", "shared.txt");

/** A parent and a child that people work in, each with recorded work. */
export async function pair(options: RepoOptions = {}) {
  const box = sandbox();
  const files = { "shared.txt": LINES, "still.txt": "still\n", ".gitignore": ".env\n*.local\n" };
  const repo = await box.repo("app", { files, init: true, ...options });
  const parent = await repo.newThread("parent");
  await parent.sh("echo 1 > parent.txt; jj describe -m 'Parent work'");
  const child = await repo.newThread("child", "--follows", "parent");
  await child.sh("echo 1 > child.txt; jj describe -m 'Child work'");
  return { box, repo, parent, child };
}

export const untilCascade = (repo: Folder, name: string, cascade: string) =>
  until(async () => {
    const summary = await summaryOf(repo, name);
    expect(summary.cascade).toBe(cascade);
    return summary;
  });

/** No twin, conflicted bookmark or scratch commit is left, and jj runs in each workspace. */
export async function expectTidy(repo: Folder, ...workspaces: Folder[]) {
  for (const workspace of workspaces) await workspace.jj("status");
  expect(await revisions(repo, 'divergent() | subject(glob:"kiki scratch*")')).toEqual([]);
  expect(await repo.jj("--ignore-working-copy", "bookmark", "list", "--conflicted")).toBe("");
}

/** The plans that `kk repair` offers for a thread. */
export async function plansOf(repo: Folder, name: string): Promise<string[]> {
  const { stdout } = await repo.kkTry("repair", name, "--json");
  return JSON.parse(stdout).flatMap(({ plans }) => plans.map((plan) => plan.name));
}
