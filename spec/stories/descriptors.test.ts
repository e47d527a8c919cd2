import { expect, test } from "vitest";
import { DIST, sandbox, until } from "../support/sandbox.ts";

// Node warns when a worker's list of descriptors, all of which it closes as the worker ends, has gone stale.
test("a closed thread's worker closes no descriptor that another actor has since opened", async () => {
  const box = sandbox();
  const repo = await box.repo();
  const daemon = box.run("node", `${DIST}/kkd.cjs`);
  await until(() => box.exists(`${box.kikiHome}/kkd.sock`));
  await repo.kk("init");
  for (const name of ["one", "two"]) {
    await repo.newThread(name);
    expect((await repo.kkApprove("close", name)).code).toBe(0);
  }
  await repo.kk("daemon", "stop");
  expect(await daemon).toMatchObject({ code: 0, stderr: "" });
});
