import fc from "fast-check";
import { expect, test } from "vitest";
import { encode, frame, MAX_FRAME_BYTES } from "../../wire/framing.ts";
import { METHODS } from "../../wire/methods/index.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { RawClient } from "../support/wire.ts";

const SEED = Number(process.env.SEED ?? 1);

async function daemon() {
  const box = sandbox();
  const repo = await box.repo("app", { init: true });
  const pid = box.daemonPid();
  const bystander = await RawClient.open(repo);
  const isUnharmed = async () => {
    expect(await bystander.call("daemon.status")).toMatchObject({ result: { pid } });
    expect(await repo.kkJson("ls")).toEqual([]);
  };
  return { box, repo, pid, isUnharmed };
}

const header = (length: number) => Buffer.from([length >>> 24, length >>> 16, length >>> 8, length]);

test("twenty first calls at once start one daemon", async () => {
  const box = sandbox();
  const started = await Promise.all(Array.from({ length: 20 }, () => box.kkJson("daemon", "start")));
  expect(new Set(started.map(({ pid }) => pid))).toEqual(new Set([box.daemonPid()]));
  expect((await box.kk("daemon", "logs")).match(/started /g)).toHaveLength(1);
});

test("a state directory whose path is too long for a socket works", async () => {
  const box = sandbox();
  box.env.KIKI_HOME = box.file(`${"a long name/".repeat(20)}kiki`);
  const repo = await box.repo("app", { init: true });
  await repo.newThread("a");
  expect(await repo.kkJson("ls")).toHaveLength(1);
  await box.kk("daemon", "stop");
});

test("garbage closes that connection only", async () => {
  const { repo, isUnharmed } = await daemon();
  const garbage = {
    text: Buffer.from("GET / HTTP/1.1\r\n\r\n"),
    "a frame over the limit": header(MAX_FRAME_BYTES + 1),
    "an empty frame": header(0),
    "cut-off msgpack": frame(Buffer.from([0x93, 1])),
    "a value that is no request": frame(encode([1, 2])),
    "an array that claims four billion items": frame(Buffer.from([0xdd, 0xff, 0xff, 0xff, 0xff])),
    "a million nested arrays": frame(Buffer.alloc(1_000_000, 0x91)),
  };
  for (const [name, bytes] of Object.entries(garbage)) {
    const { socket } = await RawClient.open(repo);
    socket.write(bytes);
    await until(() => socket.closed, { what: () => `the daemon to hang up on ${name}` });
    await isUnharmed();
  }
});

test("a request that arrives a byte at a time is answered, and one that never ends holds nobody up", async () => {
  const { repo, isUnharmed } = await daemon();
  (await RawClient.open(repo)).socket.write(header(1000));
  const slow = await RawClient.open(repo);
  const answered = new Promise((resolve) => slow.socket.once("data", resolve));
  for (const byte of frame(encode(slow.request("daemon.status", {})))) {
    await new Promise((resolve) => slow.socket.write(Buffer.from([byte]), resolve));
  }
  expect(String(await answered)).toContain("startedAt");
  await isUnharmed();
});

test("damaged frames never crash or hang the daemon", async () => {
  const { repo, isUnharmed } = await daemon();
  const request = (await RawClient.open(repo)).request("threads.list", { all: true }, { env: {} });
  // Far from the id of the call that follows it.
  const sound = Buffer.from(encode({ ...request, id: 0x7f7f7f7f }));
  const flips = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 });
  const damaged = flips.map((changes) =>
    changes.reduce((bytes, [at, byte]) => bytes.fill(byte, at, at + 1), Buffer.from(sound)),
  );
  const property = fc.asyncProperty(fc.oneof(damaged, fc.uint8Array({ maxLength: 64 })), async (body) => {
    const client = await RawClient.open(repo);
    client.socket.write(frame(body));
    const next = await client.call("daemon.status");
    expect("closed" in next || "result" in next).toBe(true);
    client.socket.destroy();
  });
  await fc.assert(property, { seed: SEED, numRuns: 1000 });
  await isUnharmed();
  expect(await repo.kk("daemon", "logs")).not.toMatch(/\n +at /);
});

test("any method with any arguments gets an answer, and never an internal error", async () => {
  const { repo, isUnharmed } = await daemon();
  const client = await RawClient.open(repo);
  // These would end the daemon, or make a thread, as they should.
  const names = Object.keys(METHODS).filter(
    (name) => !/^daemon\.(stop|replace)|^thread\.(create|new)/.test(name),
  );
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.string({ unit: "binary" }),
    fc.constantFrom("__proto__", "\0", -1, 1e99),
  );
  const request = fc.constantFrom(...names, "constructor", "").chain((name) => {
    const fields = Object.keys((Object.hasOwn(METHODS, name) && METHODS[name].input.entries) || {});
    const plausible = fc.record(Object.fromEntries(fields.map((field) => [field, value])), {
      requiredKeys: [],
    });
    return fc.tuple(fc.constant(name), fc.oneof({ weight: 4, arbitrary: plausible }, value));
  });
  const property = fc.asyncProperty(request, async ([name, args]) => {
    const answer = await client.call(name, args);
    expect(answer).not.toHaveProperty("closed");
    expect(answer.error?.hint ?? "").not.toContain("kk daemon logs");
  });
  await fc.assert(property, { seed: SEED, numRuns: 1500 });
  await isUnharmed();
});

test("a client that never reads is no longer read from", async () => {
  const { repo, isUnharmed } = await daemon();
  const client = await RawClient.open(repo);
  const { socket } = client;
  socket.pause();
  const batch = Buffer.concat(
    Array.from({ length: 50 }, () => frame(encode(client.request("config.show", {})))),
  );
  const other = await RawClient.open(repo);
  // Each batch's answers are about 250 kB. The daemon must stop taking requests long before 250 MB.
  let batches = 0;
  for (; batches < 1000 && socket.writable && socket.writableLength === 0; batches++) {
    socket.write(batch);
    await other.call("config.show");
  }
  expect(batches).toBeLessThan(100);
  await isUnharmed();
});
