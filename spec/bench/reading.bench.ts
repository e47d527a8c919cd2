import { test } from "vitest";
import { KK, sandbox } from "../support/sandbox.ts";
import {
  daemonMegabytes,
  LARGE,
  memoryTarget,
  nodeStart,
  populatedRepo,
  report,
  SIZE,
  sideBySide,
  timedCommand,
} from "./frame.ts";

test("kk ls, log and status, and the daemon's memory", async () => {
  const box = sandbox();
  const { threads } = await populatedRepo(box);
  const here = threads.at(-1)!;
  // As a user's shell runs it: through its #! line.
  const kk = (command: string) => () => timedCommand(here, KK, command);
  const ms = await sideBySide(
    { node: () => nodeStart(here), ls: kk("ls"), log: kk("log"), status: kk("status") },
    { rounds: 41 },
  );

  const baseline = { what: "Node's start", value: ms.node };
  report({ what: "`kk ls`", value: ms.ls, baseline, target: LARGE ? 3 : 2 });
  report({ what: "`kk log`", value: ms.log, baseline, target: LARGE ? undefined : 3.5 });
  report({ what: "`kk status`", value: ms.status, baseline, target: LARGE ? undefined : 3.5 });
  const target = memoryTarget(SIZE.threads);
  report({
    what: `Daemon memory, ${SIZE.threads} threads`,
    value: await daemonMegabytes(box),
    unit: "MB",
    target,
  });
});

test("the daemon's memory with no thread", async () => {
  const box = sandbox();
  await (await box.repo("app", { files: SIZE.files, init: true })).kk("log");
  report({
    what: "Daemon memory, no thread",
    value: await daemonMegabytes(box),
    unit: "MB",
    target: memoryTarget(0),
  });
});
