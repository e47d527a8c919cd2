import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { heldReply } from "../support/agent-stack.ts";
import { gate, sh } from "../support/agents.ts";
import { CONFIDENTIAL, FOOTER, kestrel, NAV_HOST, navHost, stored, writing } from "../support/kestrel.ts";
import { driven, inStack, openOverlay } from "../support/overlay.ts";
import { approved, expectNoTwins, summaryBecomes } from "../support/publishing.ts";
import { type Folder, until } from "../support/sandbox.ts";
import { jjRead, panesOf, sessionsOf, typeIn } from "../support/threads.ts";

const SIZE = { cols: 150, rows: 44 };
const PLACEHOLDER = 'composable("login") { Placeholder() }';
const BIOMETRIC = 'composable("login") { Biometric() }';
const NESTED = "loginGraph { Placeholder() }";
const RESOLVED = "loginGraph { Biometric() }";
const TABS = ["library", "discover", "profile"];

test("a week of work, across three repos", { timeout: 600_000 }, async () => {
  const { box, github, notifications, model, mobile, docs, www, editorRuns } = await kestrel();
  /** Starts Claude Code on the task. Its model takes these steps, one for each request. */
  const start = async (repo: Folder, name: string, flags: string[], task: string, ...steps) => {
    const script = model.script(task, ...steps);
    const summary = await repo.kkJson("new", name, ...flags, "-m", `${task} (${CONFIDENTIAL})`);
    return Object.assign(repo.at(summary.workspace), { script, session: summary.session as string });
  };
  const inShellPane = async (session: string, line: string) =>
    typeIn(box, (await panesOf(box, session)).shell, line);
  const clientIsIn = (session: string) =>
    until(async () => (await box.tmux("list-clients", "-F", "#S")) === session);
  const merge = (thread: Folder, number: number) =>
    thread.must("gh", "pr", "merge", String(number), "--squash", "--delete-branch", "--repo", slugOf(thread));
  const slugOf = ({ path }: Folder) => `acme/${/kestrel-[a-z]+/.exec(path)![0]}`;
  const listed = async (...flags: string[]) =>
    (await mobile.kkJson("ls", "--all-repos", ...flags)).map(({ repo, name }) => `${repo}/${name}`).sort();

  // Act 1: two more repos are registered, and the overlay has nothing to show.
  await mobile.kk("init");
  for (const repo of [docs, www, mobile]) {
    expect(await repo.kk("init")).toMatch(/registered +~\/code\/kestrel-.*\nthreads +0 active, 0 closed/);
    expect(await repo.git("status", "--porcelain")).toBe("");
  }
  const empty = await openOverlay(mobile, SIZE);
  await empty.shows("no threads — press `n` to create one");
  empty.press("q");

  // Act 2: the first thread opens in tmux, with a sidebar and a shell.
  const scaffolding = heldReply(`The skeleton of ${CONFIDENTIAL} is in place.`);
  const skelScript = model.script(
    "Scaffold Android navigation.",
    sh(
      `${writing(NAV_HOST, navHost(PLACEHOLDER, "discover", "library", "profile"))} && jj commit -m "Add navigation"`,
    ),
    scaffolding.step,
  );
  const prompt = `Scaffold Android navigation. (${CONFIDENTIAL})`;
  const client = driven(mobile.kkTerminal("new", "--sidebar", "android-skel", "-m", prompt, SIZE));
  await until(() => scaffolding.isAsked);
  await client.shows(inStack("android-skel"), "wrk", "Scaffold Android navigation.");
  const { workspace, session: skelSession } = await summaryBecomes(mobile, "android-skel", {
    agent: "working",
  });
  expect(workspace).toBe(`${box.home}/code/kestrel-mobile-kiki-android-skel`);
  const skel = mobile.at(workspace);

  // Act 3: auth follows the skeleton, while both agents work.
  await mobile.kk("config", "set", "ui.persistent_sidebar", "true");
  const authCall = gate(box, "auth");
  const auth = await start(
    mobile,
    "auth",
    ["--follows", "android-skel"],
    "Implement password login.",
    sh(`${writing("app/Password.kt", "fun login()\n")}; ${authCall.command}; cat ${NAV_HOST}`),
  );
  await until(authCall.isEntered);
  expect(Object.keys(await panesOf(box, auth.session)).sort()).toEqual(["agent", "shell", "sidebar"]);
  const overlay = await openOverlay(auth, SIZE);
  await overlay.shows(/●─android-skel +── +● working/, /●─auth +▸ ── +● working +←●/, "android-skel → main");

  // Act 4: the developer amends the skeleton by hand. auth's files move only after its call.
  scaffolding.release();
  await mobile.kk("wait", "android-skel");
  skel.write(NAV_HOST, navHost(PLACEHOLDER, ...TABS));
  await inShellPane(skelSession, "jj squash -m 'Add navigation, with Library first'");
  await overlay.shows(/●─auth +▸ ↻/);
  authCall.open();
  await mobile.kk("wait", "auth");
  await overlay.shows(/●─auth +▸ ──/);
  expect(auth.script.requests).toHaveLength(2);
  expect(auth.script.requests[1].latest).toMatch(/"discover"\)\ncomposable\("library"/);
  expect(auth.script.requests[1].latest).toMatch(/\[kiki\].*android-skel[\s\S]*- app\/NavHost.kt/);
  expect([auth.read(NAV_HOST), auth.read("app/Password.kt")]).toEqual([
    navHost(PLACEHOLDER, ...TABS),
    "fun login()\n",
  ]);

  // Act 5: a one-line change in another repo is reviewed, published, merged and closed.
  const mobileOperation = () => jjRead(mobile, "op", "log", "-n1", "--no-graph", "-T", "id");
  const undisturbed = await mobileOperation();
  const footer = "<footer>© 2026 Kestrel</footer>";
  const year = await start(www, "copyright-2026", [], "Bump the year.", sh(writing(FOOTER, `${footer}\n`)));
  await www.kk("wait", "copyright-2026");
  const review = await openOverlay(year, SIZE);
  await review.key("d", `+${footer}`);
  review.press("q");
  await approved(year, "publish", "--ready", "-m", "Bump copyright year to 2026");
  const bump = www.remote.pull("copyright-2026");
  expect(bump).toMatchObject({ base: "main", draft: false, title: "Bump copyright year to 2026" });
  www.remote.checks.set(bump.head, "SUCCESS");
  github.say(bump, "Ship it", "APPROVED");
  await summaryBecomes(www, "copyright-2026", { follows: null, pr: { state: "ready", ci: "green" } });
  await merge(year, bump.number);
  await approved(year, "close");
  expect(www.remote.git("show", `main:${FOOTER}`)).toBe(footer);
  expect(year.exists()).toBe(false);
  expect(await mobileOperation()).toBe(undisturbed);

  // Act 6: a third repo gets a thread, and the developer moves between them all.
  const guide = await start(
    docs,
    "android-docs",
    [],
    "Document the first run.",
    sh(writing("android.md", "# First run\n")),
  );
  expect(await listed()).toEqual([
    "kestrel-docs/android-docs",
    "kestrel-mobile/android-skel",
    "kestrel-mobile/auth",
  ]);
  await inShellPane(skelSession, "kk switch kestrel-docs/android-docs");
  await clientIsIn(guide.session);
  await inShellPane(guide.session, "kk switch kestrel-mobile/android-skel");
  await clientIsIn(skelSession);

  // Act 7: auth is closed from the overlay, its work kept, and another thread takes its place.
  await overlay.key("x", "Close kestrel-mobile/auth?", "kestrel-mobile-kiki-auth");
  overlay.press("enter");
  await summaryBecomes(mobile, "auth", { lifecycle: "Closed" });
  overlay.press("ctrl-c");
  expect(await jjRead(mobile, "file", "show", "-r", "auth", "app/Password.kt")).toBe("fun login()");
  expect([auth.exists(), (await sessionsOf(box)).includes(auth.session)]).toEqual([false, false]);
  const biometricCall = gate(box, "biometric");
  const biometric = await start(
    mobile,
    "auth-biometric",
    ["--follows", "android-skel"],
    "Biometric-first login.",
    sh(`${writing(NAV_HOST, navHost(BIOMETRIC, ...TABS))}; ${biometricCall.command}`),
    sh("touch held"),
    "I will wait for the conflict to be resolved.",
  );
  await until(biometricCall.isEntered);

  // Act 8: the skeleton's agent changes the same line. The child is held until a person has resolved that.
  const watching = await openOverlay(skel, SIZE);
  skelScript.add(sh(`${writing(NAV_HOST, navHost(NESTED, ...TABS))} && jj commit -m "Nest the login graph"`));
  await mobile.kk("send", "android-skel", "-m", "Move login into a nested graph.");
  await until(() => skelScript.requests.length === 4);
  await watching.shows(/●─auth-biometric +↻/);
  biometricCall.open();
  await watching.shows("◐ auth-biometric conflicted", /●─auth-biometric +◐/);
  await until(() => notifications().match(/^--urgency=critical .*auth-biometric/m));
  await until(() => biometric.script.requests.length === 3);
  expect(biometric.script.requests[1].latest).toContain(
    "Cascade reconciliation produced conflicts in auth-biometric. Resolve before continuing.",
  );
  expect(biometric.read(NAV_HOST)).toMatch(/<<<<<<<[\s\S]*loginGraph[\s\S]*Biometric[\s\S]*>>>>>>>/);
  expect(biometric.exists("held")).toBe(false);

  biometric.script.add(sh('jj commit -m "Add biometric login"'));
  const resolution = box.write("resolution", navHost(RESOLVED, ...TABS));
  await box.jj("config", "set", "--user", "ui.merge-editor", JSON.stringify(["cp", resolution, "$output"]));
  await inShellPane(biometric.session, "jj resolve");
  await until(() => biometric.script.requests.length === 5);
  expect(biometric.script.requests[3].latest).toMatch(/now resolved[\s\S]*app\/NavHost.kt/);
  await summaryBecomes(mobile, "auth-biometric", { cascade: "in sync", agent: "finished" });
  await watching.shows(/●─auth-biometric +──/);

  // Act 9: the stack is published, and carries on when the skeleton merges.
  const { remote } = mobile;
  await approved(skel, "publish", "--downstack", "--ready");
  expect(editorRuns()).toBe(3);
  expect(remote.pulls).toMatchObject([
    { branch: "android-skel", base: "main", draft: false },
    { branch: "auth-biometric", base: "android-skel", draft: false, title: "Ship biometric login" },
  ]);
  for (const { head } of remote.pulls) remote.checks.set(head, "SUCCESS");
  await until(async () =>
    (await skel.kk("log", "--wide")).match(
      /auth-biometric .*#2.*ready.*ci green[\s\S]*android-skel .*#1.*ready.*ci green[\s\S]*main/,
    ),
  );
  const published = remote.tip("auth-biometric");
  const stagingCall = gate(box, "staging");
  biometric.script.add(sh(stagingCall.command));
  await mobile.kk("send", "auth-biometric", "-m", "Try it against staging.");
  await until(stagingCall.isEntered);
  await merge(skel, 1);
  await summaryBecomes(mobile, "auth-biometric", { cascade: "pending", remoteUpdatePending: false });
  stagingCall.open();
  await until(() => biometric.script.requests.length === 7);
  expect(biometric.script.requests[6].latest).toContain("Its parent, android-skel, was merged");
  await summaryBecomes(mobile, "auth-biometric", { remoteUpdatePending: true, follows: "android-skel" });
  await watching.key("down", inStack("auth-biometric"), "remote update pending");
  expect(remote.tip("auth-biometric")).toBe(published);
  await watching.key("A", "Remote update");
  await watching.key("enter", "retarget it from android-skel to main", "force-push auth-biometric");
  watching.press("enter");
  await summaryBecomes(mobile, "auth-biometric", { remoteUpdatePending: false, follows: null });
  await watching.lacks("←●");
  watching.press("ctrl-c");
  expect(remote.subjects("auth-biometric")).toEqual(["Add biometric login"]);
  await merge(biometric, 2);
  expect(remote.git("log", "--format=%s", "main")).toBe(
    "Ship biometric login (#2)\nandroid-skel (#1)\nStart",
  );
  expect(`${remote.git("show", `main:${NAV_HOST}`)}\n`).toBe(navHost(RESOLVED, ...TABS));
  await approved(guide, "publish", "--ready", "-m", "Document Android's first run");
  await merge(guide, 1);

  // Act 10: everything is closed, the last of it from inside its own session.
  await approved(biometric, "close");
  await approved(guide, "close");
  await inShellPane(skelSession, "clear; kk close");
  await client.shows("[y/N]");
  await inShellPane(skelSession, "y");
  await until(async () => (await sessionsOf(box)).length === 0);
  const week = await until(async () => {
    const threads = await mobile.kkJson("ls", "--all-repos", "--all");
    const facts = threads.map(
      ({ repo, name, lifecycle, merged }) => `${repo}/${name} ${lifecycle} ${merged}`,
    );
    expect(facts.sort()).toEqual([
      "kestrel-docs/android-docs Closed true",
      "kestrel-mobile/android-skel Closed true",
      "kestrel-mobile/auth Closed false",
      "kestrel-mobile/auth-biometric Closed true",
      "kestrel-www/copyright-2026 Closed true",
    ]);
    return threads;
  });
  expect(week.flatMap(({ waits }) => waits)).toEqual([]);
  expect(await listed()).toEqual([]);
  expect(stored(box, "SELECT body FROM threads WHERE body ->> '$.follows.state' = 'live'")).toEqual([]);
  expect(stored(box, "SELECT body FROM sync_intents WHERE is_open")).toEqual([]);
  expect(await mobile.kkJson("approve", "--list")).toEqual([]);
  await expectNoTwins(mobile);

  expect(model.requests.every(({ text }) => text.includes(CONFIDENTIAL))).toBe(true);
  expect(JSON.stringify(github.requests)).not.toContain(CONFIDENTIAL);
  for (const repo of [mobile, docs, www])
    expect(repo.remote.git("cat-file", "--batch-all-objects", "--batch")).not.toContain(CONFIDENTIAL);

  // The daemon is idle: over several of its polling periods, it asks nobody anything and writes nothing.
  const activity = async () => [github.requests.length, model.requests.length, await mobileOperation()];
  const atRest = await activity();
  await sleep(3000);
  expect(await activity()).toEqual(atRest);
  expect(box.daemonPid()).toBeDefined();
});
