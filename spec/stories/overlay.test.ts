import { describe, expect, test } from "vitest";
import { installAgents, sh } from "../support/agents.ts";
import { GitHub } from "../support/github/index.ts";
import { inActivity, inStack, openOverlay } from "../support/overlay.ts";
import { sandbox, signal, until } from "../support/sandbox.ts";

const SIZES = [
  { cols: 80, rows: 24 },
  { cols: 200, rows: 50 },
];

async function stack(box = sandbox()) {
  box.config('[agent]\ndefault_harness = "shell"\n[ui]\ntoast_ttl_ms = 600000\n');
  const repo = await box.repo("shop", { files: { "a.txt": "one\n" }, init: true });
  const base = await repo.newThread("base");
  base.write("a.txt", "one\nbase\n");
  const auth = await repo.newThread("auth", "--follows", "base");
  return { box, repo, base, auth };
}

const listed = async (repo) =>
  (await repo.kkJson("ls", "--all")).map((each) => `${each.name} ${each.lifecycle}`);

describe.each(SIZES)("at $cols x $rows", (size) => {
  test("moving, filtering and previews, through a resize and a daemon restart", async () => {
    const { box, repo, auth } = await stack();
    await (await box.repo("site", { init: true })).newThread("footer");
    auth.write("login.txt", Array.from({ length: 300 }, (_, n) => `line ${n}\n`).join(""));
    const ui = await openOverlay(auth, size);
    await ui.shows(
      "NAVIGATE · shop/auth",
      inStack("auth"),
      "follows     base → main",
      "── in sync",
      "last op",
    );

    await ui.key("k", inStack("base"), "bookmark    base");
    await ui.key("j", inStack("auth"));
    await ui.key("up", inStack("base"));
    await ui.key("down", inStack("auth"));
    await ui.key("g", inStack("base"));
    await ui.key("G", inStack("auth"));
    await ui.key("\x1b[H", inStack("base"));
    await ui.key("\x1b[F", inStack("auth"));
    await ui.key("tab", inActivity("auth"));
    await ui.key("\x1b[Z", inStack("auth"));
    ui.xterm.write("\x1b[2J");
    await ui.lacks("STACK");
    await ui.key("\x0c", inStack("auth"));
    ui.mouse(0, "●─base");
    await ui.shows(inStack("base"));
    ui.mouse(65, "●─base");
    await ui.shows(inStack("auth"));

    await ui.key("d", "preview · diff", "+line 0");
    expect(ui.screen()).not.toContain("+base");
    await ui.keyRemoves("J", "diff --git");
    await ui.key("K", "diff --git");
    await ui.keyRemoves("\x1b[6~", /\+line 0$/m);
    ui.press("\x1b[5~");
    await ui.shows("diff --git");
    await ui.keyRemoves("ctrl-d", "diff --git");
    await ui.key("\x15", "diff --git");
    ui.mouse(65, "+line 0");
    await ui.lacks("diff --git");
    await ui.key("k", "+base");
    await ui.key("c", "preview · comments", /no pull request/i);
    await ui.keyRemoves("space", "preview ·");
    await ui.key("space", "preview · comments");

    await ui.key("/", "FILTER");
    await ui.keyRemoves("AU", "●─base");
    await ui.key("enter", "NAVIGATE", "/AU");
    await ui.key("esc", "●─base");
    await ui.key("R", "●─footer", "site  main");
    await ui.keyRemoves("R", "footer");
    await ui.key("?", "Keys", "new child of this thread");
    await ui.keyRemoves("esc", "Keys");
    await ui.key("D", "DELIVERIES");
    await ui.key("q", "NAVIGATE");
    await ui.key("!", "no thread needs you");
    ui.mouse(0, "no thread needs you");
    await ui.lacks("no thread needs you");

    ui.resize(100, 30);
    await ui.shows(/^ ─{39}┴─{58}$/m);
    expect(ui.screen().split("\n")).toHaveLength(30);
    await repo.kk("daemon", "stop");
    await ui.shows("reconnecting");
    await repo.newThread("later");
    await ui.shows("●─later");
    await ui.lacks("reconnecting");
    await box.killDaemon();
    await repo.newThread("last");
    await ui.shows("●─last");

    ui.press("q");
    expect(await ui.exited).toBe(0);
  });

  test("making, closing, reopening and entering threads", async () => {
    const { box, repo, base } = await stack();
    const ui = await openOverlay(repo, size);

    await ui.key("n", "New thread in shop", "starts at the trunk");
    ui.type("auth");
    await ui.key("enter", /already|in use/);
    await ui.key("esc", /name +auth/);
    ui.type("\x15größe\t");
    ui.paste("first line\rq x second");
    await ui.shows(/prompt +first line/, "q x second");
    await ui.key("\t\t\t ", "● yes");
    await ui.key("space", "● no");
    await ui.key("enter", inStack("größe"), "created größe");

    await ui.key("N", "←● größe");
    ui.type("child");
    await ui.key("enter", inStack("child"), "follows     größe → main");

    await ui.key("x", "Close shop/child?", "⏎ Close");
    await ui.keyRemoves("esc", "Close shop/child?");
    // An Enter typed ahead of the card approves nothing.
    await ui.key("x\r", "Close shop/child?");
    expect(await listed(repo)).toContain("child Active");
    await ui.key("enter", "closed child");
    await ui.lacks("●─child");
    await ui.key("a", /●─child +□/);
    await ui.key("G", inStack("child"));
    await ui.key("r", "reopened child");
    expect(await listed(repo)).toContain("child Active");

    for (const [key, outcome] of [
      ["x", "child Active"],
      ["enter", "child Closed"],
    ]) {
      expect((await base.kkTry("close", "child")).code).toBe(3);
      await ui.key("A", "▸ Close shop/child?");
      await ui.key("enter", "x Decline");
      await ui.keyRemoves(key, "x Decline");
      await until(async () => (await repo.kkJson("approve", "--list")).length === 0);
      await until(async () => (await listed(repo)).includes(outcome));
    }

    await ui.shows("n new");
    await ui.key("g", inStack("base"));
    ui.press("enter");
    await until(async () => (await box.tmux("list-clients", "-F", "#S")) === base.summary.session);
    await box.tmux("detach-client", "-s", base.summary.session);
    expect(await ui.exited).toBe(0);
  });

  test("an agent's transcript, a message, an interrupt and a publish", async () => {
    const box = sandbox();
    const github = await GitHub.start(box);
    const repo = await box.repo("shop");
    const hosted = await github.host(repo);
    const model = await installAgents(box, { trusted: [repo] });
    const long = Array.from({ length: 80 }, (_, n) => `Step ${n} of the plan.`).join("\n");
    const script = model.script("Add login", sh("echo login > login.txt"), long);
    await repo.kk("init");
    const base = await repo.newThread("base");
    await repo.newThread("auth", "--harness", "claude-code", "-m", "Add login");
    await repo.kk("wait", "auth");
    const ui = await openOverlay(base, size);

    await ui.key("j", inStack("auth"), "preview · recorded diff", "+login", /claude-\S+ {2}ctx \S{5} \d+%/);
    await ui.key("t", "Read the transcript of shop/auth?");
    await ui.keyRemoves("esc", "Read the transcript");
    expect(ui.raw).not.toContain("plan.");
    await ui.key("t", "Read the transcript of shop/auth?");
    await ui.key("enter", "Step 79 of");

    await ui.key("T", "TRANSCRIPT", "Step 79 of");
    await ui.keyRemoves("k", "Step 79 of");
    await ui.key("j", "Step 79 of");
    await ui.key("g", "You are working in");
    await ui.keyRemoves("space", "You are working in");
    await ui.key("G", "Step 79 of");
    await ui.key("/LOGIN\r", "2 of 2", "→ Bash echo login");
    await ui.key("n", "1 of 2", "Add login");
    await ui.key("N", "2 of 2");
    await ui.key("?", "older match");
    await ui.keyRemoves("q", "Keys");
    await ui.key("q", "NAVIGATE");

    script.add("Tabs it is.");
    await ui.key("s", "Send to auth");
    await ui.key("use tabs\r", "Tabs it is.", "auth finished");
    expect(script.requests.at(-1).latest).toContain("use tabs");

    await ui.key("p", "⏎ Publish");
    await ui.key("enter", "published", "#1 draft");
    github.say(hosted.pulls[0], "Rename this, please");
    await repo.kk("thread", "comments", "auth");
    await ui.key("c", "Rename this, please");

    script.add(sh("sleep 600"));
    await repo.kk("send", "auth", "-m", "go on");
    await ui.key("t", "● working", "→ Bash sleep 600");
    await ui.key("i", "⏎ Interrupt");
    await ui.key("enter", "interrupted auth");
    await repo.kk("wait", "auth");
  });
});

test("a cascade shows as it happens, and ! goes to a conflict", async () => {
  const { repo, base, auth } = await stack();
  await repo.newThread("docs", "--follows", "base");
  const ui = await openOverlay(base);

  base.write("b.txt", "new\n");
  await base.kk("sync");
  await ui.shows(/●─auth +↻/, /●─docs +↻/);
  await repo.kk("sync", "auth");
  await repo.kk("sync", "docs");
  await ui.shows(/●─auth +──/, "2 threads brought up to date");

  auth.write("a.txt", "one\nauth\n");
  base.write("a.txt", "one\nchanged\n");
  await base.kk("sync");
  expect((await auth.kkTry("sync")).code).toBe(3);
  await ui.shows("◐ auth conflicted", /●─auth +◐/);
  await ui.key("!", inStack("auth"));
});

test("escape sequences, long lines, wide characters and emoji stay in their cells", async () => {
  const box = sandbox();
  const repo = await box.repo("shop", { init: true });
  const thread = await repo.newThread("日本語-👩‍👩‍👧-e\u0301-and-a-name-that-goes-on-and-on");
  thread.write(
    "a.txt",
    `\x1b[2J\x1b]0;title\x07\x1b[?1049l\r\tend\n${"語".repeat(200_000)}\n${"👍🏽".repeat(99)}\n`,
  );
  await thread.jj("describe", "-m", "\x1b[31mred\x1b[H");
  const ui = await openOverlay(thread, { cols: 80, rows: 30 });
  await ui.key("d", "\ufffd[2J", /語…/, /●─日本語.*… ▸/);

  const cell = (x, y) => ui.xterm.buffer.active.getLine(y).getCell(x).getChars();
  for (let y = 2; y < 27; y++) expect(cell(36, y), ui.screen()).toBe("│");
  expect(ui.raw).not.toContain("\x1b]0;");
  expect(ui.xterm.buffer.active.type).toBe("alternate");
});

test("each theme has its own colours, and NO_COLOR has none", async () => {
  const { auth } = await stack();
  const colours = async (env) => {
    const ui = await openOverlay(auth, { env });
    await ui.shows("last op");
    const cell = ui.xterm.buffer.active.getLine(0).getCell(1);
    return { title: cell.getFgColor(), any: /\x1b\[(\d+;)*[34]\d(;\d+)*m/.test(ui.raw) };
  };
  const themes = await Promise.all(
    ["soft-dark", "soft-light", "high-contrast"].map((KIKI_UI_THEME) => colours({ KIKI_UI_THEME })),
  );
  expect(new Set(themes.map(({ title }) => title)).size).toBe(3);
  expect(themes[0].any).toBe(true);
  expect((await colours({ NO_COLOR: "1" })).any).toBe(false);
});

test("every way out puts the terminal back", async () => {
  const repo = await sandbox().repo("shop", { init: true });
  for (const way of ["q", "esc", "ctrl-c", "SIGTERM", "SIGHUP"]) {
    const script =
      'before=$(stty -g); sh -c \'echo $$ > "$HOME/pid"; exec kk\'; [ "$before" = "$(stty -g)" ]';
    const shell = repo.terminal("sh", "-c", script);
    await shell.waitFor("no threads — press `n` to create one");
    await until(
      () => shell.xterm.modes.bracketedPasteMode && shell.xterm.modes.mouseTrackingMode === "vt200",
    );
    if (way.startsWith("SIG")) signal(Number(repo.box.read("pid")), way);
    else shell.press(way);

    expect(await shell.exited, way).toBe(0);
    expect(shell.xterm.buffer.active.type).toBe("normal");
    expect(shell.xterm.modes).toMatchObject({
      bracketedPasteMode: false,
      mouseTrackingMode: "none",
      wraparoundMode: true,
    });
    expect(shell.raw.lastIndexOf("\x1b[?25h")).toBeGreaterThan(shell.raw.lastIndexOf("\x1b[?25l"));
  }
});
