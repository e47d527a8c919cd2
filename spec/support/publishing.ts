import { expect } from "vitest";
import { GitHub } from "./github/index.ts";
import { type Folder, type Sandbox, sandbox, until } from "./sandbox.ts";

/** Polls every second, and keeps each notification as a line. */
export function watchClosely(box: Sandbox, config = "") {
  box.config(`[github]\npoll_seconds = 1\n[notifications]\nos_provider = "notify-send"\n${config}`);
  const log = box.write(`${box.root}/notifications`, "");
  box.program("notify-send", `echo "$2 $4: $5" >> ${log}`);
  return () => box.read(log);
}

/** A registered repo whose origin is on the stand-in for GitHub. */
export async function hostedRepo(files?: Record<string, string>) {
  const box = sandbox();
  const github = await GitHub.start(box);
  const notifications = watchClosely(box);
  const repo = await box.repo("app", { files });
  const remote = await github.host(repo);
  await repo.kk("init");
  return { box, github, repo, remote, notifications };
}

export async function commit(thread: Folder, message: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) thread.write(name, text);
  await thread.jj("commit", "-m", message);
}

/** Each thread follows the one before, and has two commits that change one file: the shape that a squash trips on. */
export async function stackOf(repo: Folder, ...names: string[]) {
  const threads: Folder[] = [];
  for (const [i, name] of names.entries()) {
    const thread = await repo.newThread(name, ...(i > 0 ? ["--follows", names[i - 1]] : []));
    await commit(thread, `Start ${name}`, { [`${name}.txt`]: "draft\n" });
    await commit(thread, `Finish ${name}`, { [`${name}.txt`]: `${name}\n` });
    threads.push(thread);
  }
  return threads;
}

/** Approves it in a terminal, and gives all that was printed. */
export async function approved(folder: Folder, ...args: string[]) {
  const { code, text } = await folder.kkApprove(...args);
  expect(code, text).toBe(0);
  return text;
}

export const publish = (folder: Folder, ...flags: string[]) =>
  approved(folder, "publish", "--no-edit", ...flags);

/** Waits until the thread's summary has these fields, and gives it. */
export function summaryBecomes(folder: Folder, name: string, fields: object) {
  return until(async () => {
    const summary = (await folder.kkJson("ls", "--all")).find((each) => each.name === name);
    expect(summary).toMatchObject(fields);
    return summary;
  });
}

export async function expectNoTwins(folder: Folder) {
  const log = (revset: string) => folder.jj("--ignore-working-copy", "log", "--no-graph", "-r", revset);
  expect(await log("divergent()")).toBe("");
  expect(await folder.jj("--ignore-working-copy", "bookmark", "list", "--conflicted")).toBe("");
}
