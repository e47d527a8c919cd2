import fs from "node:fs";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { REPO_MIGRATIONS, USER_MIGRATIONS } from "../../lib/store/migrations.ts";
import { openDatabase } from "../../lib/store/open.ts";
import { GitHub } from "../support/github/index.ts";
import { PROJECT, sandbox } from "../support/sandbox.ts";

const FIXTURES = `${PROJECT}/spec/fixtures`;

const filesIn = (folder: string) =>
  (fs.readdirSync(folder, { recursive: true }) as string[])
    .map((name) => `${folder}/${name}`)
    .filter((file) => fs.statSync(file).isFile());

/** Puts the state directory and its repos into a sandbox, whose path is as long as the one that they were written in. */
async function restored(version: string) {
  const box = sandbox();
  const writtenIn = fs.readFileSync(`${FIXTURES}/${version}/written-in`, "utf8");
  expect(box.root).toHaveLength(writtenIn.length);
  fs.cpSync(`${FIXTURES}/${version}/state`, box.kikiHome, { recursive: true });
  for (const file of filesIn(box.kikiHome))
    fs.writeFileSync(file, fs.readFileSync(file, "latin1").replaceAll(writtenIn, box.root), "latin1");
  await box.must("tar", "--no-same-owner", "-xzf", `${FIXTURES}/${version}/code.tar.gz`);
  return box;
}

const schemaOf = (db) => db.prepare("SELECT name, sql FROM sqlite_schema ORDER BY name").all();

function rowCounts(db) {
  const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
  return Object.fromEntries(
    tables.map((name) => [name, db.prepare(`SELECT count(*) FROM "${name}"`).pluck().get()]),
  );
}

describe.each(fs.readdirSync(FIXTURES))("what kiki %s stored", (version) => {
  test("migrates to today's schema with every row", async () => {
    const box = await restored(version);
    const files = filesIn(box.kikiHome).filter((file) => file.endsWith("/state.db"));
    expect(files).toHaveLength(3);
    for (const file of files) {
      const migrations = file.includes("/repos/") ? REPO_MIGRATIONS : USER_MIGRATIONS;
      const stored = new Sqlite(file);
      const before = rowCounts(stored);
      stored.close();
      const [opened, fresh] = [file, `${file}.fresh`].map((each) => openDatabase(each, migrations));
      expect(schemaOf(opened)).toEqual(schemaOf(fresh));
      expect(rowCounts(opened)).toMatchObject(before);
      for (const db of [opened, fresh]) db.close();
    }
  });

  test("opens whole, and its work goes on", async () => {
    const box = await restored(version);
    await GitHub.start(box);
    const [shop, app] = [box.at("code/shop"), box.at("code/app")];
    expect(await shop.kkJson("ls", "--all")).toMatchObject([
      { name: "auth", harness: "claude-code", pr: { number: 1 } },
      { name: "page", follows: "auth", cascade: "pending" },
      { name: "spike", lifecycle: "Closed" },
    ]);
    expect(await shop.kk("config", "get", "ui.theme")).toContain("soft-light");
    expect(await app.kkJson("deliver", "status")).toMatchObject({
      state: "done",
      briefs: [{ state: "shipped" }],
    });
    const auth = box.at("code/shop-kiki-auth");
    expect(await auth.kk("thread", "transcript", "--search", "committed")).toContain("Login is committed.");
    expect(await auth.kk("thread", "audit")).toContain("publish");

    const page = box.at("code/shop-kiki-page");
    expect(await page.kk("sync")).toContain("login.txt");
    expect([page.read("login.txt"), page.read("page.txt")]).toEqual(["2\n", "unrecorded\n"]);
    await shop.kk("reopen", "spike");
    expect(["spike.txt", "notes.log"].map((name) => box.read(`code/shop-kiki-spike/${name}`))).toEqual([
      "1\n",
      "kept\n",
    ]);
  });
});

test("a later migration runs once, and one that fails changes nothing", () => {
  const file = sandbox().file("state.db");
  const steps = ["CREATE TABLE a (n); INSERT INTO a VALUES (1)", "UPDATE a SET n = n + 1"];
  const valueAfter = (migrations: string[]) => {
    const db = openDatabase(file, migrations);
    return [db.prepare("SELECT n FROM a").pluck().get(), db.close()][0];
  };
  expect(valueAfter(steps.slice(0, 1))).toBe(1);
  expect(() => valueAfter([...steps, "nonsense"])).toThrow();
  expect([valueAfter(steps), valueAfter(steps)]).toEqual([2, 2]);
});
