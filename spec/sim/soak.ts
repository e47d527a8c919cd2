// Threads with scripted agents, under random jj commands, daemon kills and tmux kills. Run by `npm run soak`.
// The seed fixes what each thread does and in what order; how they interleave is left to the machine.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { installAgents, sh } from "../support/agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { growthLines, outgrowths, type Sample, sample } from "./soak-growth.ts";

const settings = JSON.parse(process.env.SOAK!);
const [MINUTES, THREADS, SEED] = [settings.minutes, settings.threads, settings.seed].map(Number);
const STACK_SIZE = 5;
/** One thread in so many runs the real Claude Code. The others run a program, which is far lighter. */
const CLAUDE_EVERY = 6;
const AT_ONCE = 4;
const ROUNDS = 8;
/** The last rounds kill no daemon, so that a leak in one has time to show. */
const ROUNDS_WITH_KILLS = 5;
const CALM_ROUND = ROUNDS_WITH_KILLS + 1;
const WAIT_SECONDS = "120";
const MAX_REPAIRS = 3;

/** None of them throws work away, so any line that is missing afterwards was lost. */
const JJ_COMMANDS = [
  "status",
  "log -n5",
  "new",
  "commit -m Work",
  "describe -m Described",
  "split -m Split work",
  "squash -u",
  "workspace update-stale",
];

const isSound = ({ cascade, lifecycle }) => cascade === "in sync" && lifecycle === "Active";

function chooser(seed: number) {
  const numbers = fc.sample(fc.noBias(fc.infiniteStream(fc.noBias(fc.nat()))), { seed, numRuns: 1 })[0];
  return <Item>(items: readonly Item[]): Item => items[numbers.next().value % items.length];
}

test(`soak: ${THREADS} threads, ${MINUTES} minutes, seed ${SEED}`, async () => {
  console.log(`Seed ${SEED}`);
  const box = sandbox();
  const repo = await box.repo("app", { files: 200 });
  const ledger = box.at("ledger");
  const faults: string[] = [];
  const lost = new Set<string>();
  const tally: Record<string, number> = {};
  const count = (what: string) => (tally[what] = (tally[what] ?? 0) + 1);
  const fault = (text: string) => {
    console.log(`FAULT ${text}`);
    faults.push(text);
  };

  // A line reaches the ledger only once it is in the workspace.
  box.program("scribe", `mkdir -p work; echo "$2" >> "work/$1.txt" && echo "$2" >> '${ledger.path}'/"$1"`);
  const agent = box.program("agent", `grep -o 'scribe t[0-9]* line[0-9]*' "$KIKI_PROMPT_FILE" | sh`);
  const model = await installAgents(box, { trusted: [repo] });
  model.always("scribe", ({ latest }) => {
    // The stand-in keeps every request, which nobody reads here.
    model.requests.length = 0;
    const orders = latest.match(/scribe t\d+ line\d+/g);
    return orders ? sh(...orders) : "Done.";
  });
  await repo.kk("init");

  const threads = [];
  const shape = chooser(SEED);
  for (let n = 0; n < THREADS; n++) {
    const name = `t${n}`;
    const parent = n % STACK_SIZE ? shape(threads.slice(n - (n % STACK_SIZE)).slice(-2)) : null;
    const harness = n % CLAUDE_EVERY === 1 ? ["claude-code"] : ["shell", "--harness-arg", agent];
    ledger.write(name, "");
    const folder = await repo.newThread(
      name,
      "--harness",
      ...harness,
      ...(parent ? ["--follows", parent.name] : []),
    );
    threads.push({ name, parent, folder, choose: chooser(SEED + n + 1), lines: 0 });
  }

  let kills = 0;
  /** A call that a kill cut short may fail; any other must not. */
  async function kk(...args: string[]) {
    const before = kills;
    const result = await repo.kkTry(...args);
    const isExcused = kills !== before || kills % 2 === 1;
    if (![0, 3].includes(result.code) && !isExcused)
      fault(`kk ${args.join(" ")}: exit ${result.code}: ${result.stderr}`);
    return result;
  }

  function missingLines(thread, author): string[] {
    const file = `work/${author.name}.txt`;
    const onDisk = new Set(thread.folder.exists(file) ? thread.folder.read(file).split("\n") : []);
    return ledger
      .read(author.name)
      .split("\n")
      .filter((line) => line && !onDisk.has(line));
  }

  /** As a user would: takes the first way out that `kk repair` offers which keeps the thread and its edge. */
  async function mend(thread): Promise<void> {
    const { stdout } = await kk("repair", thread.name, "--json");
    const plans = stdout ? JSON.parse(stdout).flatMap((each) => each.plans) : [];
    const plan = plans.find(({ name }) => !/close|detach|discard/.test(name));
    if (!plan) return;
    count(`repair ${plan.name}`);
    const args = ["repair", thread.name, "--apply", plan.name];
    await (plan.destructive ? repo.kkApprove(...args) : repo.kkTry(...args)).catch(() => {});
  }

  const ACTIONS = {
    async turn(thread) {
      const sent = await kk(
        "send",
        thread.name,
        "-m",
        `Run this: scribe ${thread.name} line${++thread.lines}`,
      );
      const waited = sent.code === 0 && (await kk("wait", thread.name, "--timeout", WAIT_SECONDS));
      if (!waited || waited.code === 3) await mend(thread);
    },
    async jj(thread) {
      const command = thread.choose(JJ_COMMANDS);
      // In a stale workspace jj refuses, as it would for a user.
      if ((await thread.folder.run("jj", ...command.split(" "))).code === 0)
        count(`jj ${command.split(" -")[0]}`);
    },
    async sync(thread) {
      if ((await kk("sync", thread.name)).code === 3) await mend(thread);
    },
    look: (thread) => kk(...thread.choose([["ls"], ["log"], ["status", thread.name]])),
  };

  let actions = 0;
  const queue = [...threads];
  async function work(until: number): Promise<void> {
    while (Date.now() < until) {
      const thread = queue.shift();
      const action = thread.choose(["turn", "turn", "turn", "jj", "jj", "sync", "look"]);
      await ACTIONS[action](thread);
      count(action);
      actions++;
      queue.push(thread);
    }
  }

  const chaos = chooser(SEED - 1);
  async function wreck(until: number): Promise<void> {
    for (;;) {
      const pausesMs = [4000, 7000, 12_000, 30_000].filter((ms) => Date.now() + ms < until);
      if (pausesMs.length === 0) return;
      await sleep(chaos(pausesMs));
      const victim = chaos(["daemon", "daemon", "tmux"]);
      // Odd while the damage lasts.
      kills++;
      if (victim === "daemon" && box.daemonPid()) await box.killDaemon();
      if (victim === "tmux") {
        await box.killTmux();
        await repo.kkTry("repair", "--all", "--apply", "restart-session");
      }
      kills++;
      count(`${victim} killed`);
    }
  }

  /** Some of the jj commands, such as a squash into the trunk, rightly leave a thread to a person. */
  async function settle(thread) {
    for (let repairs = 0; ; repairs++) {
      await kk("sync", thread.name);
      const status = await repo.kkJson("status", thread.name);
      if (isSound(status) || repairs === MAX_REPAIRS) return status;
      await mend(thread);
    }
  }

  /** Brings every thread up to date, parents first, and checks that each holds its own lines and its ancestors'. */
  async function audit(): Promise<void> {
    for (const thread of threads) {
      await kk("wait", thread.name, "--timeout", WAIT_SECONDS);
      const { cascade, lifecycle, waits } = await settle(thread);
      if (!isSound({ cascade, lifecycle })) {
        fault(`${thread.name} is ${lifecycle} and ${cascade}: ${waits.map(({ text }) => text).join("; ")}`);
      }
      for (let author = thread; author; author = cascade === "in sync" ? author.parent : null) {
        const missing = missingLines(thread, author);
        for (const line of missing) lost.add(`${author.name} ${line}`);
        if (missing.length > 0) fault(`${thread.name} lacks ${missing.join(" ")} of ${author.name}`);
      }
    }
  }

  const samples: Sample[] = [await sample(box, repo, 0)];
  for (let round = 1; round <= ROUNDS; round++) {
    const until = Date.now() + (MINUTES * 60_000) / ROUNDS;
    const workers = Array.from({ length: Math.min(AT_ONCE, THREADS) }, () => work(until));
    await Promise.all([...workers, round <= ROUNDS_WITH_KILLS && wreck(until)]);
    if (round === ROUNDS_WITH_KILLS || round === ROUNDS) await audit();
    samples.push(await sample(box, repo, actions));
    console.log(`Round ${round} of ${ROUNDS}: ${actions} actions, ${faults.length} faults`);
  }

  const failures = box.read(`${box.kikiHome}/kkd.log`).replace(/^\S+ started .*\n/gm, "");
  if (failures) console.log(`The daemon's log:\n${failures.slice(-4000)}`);
  const written = threads.reduce((sum, { name }) => sum + ledger.read(name).split("\n").length - 1, 0);
  console.table(samples);
  console.table(Object.fromEntries(Object.entries(tally).sort()));
  const kill = (victim: string) => tally[`${victim} killed`] ?? 0;
  console.log(
    [
      `${THREADS} threads, ${MINUTES} minutes, seed ${SEED}`,
      `${written} edits, ${samples.at(-1)!.cascades} cascades, ${tally.jj ?? 0} jj commands by hand`,
      `${kill("daemon")} kills of the daemon, ${kill("tmux")} of tmux`,
      `${lost.size} edits lost, ${faults.length} faults`,
      ...growthLines(samples, CALM_ROUND),
    ].join("\n"),
  );
  expect(Math.min(written, samples.at(-1)!.cascades)).toBeGreaterThan(0);
  expect([...faults, ...outgrowths(samples, CALM_ROUND, THREADS)], `seed ${SEED}`).toEqual([]);
});
