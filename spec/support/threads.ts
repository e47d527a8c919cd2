import fs from "node:fs";
import { expect } from "vitest";
import { type Folder, type Sandbox, until } from "./sandbox.ts";

export const IGNORING = { "README.md": "# App\n", ".gitignore": ".env\n*.log\nnode_modules/\ndata/\n" };

export const summaryOf = async (repo: Folder, name: string) =>
  (await repo.kkJson("ls", "--all")).find((thread) => thread.name === name);

/** Through `kk ls`, which asks nothing to be checked. */
export async function untilLifecycle(repo: Folder, name: string, lifecycle: string) {
  return until(async () => {
    const summary = await summaryOf(repo, name);
    expect(summary?.lifecycle).toBe(lifecycle);
    return summary;
  });
}

export async function sessionsOf(box: Sandbox): Promise<string[]> {
  return (await box.run("tmux", "-u", "list-sessions", "-F", "#S")).stdout.split("\n").filter(Boolean);
}

export async function panesOf(box: Sandbox, session: string): Promise<Record<string, string>> {
  const lines = await box.tmux("list-panes", "-t", `=${session}:`, "-F", "#{pane_id} #{pane_start_command}");
  return Object.fromEntries(
    lines.split("\n").map((line) => [/kiki-pane-(\w+)/.exec(line)?.[1], line.split(" ")[0]]),
  );
}

export const typeIn = (box: Sandbox, pane: string, line: string) =>
  box.tmux("send-keys", "-t", pane, "-l", line, ";", "send-keys", "-t", pane, "Enter");

const quietly = ["--ignore-working-copy", "--color=never"];
export const jjRead = (repo: Folder, ...args: string[]) => repo.jj(...quietly, ...args);

export const revisions = async (repo: Folder, revset: string, template = "change_id") =>
  (await jjRead(repo, "log", "--no-graph", "-r", revset, "-T", `${template} ++ "\\n"`))
    .split("\n")
    .filter(Boolean);

/** Everything that a thread puts into the world. */
export async function traces(repo: Folder) {
  const names = async (...args: string[]) => (await jjRead(repo, ...args, "-T", 'name ++ "\\n"')).split("\n");
  return {
    folders: fs.readdirSync(repo.file("..")).sort(),
    workspaces: await names("workspace", "list"),
    bookmarks: await names("bookmark", "list"),
    sessions: await sessionsOf(repo.box),
  };
}

/** The text of each file of this name under any recovery folder. */
export function recovered(box: Sandbox, name: string): string[] {
  const repos = `${box.kikiHome}/repos`;
  return (fs.readdirSync(repos, { recursive: true }) as string[])
    .filter((path) => path.includes("/recovery/") && path.endsWith(`/${name}`))
    .map((path) => box.read(`${repos}/${path}`));
}
