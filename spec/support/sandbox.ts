import { onTestFinished } from "vitest";
import { Sandbox } from "./box.ts";

export { Folder } from "./folder.ts";
export { isAlive, signal } from "./processes.ts";
export { Terminal } from "./terminal.ts";
export { DIST, findTool, KK, PROJECT } from "./tools.ts";
export { until } from "./until.ts";
export { Sandbox };

/** A sandbox that goes when the current test ends. It starts nothing until it is used. */
export function sandbox(): Sandbox {
  const box = new Sandbox();
  onTestFinished(async ({ task }) => {
    const log = `${box.kikiHome}/kkd.log`;
    if (task.result?.state === "fail" && box.exists(log))
      console.log(`kkd.log:\n${box.read(log).slice(-4000)}`);
    await box.dispose();
  });
  return box;
}
