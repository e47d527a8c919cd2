import { expect, test } from "vitest";
import { githubForge } from "../../lib/adapters/github/forge.ts";
import { run } from "../../lib/adapters/run.ts";
import { STACK_COMMENT_MARK } from "../../lib/model/publish/pull-request.ts";
import { GitHub } from "../support/github/index.ts";
import { sandbox } from "../support/sandbox.ts";

const ADDRESS = { host: "github.com", owner: "acme", name: "app" };

async function twoPulls() {
  const box = sandbox();
  const github = await GitHub.start(box);
  const repo = await box.repo();
  const remote = await github.host(repo);
  const forge = githubForge(run, { ...box.env, CLICOLOR_FORCE: "1", GH_FORCE_TTY: "80", GH_DEBUG: "api" });
  const { repository } = await forge.survey(ADDRESS, [], []);
  const pushed = (branch: string, base: string, title = branch) => {
    remote.commit(branch, `Add ${branch}`, { [`${branch}.txt`]: branch }, remote.tip(base));
    return { target: repository, source: repository, base, branch, title, body: "@x", draft: false };
  };
  const [lower, upper] = await forge.create("github.com", [
    pushed("lower", "main", '--title "$(x)" `y` @file {owner}'),
    pushed("upper", "lower"),
  ]);
  return { box, repo, github, remote, forge, repository, lower, upper };
}

test("text reaches GitHub as written, and one request reads every pull request", async () => {
  const { github, remote, forge, lower, upper } = await twoPulls();
  expect(remote.pull("lower")).toMatchObject({ title: '--title "$(x)" `y` @file {owner}', body: "@x" });
  remote.checks.set(upper.head, "FAILURE");
  github.say(remote.pull("upper"), "Why?", { path: "upper.txt", line: 1 });
  github.say(remote.pull("upper"), "", "APPROVED");
  github.say(remote.pull("upper"), `quoting ${STACK_COMMENT_MARK}`);
  await forge.comment("github.com", [{ pullId: upper.id, body: STACK_COMMENT_MARK }]);

  const before = github.requests.length;
  const pulls = await forge.pulls("github.com", [lower.id, "PR_deleted", upper.id]);
  expect(github.requests.length).toBe(before + 1);
  expect([...pulls.values()]).toMatchObject([
    { number: 1, state: "ready", ci: "none", base: "main", comments: [], stackComment: null },
    {
      number: 2,
      ci: "red",
      stackComment: { body: STACK_COMMENT_MARK },
      comments: [
        { body: "Why?", path: "upper.txt", line: 1 },
        { verdict: "approved" },
        { author: "reviewer" },
      ],
    },
  ]);
  const { branches } = await forge.survey(ADDRESS, ["upper", "absent"], []);
  expect([...branches]).toMatchObject([["upper", { head: upper.head, pulls: [{ number: 2 }] }]]);
});

test("a pull request that `gh pr merge --delete-branch` closed reopens only with its base restored", async () => {
  const { repo, remote, forge, repository, lower, upper } = await twoPulls();
  await repo.must("gh", "pr", "merge", "1", "--squash", "--delete-branch", "--repo", "acme/app");
  const pulls = await forge.pulls("github.com", [lower.id, upper.id]);
  expect(pulls.get(lower.id)).toMatchObject({ state: "merged", mergeCommit: remote.tip("main") });
  expect(pulls.get(upper.id)).toMatchObject({ state: "closed", baseExists: false, baseCommit: lower.head });

  await expect(forge.edit("github.com", upper.id, { base: "main" })).rejects.toThrow("closed pull request");
  await expect(forge.reopen("github.com", upper.id)).rejects.toThrow("Could not open");
  await forge.createBranch(repository, "lower", lower.head);
  await forge.reopen("github.com", upper.id);
  await forge.edit("github.com", upper.id, { base: "main" });
  await forge.deleteBranch(repository, "lower", upper.head);
  expect(remote.tip("lower")).toBe(lower.head);
  await forge.deleteBranch(repository, "lower", lower.head);
  expect(remote.tip("lower")).toBeUndefined();
  expect(remote.pull("upper")).toMatchObject({ state: "OPEN", base: "main", title: "upper" });
});

test("each way for gh to fail is told apart", async () => {
  const { box, github, forge } = await twoPulls();
  const survey = (env: Record<string, string>, address = ADDRESS) =>
    githubForge(run, { ...box.env, ...env }).survey(address, [], []);
  const noLogin = { fault: "no-login", hint: "run `gh auth login`" };
  await expect(survey({ PATH: box.pathWithout("gh") })).rejects.toMatchObject({ fault: "no-tool" });
  await expect(survey({ GH_TOKEN: "" })).rejects.toMatchObject(noLogin);
  await expect(survey({ GH_TOKEN: "expired" })).rejects.toMatchObject(noLogin);
  await expect(survey({}, { ...ADDRESS, name: "nope" })).rejects.toMatchObject({ fault: "rejected" });

  const before = github.requests.length;
  await expect(survey({}, { ...ADDRESS, host: "git.example.invalid" })).rejects.toMatchObject({
    fault: "no-login",
  });
  expect(github.requests.length).toBe(before);

  github.rateLimitedUntilMs = Math.ceil(Date.now() / 1000 + 600) * 1000;
  await expect(survey({})).rejects.toMatchObject({
    fault: "rate-limited",
    retryAtMs: github.rateLimitedUntilMs,
  });
  github.retryAfterSeconds = 150;
  await expect(survey({})).rejects.toMatchObject({
    fault: "rate-limited",
    hint: expect.stringMatching("in 3 min"),
  });
  github.offline = true;
  await expect(forge.pulls("github.com", ["x"])).rejects.toMatchObject({ fault: "offline" });
});

test("a remote is found on GitHub however its URL is written", async () => {
  const box = sandbox();
  box.program("ssh", '[ "$2" = work ] && echo "hostname github.com"');
  const forge = githubForge(run, box.env);
  for (const url of [
    "git@github.com:acme/app.git",
    "https://github.com/acme/app",
    "https://user:secret@GitHub.com/acme/app.git/",
    "ssh://git@ssh.github.com:443/acme/app.git",
    "work:acme/app",
  ])
    expect(await forge.locate(url), url).toEqual(ADDRESS);
  for (const url of ["/srv/acme/app.git", "../acme/app", "file:///acme/app", "-oProxyCommand=x:acme/app"])
    expect(await forge.locate(url), url).toBeNull();
});
