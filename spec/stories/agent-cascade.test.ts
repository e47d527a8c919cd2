import { describe, expect, test } from "vitest";
import { agentStack, CONFLICT_OPENING, eventually, heldReply } from "../support/agent-stack.ts";
import { gate, sh } from "../support/agents.ts";

const NOTE = /kiki[^\n]*parent[\s\S]*shared\.txt/;
const count = (text, pattern) => text.split(pattern).length - 1;

describe("under a live Claude Code", () => {
  test("a child in a tool call, with edits of its own, follows its parent at no extra request", async () => {
    const { box, start, parentWrites, reaches, model } = await agentStack();
    const call = gate(box);
    const { child, script } = await start(
      sh(`echo mine > own.txt; ${call.command}; echo "saw $(cat shared.txt)"`),
      sh('echo "then $(cat shared.txt)"'),
    );
    await eventually(call.isEntered);
    await parentWrites("shared.txt", "new\n");
    await reaches({ cascade: "pending", agent: "working" });
    expect(child.read("shared.txt")).toBe("old\n");
    call.open();

    await reaches({ cascade: "in sync", agent: "finished" });
    const [first, second, third] = script.requests;
    expect(first.text).toContain('It follows the thread "parent"');
    expect(second.latest).toContain("saw old");
    expect(second.latest).toMatch(NOTE);
    expect(third.latest).toContain("then new");
    expect(third.latest).not.toMatch(NOTE);
    expect(model.requests).toHaveLength(3);
    expect([child.read("shared.txt"), child.read("own.txt")]).toEqual(["new\n", "mine\n"]);
    expect(await child.jj("log", "--no-graph", "-r", "divergent()")).toBe("");
  });

  test("a batch that is under way is never barred, and files wait for its last call", async () => {
    const { box, start, parentWrites, reaches } = await agentStack({
      config: '[cascade]\nboundary = "before-batch"',
    });
    const call = gate(box);
    const { script } = await start(
      sh(call.command, 'echo "sibling $(cat shared.txt)"'),
      sh("touch one", "touch two"),
      sh('echo "then $(cat shared.txt) $(ls one two 2>/dev/null | wc -l)"'),
    );
    await eventually(call.isEntered);
    await parentWrites("shared.txt", "new\n");
    call.open();

    await reaches({ cascade: "in sync", agent: "finished" });
    const [, second, third, fourth] = script.requests;
    expect(second.latest).toContain("sibling old");
    expect(second.latest).not.toMatch(NOTE);
    // With before-batch, both calls of the next batch are denied with the note.
    expect(count(third.latest, "shared.txt")).toBe(2);
    expect(fourth.latest).toMatch(/then new +0/);
  });

  test("the barrier is acknowledged only by a later request", async () => {
    const { repo, start, parentWrites, reaches, summary } = await agentStack();
    const [thinking, reading] = [heldReply(sh("touch too-early")), heldReply("Done.")];
    const { child, script } = await start(thinking.step, reading.step);
    await eventually(() => thinking.isAsked);
    await parentWrites("shared.txt", "new\n");
    expect(await repo.kk("sync", "child")).toMatch(NOTE);
    expect(child.read("shared.txt")).toBe("new\n");
    thinking.release();

    await eventually(() => reading.isAsked);
    expect(script.requests[1].latest).toMatch(NOTE);
    expect(child.exists("too-early")).toBe(false);
    expect((await summary()).cascade).toBe("pending");
    reading.release();
    await reaches({ cascade: "in sync", agent: "finished" });
  });

  test("a call that would run jj in a stale workspace is barred, and works when made again", async () => {
    const { start, parentWrites, reaches } = await agentStack();
    const thinking = heldReply(sh("jj status"));
    const { script } = await start(thinking.step, sh("jj status"));
    await eventually(() => thinking.isAsked);
    await parentWrites("shared.txt", "new\n");
    thinking.release();
    await reaches({ cascade: "in sync", agent: "finished" });
    expect(script.requests[1].latest).toMatch(NOTE);
    expect(script.requests[2].latest).toContain("Parent commit");
  });

  test("files wait for a subagent's call, and each agent gets the note", async () => {
    const { box, model, start, parentWrites, reaches } = await agentStack();
    const [subCall, mainCall] = [gate(box, "sub"), gate(box, "main")];
    const sub = model.script(
      ({ text }) => text.includes("SUB-TASK") && !text.includes("THE-TASK"),
      sh(`${subCall.command}; echo "saw $(cat shared.txt)"`),
    );
    const thinking = heldReply(sh("touch too-early"));
    const spawn = {
      tool: "Agent",
      input: { description: "Help", prompt: "SUB-TASK", subagent_type: "general-purpose" },
    };
    const { child, script } = await start({ calls: [spawn] }, sh(mainCall.command), thinking.step);
    await eventually(() => subCall.isEntered() && mainCall.isEntered());
    await parentWrites("shared.txt", "new\n");
    mainCall.open();
    await eventually(() => thinking.isAsked);
    expect(child.read("shared.txt")).toBe("old\n");

    subCall.open();
    await eventually(() => sub.requests.length === 2);
    expect(sub.requests[1].latest).toContain("saw old");
    expect(sub.requests[1].latest).toMatch(NOTE);
    thinking.release();
    await reaches({ cascade: "in sync", agent: "finished" });
    expect(script.requests[3].latest).toMatch(NOTE);
    expect(child.exists("too-early")).toBe(false);
  });

  test("an agent's own kk sync is queued, and a background command holds nothing up", async () => {
    const { box, start, parentWrites, reaches } = await agentStack();
    const [server, call] = [gate(box, "server"), gate(box)];
    const background = { tool: "Bash", input: { command: server.command, run_in_background: true } };
    const { script } = await start({ calls: [background] }, sh(`${call.command}; kk sync`));
    await eventually(() => server.isEntered() && call.isEntered());
    await parentWrites("shared.txt", "new\n");
    call.open();
    await reaches({ cascade: "in sync", agent: "finished" });
    expect(script.requests[2].latest).toContain("queued");
    expect(script.requests[2].latest).toMatch(NOTE);
    expect(script.requests[2].latest).toMatch(/background/i);
  });

  test("with on_conflict = pause, tools are held for a person, and the agent is then resumed", async () => {
    const { box, repo, start, parentWrites, reaches } = await agentStack({
      config: '[cascade]\non_conflict = "pause"',
    });
    const call = gate(box);
    const { child, script } = await start(
      sh(`echo mine > shared.txt; ${call.command}`),
      sh("touch held"),
      sh("touch held"),
    );
    await eventually(call.isEntered);
    await parentWrites("shared.txt", "theirs\n");
    call.open();
    await eventually(() => script.requests.length === 4);
    await reaches({ cascade: "conflicted", agent: "blocked" });
    expect(script.requests[1].latest).toContain(CONFLICT_OPENING);
    expect(child.exists("held")).toBe(false);
    expect((await repo.kkTry("wait", "child")).code).toBe(3);

    script.add(sh("touch resumed"));
    child.write("shared.txt", "both\n");
    await child.jj("status");
    await eventually(() => child.exists("resumed"));
    await reaches({ cascade: "in sync", agent: "finished" });
    expect(script.requests[4].latest).toMatch(/resolved[\s\S]*shared\.txt|shared\.txt[\s\S]*resolved/i);
  });
});

describe.each(["claude-code", "codex"])("between the turns of %s", (harness) => {
  test("an idle agent's files move at once, and the note waits for its next prompt", async () => {
    const { start, parentWrites, reaches, types } = await agentStack({ harness });
    const { child, script } = await start(sh("echo mine > own.txt"));
    await reaches({ agent: "finished" });
    await parentWrites("shared.txt", "new\n");
    await eventually(() => child.read("shared.txt") === "new\n");
    await reaches({ cascade: "in sync", agent: "finished" });
    expect(script.requests).toHaveLength(2);

    script.add(sh("touch next"));
    await types("GO-ON");
    await eventually(() => child.exists("next"));
    expect(script.requests[2].latest).toContain("GO-ON");
    expect(script.requests[2].latest).toMatch(NOTE);
    expect(child.read("own.txt")).toBe("mine\n");
  });

  test("the end of a turn passes the agent's edits to its own children", async () => {
    const { repo, start, reaches } = await agentStack({ harness });
    const thinking = heldReply(sh("echo mine > own.txt"));
    await start(thinking.step);
    const grandchild = await repo.newThread("grandchild", "--follows", "child");
    thinking.release();
    await reaches({ agent: "finished" });
    await eventually(async () => (await grandchild.kkJson("status")).cascade === "pending");
    await grandchild.kk("sync");
    expect(grandchild.read("own.txt")).toBe("mine\n");
  });

  test("an idle agent is woken for a conflict, and resolves it", async () => {
    const { start, parentWrites, reaches } = await agentStack({ harness });
    const { child, script } = await start(
      sh("echo mine > shared.txt"),
      "Done.",
      sh("cat shared.txt; echo both > shared.txt"),
    );
    await reaches({ agent: "finished" });
    await parentWrites("shared.txt", "theirs\n");
    await eventually(() => script.requests.length === 4);
    await reaches({ cascade: "in sync", agent: "finished" });
    expect(script.requests[2].latest).toContain(CONFLICT_OPENING);
    expect(script.requests[3].latest).toMatch(/<<<<<<<[\s\S]*theirs[\s\S]*>>>>>>>/);
    expect(child.read("shared.txt")).toBe("both\n");
    expect(script.requests).toHaveLength(4);
  });

  test("a conflict at the end of a turn makes the agent go on; if it gives up, it is resumed later", async () => {
    const { start, parentWrites, reaches } = await agentStack({ harness });
    const ending = heldReply("Done.");
    const { child, script } = await start(
      sh("echo mine > shared.txt"),
      ending.step,
      "I cannot resolve this.",
    );
    await eventually(() => ending.isAsked);
    await parentWrites("shared.txt", "theirs\n");
    ending.release();
    await reaches({ cascade: "conflicted", agent: "blocked" });
    expect(script.requests[2].latest).toContain(CONFLICT_OPENING);

    child.write("shared.txt", "both\n");
    await child.jj("status");
    await eventually(() => script.requests.length === 4);
    expect(script.requests[3].latest).toMatch(/resolved/i);
    await reaches({ cascade: "in sync", agent: "finished" });
  });
});

test("Codex's files stay still for a whole turn, and move at its end with no extra request", async () => {
  const { box, start, parentWrites, reaches } = await agentStack({ harness: "codex" });
  const call = gate(box);
  const { child, script } = await start(
    sh(`echo mine > own.txt; ${call.command}`),
    sh('echo "saw $(cat shared.txt)"'),
  );
  await eventually(call.isEntered);
  await parentWrites("shared.txt", "new\n");
  call.open();
  await reaches({ cascade: "in sync", agent: "finished" });
  expect(script.requests[0].text).toContain('It follows the thread "parent"');
  expect(script.requests[2].latest).toContain("saw old");
  expect(script.requests).toHaveLength(3);
  expect([child.read("shared.txt"), child.read("own.txt")]).toEqual(["new\n", "mine\n"]);
});
