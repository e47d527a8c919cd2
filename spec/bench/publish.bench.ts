import { test } from "vitest";
import { GitHub } from "../support/github/index.ts";
import { approved, commit, watchClosely } from "../support/publishing.ts";
import { type Folder, sandbox, until } from "../support/sandbox.ts";
import { median, report, rest, timed } from "./frame.ts";

const ROUNDS = 5;

/** A user of their own, with a stack of threads that have one commit each. */
async function hostedStack(height: number, files: number) {
  const box = sandbox();
  const github = await GitHub.start(box);
  const repo = await box.repo("app", { files });
  const remote = await github.host(repo);
  await repo.kk("init");
  const threads: Folder[] = [];
  for (let n = 0; n < height; n++) {
    threads.push(await repo.newThread(`t${n}`, ...(n > 0 ? ["--follows", `t${n - 1}`] : [])));
    await commit(threads[n], `Work on t${n}`, { [`t${n}.txt`]: "work\n" });
  }
  await repo.kk("wait", `t${height - 1}`, "--for", "in-sync");
  const publish = () => approved(repo, "publish", "t0", "--downstack", "--no-edit");
  return { box, github, repo, remote, threads, publish };
}

test("publishing a stack of 10", async () => {
  const kiki: number[] = [];
  const byHand: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const { box, github, repo, remote, threads, publish } = await hostedStack(10, 2000);
    const other = await github.host(repo, { owner: "by-hand", remote: "by-hand" });
    await rest(3500);
    kiki.push(await timed(publish));
    // The same commits go to a second repository, with no daemon left to react to them.
    await box.killDaemon();
    await box.killTmux();
    byHand.push(
      await timed(async () => {
        for (const [n, thread] of threads.entries()) {
          await thread.sh(`
            jj git push --remote by-hand --named h${n}=@-
            gh pr create --repo ${other.slug} --head h${n} --base ${n > 0 ? `h${n - 1}` : "main"} --draft -t t${n} -b ''`);
        }
      }),
    );
    if (remote.pulls.length !== 10 || other.pulls.length !== 10) throw new Error("A pull request is missing");
  }
  report({
    what: "kk publish, a stack of 10",
    value: median(kiki),
    baseline: { what: "jj git push and gh pr create for each", value: median(byHand) },
    target: 1,
  });
}, 900_000);

test("requests in a poll of 20 pull requests", async () => {
  const { box, github, remote, publish } = await hostedStack(20, 1);
  watchClosely(box);
  await publish();
  const from = github.requests.length;
  await until(() => github.requests.length >= from + 3);
  const requests = github.requests.slice(from);
  const asked = requests.flatMap(({ body }) => JSON.parse(body).variables.ids ?? []);
  const polls = asked.length / remote.pulls.length;
  report({
    what: "One poll of 20 pull requests",
    value: requests.length / polls,
    unit: "requests",
    target: 1,
  });
}, 900_000);
