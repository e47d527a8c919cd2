// What kk-hook runs when the flag is up: it asks the daemon, and answers by itself if there is none.
import { appendFileSync, mkdirSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { harnessNamed } from "../lib/adapters/harnesses/index.ts";
import { type Checkpoint, Inbox } from "../lib/adapters/inbox/inbox.ts";
import { advance } from "../lib/model/agent/advance.ts";
import { replyTo, replyWhileUnsettled } from "../lib/model/agent/replies.ts";
import { RETRY_TEXT } from "../lib/model/agent/texts.ts";
import { PASS, type Reply } from "../lib/model/agent/tracking.ts";
import { repoPaths } from "../lib/model/home.ts";
import { connectIfRunning } from "../wire/client.ts";

/** The daemon answers well within this, unless files are moving. */
const ANSWER_WAIT_MS = 8000;
const MOVE_WAIT_MS = 100_000;
/** How long a daemon that died in mid-move is given to come back. */
const RETURN_WAIT_MS = 2000;
const POLL_MS = 100;

const [folder = "", hook = "", eventName = ""] = process.argv.slice(2);
const inbox = new Inbox(folder);
// The inbox is KIKI_HOME/repos/<repo>/harness/<thread>/<run>.
const threadId = basename(resolve(folder, ".."));
const repoId = basename(resolve(folder, "../../.."));
const home = resolve(folder, "../../../../..");

function checkpoint(): Checkpoint {
  const saved = inbox.load("checkpoint");
  if (!saved) throw new Error(`${folder} has no checkpoint`);
  return saved;
}

const dialect = harnessNamed(checkpoint().harness).live?.dialect;
const kind = dialect?.parse(eventName, "")?.kind;
const whenUnknown: Reply = kind === "call" ? { kind: "deny", text: RETRY_TEXT, letters: [] } : PASS;

async function askDaemon(): Promise<Reply | undefined> {
  // The harness may have kept the variable from its hooks.
  process.env.KIKI_THREAD = threadId;
  const deadline = performance.now() + RETURN_WAIT_MS;
  for (;;) {
    try {
      const client = await connectIfRunning({ home, anyBuild: true });
      if (client) return (await client.call("agent.hook", { run: basename(folder), hook })) ?? whenUnknown;
    } catch {
      // The daemon or this thread's controller has just stopped.
    }
    if (!inbox.has("moving") || performance.now() > deadline) return undefined;
    await sleep(POLL_MS * 2);
  }
}

async function patienceRunsOut(): Promise<undefined> {
  let deadline = ANSWER_WAIT_MS;
  while (performance.now() < Math.min(deadline, MOVE_WAIT_MS)) {
    await sleep(POLL_MS);
    if (inbox.has("moving")) deadline = performance.now() + ANSWER_WAIT_MS;
  }
}

function replayed(): Checkpoint {
  for (;;) {
    const saved = checkpoint();
    const carried = inbox.load("replayed");
    const base = carried?.revision === saved.revision ? carried : saved;
    const { inputs, offset } = inbox.read(base.offset, dialect);
    // A daemon that saved meanwhile has deleted payloads that this reading needed.
    if (checkpoint().revision !== saved.revision) continue;
    const current = { ...base, offset, tracking: advance(base.tracking, inputs) };
    inbox.save("replayed", current);
    return current;
  }
}

function answerAlone(): Reply {
  // The daemon sets `moving` before its last look at the log, so one of the two sees the other.
  inbox.recordGone(hook);
  const unsettled = inbox.has("moving");
  const { tracking, post } = replayed();
  const own = tracking.hooks[hook];
  const reply = own ? (unsettled ? replyWhileUnsettled : replyTo)(tracking, own, post) : whenUnknown;
  const file = repoPaths(home, repoId).errorLog(threadId);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(
    file,
    `${new Date().toISOString()} ${eventName}: no answer from the daemon; the hook chose to ${reply.kind}\n`,
  );
  return reply;
}

const print = (stream: NodeJS.WriteStream, text: string) =>
  new Promise<void>((done, fail) => stream.write(text, (error) => (error ? fail(error) : done())));

async function main(): Promise<void> {
  const reply = (await Promise.race([askDaemon(), patienceRunsOut()])) ?? answerAlone();
  const output = kind && dialect?.format(kind, reply);
  if (output?.stdout) await print(process.stdout, output.stdout);
  if (output?.stderr) await print(process.stderr, output.stderr);
  inbox.recordSaid(hook, reply);
  process.exit(output?.code ?? 0);
}

main();
