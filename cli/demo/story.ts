import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { KikiError } from "../../lib/model/errors.ts";
import type { ThreadSummary } from "../../lib/model/summary.ts";
import { ScriptedAgent } from "./scripted-agent.ts";
import type { Stage } from "./stage.ts";

export interface Beat {
  kind: "step" | "checked" | "quote";
  text: string;
}

const WAIT_LIMIT_MS = 30_000;
const FILE = "cart.js";
const CART = `const TAX = 0.10;

export function total(items) {
  const net = items.reduce((sum, item) => sum + item.price, 0);
  return net * (1 + TAX);
}

// checkout goes here
`;
const PARENT_EDIT = "const TAX = 0.19;";
const CHILD_EDIT = "export const checkout = (items) => pay(total(items));";

export async function makeRepo(stage: Stage): Promise<void> {
  writeFileSync(join(stage.repo, FILE), CART);
  await stage.must("jj", ["git", "init", "--no-colocate"]);
  await stage.must("jj", ["commit", "-m", "Start the shop"]);
  await stage.must("jj", ["bookmark", "create", "main", "-r", "@-"]);
  await stage.kk("init");
}

/** A parent changes a file while its child is in the middle of editing the same one. */
export async function playStory(stage: Stage, tell: (beat: Beat) => Promise<void>): Promise<void> {
  const step = (text: string) => tell({ kind: "step", text });
  const check = async (text: string, holds: () => boolean | Promise<boolean>, { waitMs = 0 } = {}) => {
    for (const deadline = Date.now() + waitMs; !(await holds()); await sleep(50)) {
      if (Date.now() >= deadline)
        throw new KikiError("failed", `this check failed: ${text}`, "run `kk doctor`");
    }
    await tell({ kind: "checked", text });
  };
  const soon = { waitMs: WAIT_LIMIT_MS };
  const cascadeOf = async (name: string) =>
    (JSON.parse(await stage.kk("status", name, "--json")) as ThreadSummary).cascade;
  const server = createServer().listen(stage.agentSocket);
  const newThread = (...args: string[]) => ScriptedAgent.inNewThread(stage, server, args);

  await step("`kk new tax` makes a thread: a jj workspace, a tmux session and an agent.");
  const tax = await newThread("tax");
  await stage.must("jj", ["describe", "-m", "Charge the new tax rate"], tax.workspace);

  await step("`kk new checkout --follows tax` stacks a child on it, and docs is another.");
  const checkout = await newThread("checkout", "--follows", "tax");
  await stage.must("jj", ["describe", "-m", "Add checkout"], checkout.workspace);
  const docs = await newThread("docs", "--follows", "tax");

  await step(`checkout's agent starts a long tool call, and edits ${FILE}. It commits nothing.`);
  await checkout.startTurn("Add checkout.");
  await checkout.startEdit(FILE, "// checkout goes here", CHILD_EDIT);

  await step("Meanwhile tax's agent changes the same file, and ends its turn.");
  await tax.startTurn("Raise the tax to 19%.");
  await tax.startEdit(FILE, "const TAX = 0.10;", PARENT_EDIT);
  await tax.endCall();
  await tax.endTurn("The tax is now 19%.");
  await check(
    "docs is idle, so it got the change at once",
    () => docs.read(FILE).includes(PARENT_EDIT),
    soon,
  );
  await check("checkout shows ↻ pending", async () => (await cascadeOf("checkout")) === "pending", soon);
  await check(
    "no file moved under checkout's running call",
    () => !checkout.read(FILE).includes(PARENT_EDIT),
  );

  await step("The call ends. kiki moves checkout's files, and its hook tells the agent:");
  const note = await checkout.endCall();
  await tell({ kind: "quote", text: note });
  await check(`the note came with the call's result, and names ${FILE}`, () => note.includes(FILE));
  await check("the parent's edit and the child's own are both on disk", () =>
    [PARENT_EDIT, CHILD_EDIT].every((edit) => checkout.read(FILE).includes(edit)),
  );

  await step("checkout's agent finishes.");
  await checkout.endTurn("Checkout is added, with the new tax rate.");
  await check("checkout shows ── in sync", async () => (await cascadeOf("checkout")) === "in sync", soon);
  await check("jj has no divergent change and no conflict", async () => {
    return JSON.parse(await stage.kk("log", "-r", "divergent() | conflicts()", "--json")).length === 0;
  });
}
