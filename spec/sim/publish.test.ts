import { expect, test } from "vitest";
import { publishSaga, remoteUpdateSaga } from "../../lib/sagas/publish.ts";
import {
  commit,
  expectNoTwins,
  hostedRepo,
  publish,
  stackOf,
  summaryBecomes,
} from "../support/publishing.ts";
import { type Folder, until } from "../support/sandbox.ts";

/** Both sides of each step, with the given points inside a step between them. */
function crashPoints(saga: typeof publishSaga, inside: Record<string, string>) {
  return saga.steps.flatMap(({ name }) =>
    [`${saga.name}:${name}:before`, inside[name] ?? [], `${saga.name}:${name}:after`].flat(),
  );
}

/** Approves the waiting plan. The daemon then dies at each point in turn, and each new one picks up from there. */
async function approveThroughCrashes(
  repo: Folder,
  [first, ...rest]: string[],
  meanwhile: () => Promise<unknown>,
) {
  const { box } = repo;
  await box.killDaemon();
  await repo.kk("ls", { env: { KKD_CRASH_AT: first } });
  expect((await repo.kkApprove("approve")).code).not.toBe(0);
  await until(() => !box.daemonPid());
  await meanwhile();
  for (const point of rest) {
    await repo.kkTry("ls", { env: { KKD_CRASH_AT: point } });
    await until(() => !box.daemonPid(), { what: () => `the daemon to reach ${point}` });
  }
}

test("a publish killed at every step opens each pull request once, and pushes only what was approved", async () => {
  const { github, repo, remote } = await hostedRepo();
  const nav = await repo.newThread("nav");
  nav.write("nav.txt", "approved\n");
  const auth = await repo.newThread("auth", "--follows", "nav");
  auth.write("auth.txt", "approved\n");
  expect((await auth.kkTry("publish")).code).toBe(3);

  const points = crashPoints(publishSaga, {
    push: "publish:pushed",
    "pull-requests": "publish:pull-request-opened",
  });
  await approveThroughCrashes(repo, points, () => commit(auth, "Not approved", { "auth.txt": "later\n" }));
  await summaryBecomes(repo, "auth", { lifecycle: "Active", pr: { number: 2 } });

  expect(github.count("KikiCreate")).toBe(1);
  expect(remote.pulls.map(({ base, comments }) => [base, comments.length])).toEqual([
    ["main", 1],
    ["nav", 1],
  ]);
  expect([remote.history("nav").length, remote.history("auth").length]).toEqual([1, 1]);
  expect(remote.git("show", "auth:auth.txt")).toBe("approved");
  await publish(auth);
  expect(remote.git("show", "auth:auth.txt")).toBe("later");
  await expectNoTwins(repo);
}, 300_000);

test("a remote update killed at every step ends with the same pull request, open on the trunk", async () => {
  const { repo, remote } = await hostedRepo();
  const [, auth] = await stackOf(repo, "nav", "auth");
  await publish(auth, "--ready");
  remote.merge("nav", "squash", "deleted after");
  await summaryBecomes(repo, "nav", { merged: true });
  await auth.kk("sync");
  await summaryBecomes(repo, "auth", { remoteUpdatePending: true });

  const points = crashPoints(remoteUpdateSaga, { reopen: "publish:base-restored", push: "publish:pushed" });
  await approveThroughCrashes(repo, points, () => commit(auth, "Not approved", { "later.txt": "later\n" }));
  await summaryBecomes(repo, "auth", { remoteUpdatePending: false, follows: null });

  expect(remote.pulls).toMatchObject([{ state: "MERGED" }, { state: "OPEN", base: "main", comments: [{}] }]);
  expect(remote.files("auth")).toEqual(["auth.txt"]);
  expect(remote.history("auth")).toHaveLength(2);
  expect(remote.tip("nav")).toBeUndefined();
  await expectNoTwins(repo);
}, 300_000);
