// `npm run fixture`: writes spec/fixtures/<version>, which spec/stories/stored-state.test.ts opens ever after.
import fs from "node:fs";
import { expect, test } from "vitest";
import { installAgents, sh } from "./agents.ts";
import { scriptedFleet } from "./delivery.ts";
import { GitHub } from "./github/index.ts";
import { publish } from "./publishing.ts";
import { PROJECT, sandbox, until } from "./sandbox.ts";

const { version } = JSON.parse(fs.readFileSync(`${PROJECT}/package.json`, "utf8"));
/** Each daemon makes these again. */
const REMADE = /\/kiki\/(hook|cache|kkd\.\w+)$|\/(desk|pipes|panes)$/;

test(`the state directory of ${version}`, async () => {
  const target = `${PROJECT}/spec/fixtures/${version}`;
  expect(fs.existsSync(target), "a released fixture never changes").toBe(false);
  const box = sandbox();
  Object.assign(box.env, { JJ_OP_USERNAME: "test", JJ_OP_HOSTNAME: "example" });
  const github = await GitHub.start(box);
  const shop = await box.repo("shop", { files: { "README.md": "# Shop\n", ".gitignore": "*.log\n" } });
  const model = await installAgents(box, { trusted: [shop] });
  await github.host(shop);
  await shop.kk("init");
  await shop.kk("config", "set", "ui.theme", "soft-light");

  model.script("Add login", sh("echo 1 > login.txt && jj commit -m Login"), "Login is committed.");
  const auth = await shop.newThread("auth", "--harness", "claude-code", "-m", "Add login");
  await until(async () => (await auth.kk("thread", "transcript")).includes("Login is committed."));
  await publish(auth);
  const page = await shop.newThread("page", "--follows", "auth");
  page.write("page.txt", "unrecorded\n");
  await auth.sh("echo 2 > login.txt; jj commit -m Tokens");
  const spike = await shop.newThread("spike");
  await spike.sh("echo 1 > spike.txt; echo kept > notes.log");
  await shop.kkApprove("close", "spike");

  const fleet = await scriptedFleet(box, { part: { does: "echo 1 > part.txt", gate: "test -f part.txt" } });
  await fleet.start();
  expect((await fleet.ended()).state).toBe("done");
  await shop.kk("daemon", "stop");

  const isKept = (path: string) => !REMADE.test(path) && !fs.lstatSync(path).isFIFO();
  fs.cpSync(box.kikiHome, `${target}/state`, { recursive: true, filter: isKept });
  fs.writeFileSync(`${target}/written-in`, box.root);
  await box.must("tar", "--exclude=*.sample", "--numeric-owner", "-czf", `${target}/code.tar.gz`, "code");
});
