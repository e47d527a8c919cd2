// Every order in which a main agent, a subagent, their hooks and the daemon can take their steps.
//
// The decisions are the product's own. What is modelled is what lies around them: the harness, the order of the
// hook's and the daemon's reads and writes, and what is really on disk and in each model's context. The daemon
// reads the whole log before each step, so a line counts from the moment that it is written.
import { advance } from "../../lib/model/agent/advance.ts";
import { mayMove, needsFlag } from "../../lib/model/agent/boundaries.ts";
import { replyTo, replyWhileUnsettled } from "../../lib/model/agent/replies.ts";
import { PASS, startTracking } from "../../lib/model/agent/tracking.ts";

export interface Scenario {
  /** Each agent's hooks in order. An inner list is a batch's parallel calls. */
  main: (string | string[])[];
  sub: (string | string[])[];
  mode: "after-batch" | "before-batch";
  /** `kk sync` is waiting, so any quiet moment is used. */
  insistent?: boolean;
  turnsOnly?: boolean;
  moves: number;
  /** A hook may give up on the daemon at any moment, which covers a daemon that is slow, stopped or killed. */
  hooksGiveUp?: boolean;
  /** Once, the person presses Esc, and then types a new prompt. */
  escape?: boolean;
  /** A fault to plant, to show that the search finds it. */
  fault?: "no last look" | "marker after the look" | "flag before the log" | "no note for subagents";
}

const KEYS = ["main", "sub:1"];
const postOf = (version: number) => ({
  letters: Array.from({ length: version }, (_, n) => ({
    id: `${n + 1}`,
    text: `note ${n + 1}`,
    wakes: false,
  })),
  paused: false,
  answerLimit: 10_000,
});

export function explore(scenario: Scenario) {
  const { fault, turnsOnly = false } = scenario;
  const scripts = [scenario.main, scenario.sub];
  const wanted = { mode: scenario.mode, stale: true, insistent: scenario.insistent ?? false };

  // Trackings are interned, so that a state is a short string and each transition is worked out once.
  const trackings = [];
  const numbers = new Map();
  const transitions = new Map();
  const intern = (tracking) => {
    const hooks = Object.entries(tracking.hooks).sort();
    const key = JSON.stringify({ ...tracking, hooks, turnsEnded: 0, misses: 0, lastTurn: 0 });
    if (!numbers.has(key)) numbers.set(key, trackings.push(tracking) - 1);
    return numbers.get(key);
  };
  const feed = (world, input) => {
    const key = `${world.tracking} ${JSON.stringify(input)}`;
    if (!transitions.has(key)) transitions.set(key, intern(advance(trackings[world.tracking], [input])));
    world.tracking = transitions.get(key);
  };

  const hooksAt = (who, at) => [scripts[who][at] ?? []].flat().map(() => ({ phase: "new" }));
  const start = {
    tracking: intern(startTracking({ hasHooks: true, turnsOnly, conversation: null, firstInput: null })),
    flag: false,
    marker: false,
    daemon: "waiting",
    version: 0,
    posted: 0,
    turn: 1,
    // `knows`: the newest note in the context that its present calls came from. `heard`: in its next request.
    agents: [0, 1].map((who) => ({ at: 0, hooks: hooksAt(who, 0), knows: 0, heard: 0, spawned: who === 0 })),
  };

  function* hookSteps(world, who, slot) {
    const { at, hooks } = world.agents[who];
    const kind = [scripts[who][at]].flat()[slot];
    const hook = `${who}.${slot}`;
    const { phase, reply, unsettled, sawFlag } = hooks[slot];
    const become = (next, state) => {
      next.agents[who].hooks[slot] = state;
    };
    const decide = (by) => {
      const tracking = trackings[world.tracking];
      return by(tracking, tracking.hooks[hook], postOf(world.posted));
    };
    const finish = (next, answer) => become(next, { phase: "exited", reply: answer });
    const step = (name, change) => [`${KEYS[who]} ${kind}[${slot}] ${name}`, change];

    if (phase === "new" && fault === "flag before the log" && sawFlag === undefined) {
      yield step("tests the flag", (next) => become(next, { phase, sawFlag: world.flag }));
    } else if (phase === "new") {
      yield step("is logged", (next) => {
        const event = { kind, agent: KEYS[who], turnId: `${world.turn}` };
        feed(next, { type: "event", hook, event, atMs: 1 });
        // A new subagent has read no file yet.
        if (kind === "subagent-start") next.agents[who].heard = world.posted;
        become(next, { phase: "logged", sawFlag });
      });
    } else if (phase === "logged") {
      yield step("tests the flag", (next) =>
        become(next, { phase: (sawFlag ?? world.flag) ? "flagged" : "free" }),
      );
    } else if (phase === "free" || phase === "flagged") {
      yield step(phase === "free" ? "skips" : "holds", (next) => {
        feed(next, { type: phase === "free" ? "skip" : "hold", hook });
        if (phase === "free") finish(next, PASS);
        else become(next, { phase: "held" });
      });
    } else if (phase === "held" && world.daemon !== "moving" && world.daemon !== "moved") {
      yield step("is answered", (next) => {
        const answer = decide(replyTo);
        feed(next, { type: "answered", hook, reply: answer });
        become(next, { phase: "answered", reply: answer });
      });
    } else if (phase === "gone") {
      yield step("tests the marker", (next) => become(next, { phase: "alone", unsettled: world.marker }));
    } else if (phase === "alone") {
      yield step("decides", (next) =>
        become(next, { phase: "decided", reply: decide(unsettled ? replyWhileUnsettled : replyTo) }),
      );
    } else if (phase === "answered" || phase === "decided") {
      yield step("prints", (next) => {
        feed(next, { type: "said", hook, reply });
        finish(next, reply);
      });
    } else if (phase === "exited") {
      yield step("is read", (next) => {
        const agent = next.agents[who];
        for (const [, note] of reply.text?.matchAll(/note (\d)/g) ?? [])
          agent.heard = Math.max(agent.heard, +note);
        const runs = kind === "call" && reply.kind === "pass";
        if (runs && world.daemon === "moving") return "a call started while files moved";
        if (runs && agent.knows < world.version) return "a call ran with no note on files that had moved";
        if (runs) next.agents[1].spawned = true;
        become(next, { phase: runs ? "running" : "done" });
        // A refused prompt starts no turn.
        if (kind === "prompt" && reply.kind === "deny") Object.assign(agent, { at: Infinity, hooks: [] });
      });
    } else if (phase === "running") yield step("ends its call", (next) => become(next, { phase: "done" }));

    if (scenario.hooksGiveUp && (phase === "held" || phase === "answered")) {
      yield step("gives up", (next) => {
        feed(next, { type: "gone", hook });
        become(next, { phase: "gone" });
      });
    }
  }

  function* agentSteps(world, who) {
    const { at, hooks, spawned } = world.agents[who];
    if (!spawned || hooks.length === 0) return;
    for (const slot of hooks.keys()) yield* hookSteps(world, who, slot);
    if (hooks.every(({ phase }) => phase === "done")) {
      yield [
        `${KEYS[who]} goes on`,
        ({ agents }) => {
          Object.assign(agents[who], { at: at + 1, hooks: hooksAt(who, at + 1), knows: agents[who].heard });
        },
      ];
    }
    // An Esc between a hook's first two lines leaves no more behind than one just before or after them.
    if (who !== 0 || !scenario.escape || world.turn > 1 || at === 0) return;
    for (const recordSeen of [true, false]) {
      yield [
        `Esc, and the record is ${recordSeen ? "seen" : "missed"}`,
        (next) => {
          if (recordSeen) feed(next, { type: "idle", agent: "main", sinceMs: 2 });
          next.turn++;
          Object.assign(next.agents[0], { at: 0, hooks: hooksAt(0, 0), heard: world.agents[0].knows });
        },
      ];
    }
  }

  function* daemonSteps(world) {
    const tracking = trackings[world.tracking];
    const isBoundary = () => mayMove(tracking, wanted, Object.keys(tracking.hooks));
    const step = (name, change) => [`daemon ${name}`, (next) => void Object.assign(next, change)];
    const moveFiles = [
      "daemon starts to move files",
      (next) => {
        const running = world.agents.some(({ hooks }) => hooks.some(({ phase }) => phase === "running"));
        Object.assign(next, { daemon: "moving", marker: true, version: world.version + 1 });
        return running ? "files moved under a call" : undefined;
      },
    ];
    switch (world.daemon) {
      case "waiting":
        if (world.version < scenario.moves) yield step("raises the flag", { daemon: "wanting", flag: true });
        if (world.flag && !needsFlag(tracking, { wanted: false, moving: false, paused: false })) {
          yield step("lowers the flag", { flag: false });
        }
        break;
      case "wanting":
        if (isBoundary()) yield step("takes the lock", { daemon: "locked" });
        break;
      case "locked":
        yield step("sets the marker", { daemon: "looking", marker: fault !== "marker after the look" });
        break;
      case "looking":
        if (fault === "marker after the look" && isBoundary()) yield step("looks", { daemon: "looked" });
        else if (isBoundary() || fault === "no last look") yield moveFiles;
        yield step("declines", { daemon: "wanting", marker: false });
        break;
      case "looked":
        yield moveFiles;
        break;
      case "moving":
        yield step("has moved the files", { daemon: "moved" });
        break;
      case "moved":
        yield [
          "daemon posts the note",
          (next) => {
            feed(next, {
              type: "letters",
              notes: postOf(world.version).letters.map(({ id }) => id),
              messages: [],
            });
            if (fault === "no note for subagents")
              feed(next, { type: "received", agent: KEYS[1], letters: ["1"] });
            Object.assign(next, { daemon: "posted", posted: world.version });
          },
        ];
        break;
      case "posted":
        yield step("clears the marker", { daemon: "waiting", marker: false });
    }
  }

  const first = JSON.stringify(start);
  const cameFrom = new Map([[first, null]]);
  const traceTo = (state) =>
    cameFrom.get(state) ? [...traceTo(cameFrom.get(state)[0]), cameFrom.get(state)[1]] : [];
  const seen = { moves: 0, denials: 0, contexts: 0 };
  for (const state of cameFrom.keys()) {
    const world = JSON.parse(state);
    const replies = world.agents.flatMap(({ hooks }) => hooks.map(({ reply }) => reply?.kind));
    seen.moves += Number(world.daemon === "moving");
    seen.denials += Number(replies.includes("deny"));
    seen.contexts += Number(replies.includes("tell"));
    for (const [name, change] of [...agentSteps(world, 0), ...agentSteps(world, 1), ...daemonSteps(world)]) {
      const next = { ...world, agents: world.agents.map((agent) => ({ ...agent, hooks: [...agent.hooks] })) };
      const violation = change(next);
      if (violation) return { states: cameFrom.size, seen, violation, trace: [...traceTo(state), name] };
      const key = JSON.stringify(next);
      if (!cameFrom.has(key)) cameFrom.set(key, [state, name]);
    }
  }
  return { states: cameFrom.size, seen, violation: null, trace: [] };
}
