import { expect, test } from "vitest";
import { GitHub } from "../support/github/index.ts";
import {
  approved,
  commit,
  expectNoTwins,
  hostedRepo,
  publish,
  stackOf,
  summaryBecomes,
} from "../support/publishing.ts";
import { sandbox, until } from "../support/sandbox.ts";

test("a stack goes out ancestors first, with an editor for each and one approval", async () => {
  const { box, repo, remote } = await hostedRepo({ ".github/PULL_REQUEST_TEMPLATE.md": "## Tested\r\n" });
  const [, auth] = await stackOf(repo, "nav", "feat/größe");
  box.env.EDITOR = `${box.program("edit", `cat "$2" >> ${box.root}/shown; sed -e '1s/$/ (edited)/' "$2" > "$2.new"; mv "$2.new" "$2"`)} --wait`;

  const shown = await approved(auth, "publish", "-m", "Add `size`");
  expect(shown).toMatch(
    /nav: new draft pull request "nav \(edited\)"\n +base main\n +push new branch nav\n +\w{8} Start nav\n +A nav.txt/,
  );
  expect(remote.pulls).toMatchObject([
    {
      branch: "nav",
      base: "main",
      draft: true,
      title: "nav (edited)",
      body: "- Start nav\n- Finish nav\n\n## Tested",
    },
    { branch: "feat/größe", base: "nav", draft: true, title: "Add `size` (edited)" },
  ]);
  expect(remote.files("feat/größe")).toEqual(["feat/größe.txt"]);
  expect(await auth.kkJson("status")).toMatchObject({
    lifecycle: "Active",
    pr: { number: 2, state: "draft" },
  });
  expect(await auth.kk("publish")).toMatch("up to date");

  // Publishing again leaves the text alone, and the stack comment grows with the stack.
  remote.pull("nav").body = "Reworded on GitHub";
  const top = await repo.newThread("top", "--follows", "feat/größe");
  top.write("top.txt", "top\n");
  await publish(repo, "nav", "--downstack", "--ready");
  expect(remote.pulls.map(({ draft }) => draft)).toEqual([false, false, false]);
  expect(remote.pull("nav").body).toBe("Reworded on GitHub");
  expect(remote.pulls.map(({ comments }) => comments.length)).toEqual([1, 1, 1]);
  expect(remote.pull("nav").comments[0].body).toMatch("- #1 ← this pull request\n  - #2\n    - #3");

  await publish(repo, "nav", "--refresh", "-m", "Navigation");
  expect(remote.pull("nav")).toMatchObject({ title: "Navigation", body: expect.stringMatching("Start nav") });
  expect(remote.pulls).toHaveLength(3);
});

test("what agents leave behind is tidied, and no file changes", async () => {
  const { repo, remote } = await hostedRepo({ "shared.txt": "base\n" });
  const mainHead = await repo.jj("log", "--no-graph", "-r", "@", "-T", "change_id");
  const thread = await repo.newThread("messy");
  await commit(thread, "First", { "shared.txt": "first\n" });
  await thread.sh(`
    jj new; jj new; echo second > shared.txt; jj commit -m Clashing
    jj new --no-edit --insert-after 'subject(First)' -m Between
    jj edit 'subject(Between)'; echo between > shared.txt
    jj new 'heads(@::)'; echo resolved > shared.txt; jj new; echo loose > loose.txt
    jj rebase -s 'subject(First)' -o default@`);
  expect(await thread.jj("log", "-r", "conflicts()")).not.toBe("");

  const shown = await publish(thread, "-m", "Tidy work");
  for (const line of ["(blank) → stepped over", "Clashing → folded into", '→ described as "Tidy work"'])
    expect(shown).toMatch(line);
  expect(remote.subjects("messy")).toEqual(["First", "Between", "Clashing", "Tidy work"]);
  expect(remote.git("show", "messy:shared.txt", "messy:loose.txt")).toBe("resolved\nloose");
  expect(await repo.jj("log", "--no-graph", "-r", "@", "-T", "change_id")).toBe(mainHead);
  expect(await thread.jj("status")).toMatch("no changes");
  await expectNoTwins(thread);
});

test("commits with no author get the name that git knows", async () => {
  const { box, repo, remote } = await hostedRepo();
  box.remove(".config/jj/config.toml");
  const [auth] = await stackOf(repo, "auth");
  await publish(auth);
  expect(remote.git("log", "--format=%an %ce", "main..auth")).toBe(
    "Test test@example.com\nTest test@example.com",
  );
});

test("only the approved commits go out, while the agent works on", async () => {
  const { repo, remote } = await hostedRepo();
  const thread = await repo.newThread("auth");
  thread.write("auth.txt", "approved\n");
  expect(await thread.kkTry("publish")).toMatchObject({
    code: 3,
    stdout: expect.stringMatching("A auth.txt"),
  });
  expect(remote.tip("auth")).toBeUndefined();
  await commit(thread, "Later", { "auth.txt": "later\n" });
  expect(await approved(repo, "approve")).toMatch(/published +auth +#1 draft.*\/pull\/1$/);
  expect(remote.git("show", "auth:auth.txt")).toBe("approved");
  expect(thread.read("auth.txt")).toBe("later\n");

  // A plan whose own commits were rewritten is void.
  await thread.kkTry("publish");
  await thread.sh("echo secret > auth.txt; jj squash");
  expect((await repo.kkApprove("approve")).code).not.toBe(0);
  expect(remote.history("auth")).toHaveLength(1);
  await expectNoTwins(thread);
});

test("a closed ancestor is published too, and a closed follower is not", async () => {
  const { repo, remote } = await hostedRepo();
  const [, auth] = await stackOf(repo, "nav", "auth", "abandoned");
  await approved(repo, "close", "abandoned");
  await approved(repo, "close", "nav");
  await publish(auth, "--downstack");
  expect(remote.pulls.map(({ branch, base }) => `${branch} → ${base}`)).toEqual(["nav → main", "auth → nav"]);

  expect(await approved(repo, "close", "auth", "--discard-pr")).toMatch("PR #2 is closed on GitHub");
  expect(remote.pulls.map(({ state }) => state)).toEqual(["OPEN", "CLOSED"]);
});

test.each([
  { local: "more work", fetched: false, forced: false },
  { local: "more work", fetched: true, forced: false },
  { local: "a rewrite", fetched: false, forced: false },
  { local: "a rewrite", fetched: true, forced: false },
  { local: "more work", fetched: false, forced: true },
])("a reviewer's commit is taken in, never overwritten: %j", async ({ local, fetched, forced }) => {
  const { repo, remote, notifications } = await hostedRepo();
  const [auth] = await stackOf(repo, "auth");
  await publish(auth);
  const theirs = remote.commit(
    "auth",
    "Fix a typo",
    { "typo.txt": "fixed\n" },
    ...(forced ? [remote.git("rev-parse", "auth~")] : []),
  );
  await until(() => notifications().includes(`someone else ${forced ? "force-" : ""}pushed to #1`));
  if (local === "a rewrite") await auth.jj("describe", "@--", "-m", "Begin auth");
  auth.write("more.txt", "more\n");
  if (fetched) await auth.jj("git", "fetch");

  const { code, text } = await auth.kkApprove("publish", "--no-edit");
  expect(text).toMatch(/Fix a typo \(Reviewer\)\n +typo.txt/);
  expect(code, text).toBe(3);
  expect(remote.tip("auth")).toBe(theirs);
  await expectNoTwins(auth);

  auth.write("unrecorded.txt", "unrecorded\n");
  await auth.kk("sync");
  expect(auth.read("typo.txt")).toBe("fixed\n");
  await publish(auth);
  expect(remote.files("auth")).toEqual(["auth.txt", "more.txt", "typo.txt", "unrecorded.txt"]);
  expect(remote.git("log", "--format=%an", "main..auth", "--", "typo.txt")).toBe("Reviewer");
  if (local === "more work" && !forced)
    expect(remote.range(remote.tip("main")!, remote.tip("auth")!)).toContain(theirs);
  await expectNoTwins(auth);
  await summaryBecomes(repo, "auth", { lifecycle: "Active", cascade: "in sync" });
});

test.each(["more work", "a rewrite"])(
  "a merge by the Update branch button is taken in, after %s",
  async (local) => {
    const { repo, remote } = await hostedRepo();
    const [nav, auth] = await stackOf(repo, "nav", "auth");
    await publish(auth);
    remote.commit("main", "Unrelated", { "other.txt": "other\n" });
    remote.updateBranch("nav");
    if (local === "a rewrite") await nav.jj("describe", "@--", "-m", "Begin nav");
    nav.write("more.txt", "more\n");

    const { code, text } = await nav.kkApprove("publish", "--no-edit");
    expect(text).toMatch(/take in 1 commit .*\n +\w+ Merge branch 'main' into nav/);
    expect(code, text).toBe(3);
    for (const thread of [nav, auth]) await thread.kk("sync");
    expect(auth.read("other.txt")).toBe("other\n");
    await publish(nav, "--downstack");
    expect([remote.files("nav"), remote.files("auth")]).toEqual([["more.txt", "nav.txt"], ["auth.txt"]]);
    await expectNoTwins(repo);
  },
);

test("a commit that arrives between the approval and the push is not overwritten", async () => {
  const { github, repo, remote } = await hostedRepo();
  const [auth] = await stackOf(repo, "auth");
  await publish(auth);
  await auth.jj("describe", "@-", "-m", "Reworded");
  await auth.kkTry("publish");
  let theirs = "";
  github.intercept = async ({ name }, moment) => {
    if (name === "KikiSurvey" && moment === "after")
      theirs ||= remote.commit("auth", "Late", { "late.txt": "" });
  };
  const { code, text } = await repo.kkApprove("approve");
  expect(text).toMatch("someone else has just changed auth");
  expect(code).toBe(3);
  expect(remote.tip("auth")).toBe(theirs);
});

test("the user's own push by plain git, and a deleted branch, do not stand in the way", async () => {
  const { repo, remote } = await hostedRepo();
  const [auth] = await stackOf(repo, "auth");
  const tip = await auth.jj("log", "--no-graph", "-r", "@-", "-T", "commit_id");
  await repo.git("push", "-q", remote.url, `${tip}:refs/heads/auth`);
  await auth.jj("describe", "@-", "-m", "Reworded");
  expect(await publish(auth)).toMatch("force-push auth");
  await expectNoTwins(auth);

  remote.setBranch("auth", null);
  expect(await publish(auth)).toMatch("#1 is closed and cannot be reopened");
  expect(remote.pull("auth")).toMatchObject({ number: 2, state: "OPEN" });
});

test("each failure names its cause, keeps the text, and can be run again", async () => {
  const { box, github, repo, remote } = await hostedRepo();
  const [, auth] = await stackOf(repo, "nav", "auth");
  const failure = async (env = {}) => {
    const { code, stderr } = await auth.kkTry("publish", { env });
    expect(code, stderr).toBe(1);
    return stderr;
  };
  expect(await failure({ PATH: box.pathWithout("gh") })).toMatch("gh is not on PATH");
  expect(await failure({ GH_TOKEN: "" })).toMatch("hint: run `gh auth login`");
  expect(await failure({ KIKI_REPO_REMOTE: "elsewhere" })).toMatch(
    /no remote named elsewhere\nhint: .*repo.remote origin/,
  );
  github.offline = true;
  expect(await failure()).toMatch("cannot reach github.com");
  expect(await auth.kkTry("doctor", "--github")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching("cannot reach"),
  });
  github.offline = false;
  expect(await auth.kk("doctor", "--github")).toMatch("logged in as tester");
  github.rateLimitedUntilMs = Date.now() + 590_000;
  expect(await failure()).toMatch(/rate limit.*\nhint: in \d+ min/);
  github.rateLimitedUntilMs = 0;

  box.env.EDITOR = box.program(
    "edit",
    `if grep -q 'of nav' "$1"; then printf 'My title\\n\\nMy body' > "$1"; else : > "$1"; fi`,
  );
  const emptied = auth.kkTerminal("publish");
  expect(await emptied.exited).toBe(1);
  expect(emptied.text()).toMatch("the text for auth is empty");

  const hook = box.write(
    `${remote.path}/hooks/update`,
    '#!/bin/sh\n[ "$1" != refs/heads/auth ] || { echo "auth is protected"; exit 1; }',
  );
  await box.must("chmod", "+x", hook);
  const refused = await auth.kkApprove("publish", "--no-edit");
  expect(refused.text).toMatch(/origin refused the push of auth: .*auth is protected/);
  expect(refused.code).toBe(1);
  box.remove(hook);

  // GitHub opens the pull requests, but its answer is lost.
  github.intercept = ({ name }, moment) =>
    name === "KikiCreate" && moment === "after" && github.count(name) === 1 && "drop";
  await publish(auth);
  expect(remote.pulls).toMatchObject([{ title: "My title", body: "My body" }, { branch: "auth" }]);
});

test("a standing conflict, a private file, an empty thread and someone's branch are refused", async () => {
  const { repo, remote } = await hostedRepo({ ".gitignore": ".env\n", "a.txt": "a\n" });
  repo.write(".env", "KEY=made-up\n");
  const refusal = async (name: string) => (await repo.kkTry("publish", name)).stderr;

  const leaky = await repo.newThread("leaky");
  expect(await refusal("leaky")).toMatch("no work of its own");
  await commit(leaky, "Stop ignoring", { ".gitignore": "" });
  await leaky.sh("rm .env; jj commit -m 'Remove it again'");
  expect(await refusal("leaky")).toMatch("adds .env, a private file");

  const clash = await repo.newThread("clash");
  await commit(clash, "One", { "a.txt": "one\n" });
  await clash.sh("echo two > a.txt; jj commit -m Two; jj abandon 'subject(One)'");
  expect(await refusal("clash")).toMatch("still has a conflict");

  const [taken] = await stackOf(repo, "taken");
  const theirs = remote.commit("taken", "Unrelated", { "x.txt": "" }, remote.tip("main"));
  expect(await refusal("taken")).toMatch("already has a branch taken");
  await taken.kk("thread", "rename", "taken", "free");
  await publish(taken);
  expect(remote.git("for-each-ref", "--format=%(refname:short)", "refs/heads")).toBe("free\nmain\ntaken");
  expect(remote.tip("taken")).toBe(theirs);
});

test("from a fork, one pull request works and a stack is refused", async () => {
  const box = sandbox();
  const github = await GitHub.start(box);
  const repo = await box.repo();
  const { upstream, fork } = await github.hostFork(repo);
  await repo.kk("init");
  const [nav, auth] = await stackOf(repo, "nav", "auth");
  expect((await auth.kkTry("publish")).stderr).toMatch("a stack cannot be published from a fork");
  await publish(nav, "--ready");
  expect(upstream.pull("nav").source).toBe(fork);
  expect(upstream.tip("nav")).toBeUndefined();

  upstream.merge("nav", "squash");
  expect((await auth.kkTry("publish")).stderr).toMatch("kk sync auth");
  await auth.kk("sync");
  await publish(auth);
  expect(upstream.files("auth")).toEqual(["auth.txt"]);
});

test("polling shows state, checks and comments, and is quiet when offline", async () => {
  const { box, github, repo, remote, notifications } = await hostedRepo();
  const [, auth] = await stackOf(repo, "nav", "auth");
  expect(github.requests).toEqual([]);
  await publish(auth, "--ready");
  remote.checks.set(remote.tip("nav")!, "SUCCESS").set(remote.tip("auth")!, "FAILURE");
  github.say(remote.pull("auth"), "Why \x1b[2J this?", { path: "auth.txt", line: 1 });
  await summaryBecomes(repo, "auth", { pr: { state: "ready", ci: "red" } });
  expect(await auth.kk("log", "--wide")).toMatch(/auth.*#2.*ci red[\s\S]*nav.*#1.*ci green/);
  expect(await auth.kk("thread", "comments")).toMatch(/reviewer +auth.txt:1.*\n +Why \^\[\[2J this\?/);

  github.offline = true;
  await summaryBecomes(repo, "nav", { pr: { ci: "green", offline: true } });
  expect(await auth.kk("thread", "comments")).toMatch(/offline[\s\S]*Why/);
  expect(await auth.kkJson("status")).toMatchObject({ waits: [] });
  github.offline = false;

  // A failure that will not pass by itself is named.
  github.token = "a-newer-token";
  await until(async () => (await auth.kk("status")).match(/not logged in[\s\S]*gh auth login/));
  github.token = box.env.GH_TOKEN;

  // It goes on after a restart, and stops with the last open pull request.
  await box.killDaemon();
  for (const pull of remote.pulls) pull.state = "CLOSED";
  await summaryBecomes(repo, "auth", { follows: "nav", pr: { state: "closed" } });
  await until(
    () =>
      expect(notifications().trim().split("\n").sort()).toEqual([
        "--urgency=low app/auth: #2 was closed without merging",
        "--urgency=low app/auth: a check of #2 failed",
        "--urgency=low app/nav: #1 was closed without merging",
      ]) ?? true,
  );
});
