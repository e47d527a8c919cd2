import { test } from "vitest";
import { GitHub } from "../support/github/index.ts";
import { approved, commit, watchClosely } from "../support/publishing.ts";
import { type Folder, sandbox, until } from "../support/sandbox.ts";
import { report, SIZE, sideBySide, timed } from "./frame.ts";

async function hosted() {
  const box = sandbox();
  const github = await GitHub.start(box);
  const repo = await box.repo("app", { files: SIZE.files });
  const remote = await github.host(repo);
  await repo.kk("init");
  return { box, github, repo, remote };
}

async function stack(repo: Folder, prefix: string, height: number) {
  const names = Array.from({ length: height }, (_, n) => `${prefix}-${n}`);
  const threads: Folder[] = [];
  for (const [n, name] of names.entries()) {
    threads.push(await repo.newThread(name, ...(n > 0 ? ["--follows", names[n - 1]] : [])));
    await commit(threads[n], `Work on ${name}`, { [`${name}.txt`]: name });
  }
  return { names, threads };
}

test("publishing a stack of 10", async () => {
  // Each round has a user of its own, so that no round pays for the threads of those before it.
  const round =
    (publish: (repo: Folder, made: Awaited<ReturnType<typeof stack>>) => Promise<unknown>) => async () => {
      const { box, repo, remote } = await hosted();
      const made = await stack(repo, "t", 10);
      const ms = await timed(() => publish(repo, made));
      if (remote.pulls.length !== 10) throw new Error(`${remote.pulls.length} pull requests were opened`);
      await box.killDaemon().catch(() => {});
      await box.killTmux();
      return ms;
    };
  const { kiki, byHand } = await sideBySide(
    {
      kiki: round((repo) => approved(repo, "publish", "t-0", "--downstack", "--no-edit")),
      byHand: round(async (repo, { names, threads }) => {
        for (const [n, name] of names.entries()) {
          await threads[n].sh(`jj bookmark set ${name} -B -r @-; jj git push --bookmark ${name}`);
          const text = ["--title", name, "--body", "", "--draft"];
          await repo.must(
            "gh",
            "pr",
            "create",
            "--repo",
            "acme/app",
            "--head",
            name,
            "--base",
            names[n - 1] ?? "main",
            ...text,
          );
        }
      }),
    },
    { rounds: 3, warmUp: 0 },
  );
  report({
    what: "kk publish, a stack of 10",
    value: kiki,
    baseline: { what: "jj git push and gh pr create for each", value: byHand },
    target: 1,
  });
}, 900_000);

test("requests in a poll of 20 pull requests", async () => {
  const { box, github, repo, remote } = await hosted();
  watchClosely(box);
  await stack(repo, "t", 20);
  await approved(repo, "publish", "t-0", "--downstack", "--no-edit");
  const from = github.requests.length;
  await until(() => github.requests.length >= from + 3);
  const requests = github.requests.slice(from);
  const polls =
    requests.flatMap(({ body }) => JSON.parse(body).variables.ids ?? []).length / remote.pulls.length;
  report({
    what: "One poll of 20 pull requests",
    value: requests.length / polls,
    unit: "requests",
    target: 1,
  });
}, 900_000);
