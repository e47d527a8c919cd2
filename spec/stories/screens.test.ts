import { writeFileSync } from "node:fs";
import { test } from "vitest";
import { gate, installAgents, sh } from "../support/agents.ts";
import { GitHub } from "../support/github/index.ts";
import { driven, inStack, openOverlay, recordOf } from "../support/overlay.ts";
import { picture } from "../support/picture.ts";
import { claudeLine } from "../support/records.ts";
import { sandbox, until } from "../support/sandbox.ts";

const SIZE = { cols: 118, rows: 30 };
const NAV_HOST = "app/NavHost.kt";
const navHost = (...routes: string[]) =>
  `@Composable\nfun AppNavHost(nav: NavHostController) = NavHost(nav, "login") {\n${routes.map((route) => `    ${route}\n`).join("")}}\n`;
const TABS = ['composable("library") { LibraryTab() }', 'composable("discover") { DiscoverTab() }'];
const LOGIN = 'composable("login") { LoginPlaceholder() }';

/** .scripts/picture keeps them. */
function keep(name: string, ui) {
  if (process.env.PICTURES) writeFileSync(`${process.env.PICTURES}/${name}.svg`, picture(ui));
}

test("the screens of a week's work", async () => {
  const box = sandbox();
  box.config('[cascade]\non_conflict = "pause"\n[ui]\ntoast_ttl_ms = 600000\n');
  const github = await GitHub.start(box);
  const repo = await box.repo("kestrel-mobile");
  await github.host(repo);
  const model = await installAgents(box, { trusted: [repo] });
  await repo.kk("init");
  const agent = (name: string, prompt: string, ...flags: string[]) =>
    repo.newThread(name, "--harness", "claude-code", "-m", prompt, ...flags);
  // A build that lasts until the test ends it keeps an agent at work.
  const build = gate(box);
  box.program("gradle", build.command);

  const empty = await openOverlay(repo, SIZE);
  await empty.shows("no threads — press `n` to create one");
  keep("1-empty", empty);
  empty.press("q");

  model.script("Scaffold Android", sh("gradle assembleDebug"));
  const skel = await agent(
    "android-skel",
    "Scaffold Android navigation: gradle module, NavHost, Material 3 theme.",
    "--sidebar",
  );
  skel.write(NAV_HOST, navHost(LOGIN, ...TABS));
  await skel.jj("commit", "-m", "Scaffold Android navigation");
  const session = driven(repo.kkTerminal("switch", "android-skel", SIZE));
  await session.shows(inStack("android-skel"), "wrk", "gradle assembleDebug");
  keep("2-sidebar", session);

  model.script("password login", sh("cat app/NavHost.kt"), sh("gradle test"));
  const auth = await agent(
    "auth",
    "Implement password login against the existing iOS endpoints.",
    "--follows",
    "android-skel",
  );
  const ui = await openOverlay(auth, SIZE);
  await ui.shows(/●─auth +▸ ── +● working +←●/, "android-skel → main", "gradle test", "ctx ");
  await ui.lacks("Jujutsu");
  keep("3-two-threads", ui);
  await ui.key("N", "New thread");
  keep("3-new-thread", ui);
  await ui.keyRemoves("esc", "New thread");
  await ui.key("?", "Keys");
  keep("3-keys", ui);
  await ui.keyRemoves("esc", "Keys");

  await ui.key("x", "Close kestrel-mobile/auth?");
  keep("7-close", ui);
  await ui.key("enter", "closed auth");
  ui.press("q");

  const prompt = "Biometric-first login, with a password as the fallback.";
  const login = model.script(
    prompt,
    sh(`cat ${NAV_HOST}`),
    "The login route now opens the biometric prompt, and falls back to the password form.",
  );
  const biometric = await agent("auth-biometric", prompt, "--follows", "android-skel");
  await repo.kk("wait", "auth-biometric");
  biometric.write(
    NAV_HOST,
    navHost('composable("login") { BiometricLogin(fallback = ::PasswordForm) }', ...TABS),
  );
  await biometric.jj("describe", "-m", "Biometric-first login");
  await repo.kkApprove("publish", "auth-biometric", "--ready", "--no-edit");

  model.script("offline cache", sh("gradle test"));
  await agent("offline-cache", "Add an offline cache.", "--follows", "android-skel");
  await agent("cache-eviction", "Evict old entries.", "--follows", "offline-cache");
  await agent("release-notes", "Draft the release notes.");
  await repo.kk("wait", "cache-eviction", "release-notes");
  skel.write("app/Theme.kt", "val Theme = darkColorScheme()\n");
  await skel.jj("commit", "-m", "Add the Material 3 theme");
  await repo.kk("wait", "auth-biometric", "--for", "in-sync");
  login.add(sh("cat app/Theme.kt"), sh("gradle test"));
  await repo.kk("send", "auth-biometric", "-m", "Style the prompt with the new theme.");
  const busy = await openOverlay(biometric, { cols: 118, rows: 36 });
  await busy.shows(/●─offline-cache +↻/, "→ Bash gradle test", "#2 ready");
  // The scripted model reports next to no tokens.
  (await recordOf(biometric)).append(claudeLine("assistant", ""));
  await busy.shows("ctx ●●●○○ 41%");
  keep("overlay", busy);
  await busy.key("d", "+    composable");
  keep("diff", busy);
  await busy.key("T", "TRANSCRIPT");
  await busy.key("/theme\r", "/theme");
  keep("reader", busy);
  busy.press("ctrl-c");

  build.open();
  await repo.kk("wait", "android-skel", "auth-biometric", "offline-cache");
  const parent = await openOverlay(skel, SIZE);
  skel.write(NAV_HOST, navHost("loginGraph(nav)", ...TABS));
  await skel.jj("commit", "-m", "Move login into a nested graph");
  await parent.shows("◐ auth-biometric conflicted", /●─auth-biometric +◐/);
  await until(() => biometric.read(NAV_HOST).includes("<<<<<<<"));
  await parent.shows("2 threads brought up to date", "offline-cache, cache-eviction");
  keep("8-conflict", parent);
  await parent.key("!", inStack("auth-biometric"), "recorded diff", "<<<<<<<");
  await parent.lacks("press ! to jump");
  keep("8-conflict-detail", parent);
});
