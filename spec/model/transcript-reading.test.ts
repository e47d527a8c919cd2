import { appendFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { MAX_LINE_BYTES, readChunk } from "../../lib/adapters/transcripts/chunk.ts";
import { TRANSCRIPT_FORMATS } from "../../lib/adapters/transcripts/index.ts";
import { watchRecord } from "../../lib/adapters/transcripts/watch.ts";
import { SENT_BY_USER } from "../../lib/model/transcript/voice.ts";
import { claudeLine } from "../support/records.ts";
import { sandbox, until } from "../support/sandbox.ts";

/** A reader that keeps its rows by key, as the store does. */
function tail(harness = "claude-code", path = join(sandbox().root, "record.jsonl")) {
  writeFileSync(path, "");
  const rows = new Map();
  const reader = {
    path,
    source: { path, offset: 0, inode: "", modifiedMs: 0, fingerprint: "", skipped: 0 },
    read(added: string | Uint8Array = "") {
      appendFileSync(path, added);
      for (let more = true; more; ) {
        const chunk = readChunk(reader.source, TRANSCRIPT_FORMATS[harness]);
        for (const message of chunk.messages) rows.set(message.key, message);
        ({ next: reader.source, more } = chunk);
      }
      return [...rows.values()].map(({ speaker, text }) => `${speaker}: ${text}`);
    },
  };
  return reader;
}

const [one, two, three] = ["one", "twö", "three"].map((text) => claudeLine("user", text));

test("a line is read only once it is whole, wherever the write stops", () => {
  const bytes = Buffer.from(one + two);
  const path = join(sandbox().root, "record.jsonl");
  for (let cut = 0; cut < bytes.length; cut++) {
    const reader = tail("claude-code", path);
    expect(reader.read(bytes.subarray(0, cut))).toHaveLength(cut < one.length ? 0 : 1);
    expect(reader.read(bytes.subarray(cut))).toEqual(["human: one", "human: twö"]);
    expect(reader.source).toMatchObject({ offset: bytes.length, skipped: 0 });
  }
});

test("a file that is rotated, truncated or rewritten drops and doubles nothing", () => {
  const all = ["human: one", "human: twö", "human: three"];
  const rotated = tail();
  rotated.read(one);
  appendFileSync(rotated.path, two);
  renameSync(rotated.path, `${rotated.path}.1`);
  expect(rotated.read(three)).toEqual(all);

  for (const rewritten of [three, two + one + three]) {
    const reader = tail();
    reader.read(one + two);
    writeFileSync(reader.path, rewritten);
    expect(reader.read()).toEqual(all);
  }
});

test("malformed, unknown and endless lines are counted, and the tail goes on", () => {
  const reader = tail();
  const endless = `${"x".repeat(MAX_LINE_BYTES)}\n`;
  const text = `\ufeff${one.replace("\n", "\r\n")}\n{oops\n{"type":"novel"}\nnull\n${endless}${two.slice(0, 30)}${three}`;
  expect(reader.read(text)).toEqual(["human: one", "human: three"]);
  expect(reader.source.skipped).toBe(5);
});

test("kiki's notes, the person's messages and the user's own hooks are told apart", () => {
  const context = (text) =>
    `${JSON.stringify({ type: "attachment", attachment: { type: "hook_additional_context", content: [text] } })}\n`;
  const lines = [
    context("the linter says hello"),
    context(`[kiki] skel moved\n\n${SENT_BY_USER}\nuse tabs`),
    claudeLine("user", "<command-name>/model</command-name>\n<command-args>opus</command-args>"),
    claudeLine("user", "<local-command-stdout>Set model</local-command-stdout>"),
    claudeLine("user", "a subagent's task", { isSidechain: true }),
    claudeLine("user", "This session is being continued", { isCompactSummary: true }),
  ];
  expect(tail().read(lines.join(""))).toEqual([
    "kiki: [kiki] skel moved",
    "human: use tabs",
    "human: /model opus",
  ]);
});

test.each(Object.keys(TRANSCRIPT_FORMATS))("no bytes and no shape of record stop the %s tail", (harness) => {
  const words = fc.constantFrom(
    ...["user", "assistant", "attachment", "text", "tool_use", "queued_command", "hook_additional_context"],
    ...[
      "response_item",
      "event_msg",
      "turn_context",
      "token_count",
      "item_completed",
      "UserMessage",
      "function_call",
    ],
    ...[
      "<task-notification>",
      "<command-name>",
      "<hook_prompt",
      "[kiki]",
      "developer",
      "+275760-09-13T00:00:00.001Z",
    ],
  );
  const names =
    "type message content text payload attachment item role usage info input arguments timestamp uuid model";
  const key = fc.constantFrom(...names.split(" "), "__proto__");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      words,
      fc.jsonValue({ maxDepth: 1 }),
      fc.array(tie("value")),
      tie("record"),
    ),
    record: fc.tuple(words, fc.dictionary(key, tie("value"))).map(([type, rest]) => ({ ...rest, type })),
  }));
  const record = fc.record({
    type: words,
    timestamp: value,
    payload: value,
    message: value,
    attachment: value,
  });
  const line = fc.oneof(
    record.map((each) => Buffer.from(JSON.stringify(each))),
    fc.uint8Array(),
  );
  const last = `${JSON.stringify({ type: "event_msg", payload: { type: "user_message", message: "the end" } })}\n`;
  const path = join(sandbox().root, "record.jsonl");

  const property = fc.property(fc.array(line), (lines) => {
    const noise = Buffer.concat(lines.flatMap((each) => [each, Buffer.from("\n")]));
    const reader = tail(harness, path);
    reader.read(noise);
    expect(reader.source.offset).toBe(noise.length);
    expect(reader.read(harness === "codex" ? last : claudeLine("user", "the end")).at(-1)).toBe(
      "human: the end",
    );
  });
  fc.assert(property, { seed: 5, numRuns: 400 });
});

test("a record is watched before its folder exists, and after it is replaced", async () => {
  const path = join(sandbox().root, "a/b/record.jsonl");
  let changes = 0;
  const failures = [];
  onTestFinished(
    watchRecord(
      path,
      () => changes++,
      (error) => failures.push(error),
    ),
  );
  const noticed = async (act) => {
    const before = changes;
    act();
    await until(() => changes > before);
  };
  await noticed(() => mkdirSync(dirname(path), { recursive: true }));
  await noticed(() => writeFileSync(path, one));
  await noticed(() => renameSync(path, `${path}.1`));
  await noticed(() => writeFileSync(path, two));
  await noticed(() => appendFileSync(path, three));
  expect(failures).toEqual([]);
});
