// Kills the daemon before and after each step of each of a thread's sagas, and starts it again.
import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { LIFECYCLE_SAGAS } from "../../lib/services/threads/controller.ts";
import { type Folder, Sandbox, until } from "../support/sandbox.ts";
import { IGNORING, jjRead, recovered, revisions, summaryOf, traces } from "../support/threads.ts";

interface Story {
  /** Runs on a daemon that will not crash in it. */
  prepare?(repo: Folder, name: string): Promise<unknown>;
  act(repo: Folder, name: string): Promise<unknown>;
  /** The lifecycles in which it has ended, done or undone. "gone" is a thread that is not listed. */
  ends: string[];
}

async function withWork(repo: Folder, name: string) {
  const thread = await repo.newThread(name);
  thread.write(`${name}.txt`, "unrecorded");
  thread.write(`${name}.log`, "ignored");
  return thread;
}

const STORIES: Record<string, Story> = {
  create: {
    act: (repo, name) => repo.kkTry("new", name, "--harness", "shell"),
    ends: ["Active", "CreateFailed", "gone"],
  },
  close: { prepare: withWork, act: (repo, name) => repo.kkApprove("close", name), ends: ["Closed"] },
  reopen: {
    prepare: (repo, name) => withWork(repo, name).then(() => repo.kkApprove("close", name)),
    act: (repo, name) => repo.kkTry("reopen", name),
    ends: ["Active", "Closed"],
  },
  destroy: {
    prepare: withWork,
    act: (repo, name) => repo.kkApprove("thread", "destroy", name),
    ends: ["gone"],
  },
  rename: {
    prepare: withWork,
    act: (repo, name) => repo.kkTry("thread", "rename", name, `${name}-b`),
    ends: ["Active"],
  },
  repair: {
    prepare: (repo, name) => withWork(repo, name).then((thread) => thread.jj("workspace", "forget")),
    act: (repo, name) => repo.kkTry("repair", name, "--apply", "recreate-record"),
    ends: ["Active"],
  },
};

describe.each(LIFECYCLE_SAGAS)("$name", (saga) => {
  const story = STORIES[saga.name];
  let box: Sandbox;
  let repo: Folder;
  beforeAll(async () => {
    box = new Sandbox();
    repo = await box.repo("app", { files: IGNORING, init: true });
  });
  afterAll(() => box.dispose());

  const points = saga.steps.flatMap(({ name }) => [`${name}:before`, `${name}:after`]);
  test.each(points)("killed at %s", async (point) => {
    const name = `t${points.indexOf(point)}`;
    if (box.daemonPid()) await box.killDaemon();
    await repo.kk("ls", { env: { KKD_CRASH_AT: `${saga.name}:${point}` } });
    const doomed = box.daemonPid();
    await story.prepare?.(repo, name);
    await story.act(repo, name);
    await until(() => box.daemonPid() !== doomed);

    // kk repair takes its turn behind a saga that is being resumed.
    const finalName = saga.name === "rename" ? `${name}-b` : name;
    const summary = await until(async () => {
      await repo.kkTry("repair", finalName);
      const found = (await summaryOf(repo, finalName)) ?? { lifecycle: "gone" };
      expect(story.ends).toContain(found.lifecycle);
      return found;
    });

    const isActive = summary.lifecycle === "Active";
    const world = await traces(repo);
    const mine = (names: string[]) => names.filter((each) => new RegExp(`\\b${name}\\b`).test(each));
    expect([world.folders, world.workspaces, world.sessions, world.bookmarks].map(mine)).toEqual([
      isActive ? [`app-kiki-${name}`] : [],
      isActive ? [name] : [],
      isActive ? [`app-${finalName}`] : [],
      isActive || summary.lifecycle === "Closed" ? [finalName] : [],
    ]);
    expect(await revisions(repo, "divergent()")).toEqual([]);

    if (!story.prepare) {
      if (!isActive) await repo.kk("new", name, "--harness", "shell");
    } else if (isActive || summary.lifecycle === "Closed") {
      if (!isActive) await repo.kk("reopen", name);
      expect(
        ["txt", "log"].map((kind) => fs.readFileSync(`${summary.workspace}/${name}.${kind}`, "utf8")),
      ).toEqual(["unrecorded", "ignored"]);
    } else {
      expect(await jjRead(repo, "file", "show", "-r", `files(${name}.txt)`, `${name}.txt`)).toBe(
        "unrecorded",
      );
      expect(recovered(box, `${name}.log`)).toEqual(["ignored"]);
    }
    // So that the next daemon has no controller to start for it.
    if (await summaryOf(repo, finalName)) await repo.kkApprove("close", finalName);
  });
});
