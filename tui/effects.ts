import type { SessionAddress } from "../cli/enter.ts";
import type { ThreadSummary } from "../lib/model/summary.ts";
import { span } from "../lib/view/line.ts";
import { EMPTY_FIELD, fieldText } from "./field.ts";
import type { ViewHost } from "./full-view.ts";
import { openReader, showPreview } from "./keymap.ts";
import type { Link } from "./link.ts";
import type { Program } from "./program.ts";
import { cursorRepo } from "./rows.ts";
import type { Draft, Effect } from "./state.ts";
import type { Tasks } from "./tasks.ts";
import { withRemark, withToast } from "./toasts.ts";
import type { Transcripts } from "./transcripts.ts";

interface Overlay {
  program: Program;
  link: Link;
  tasks: Tasks;
  transcripts: Transcripts;
  leaveFor(address: SessionAddress): void;
}

/** What the overlay's keys do beyond its own state. */
export function effectRunner({ program, link, tasks, transcripts, leaveFor }: Overlay) {
  const remark = (text: string) => program.change((state) => withRemark(state, text));
  // Inside tmux this terminal is only a pane or a popup, and the daemon asks tmux for the client's size.
  const terminal = () => (process.env.TMUX ? {} : { terminal: program.state.size });

  function report(text: string, { warnings }: { warnings: string[] }): void {
    const lines = warnings.map((warning) => [span(warning, "warn")]);
    program.change((state) => withToast(state, "remark", [span("✓ ", "good"), span(text)], ...lines));
  }

  /** Puts the cursor on a thread whose summary may not have arrived yet. */
  function select(thread: ThreadSummary): void {
    program.change((state) => {
      const isKnown = state.threads.some(({ id }) => id === thread.id);
      const threads = isKnown ? state.threads : [...state.threads, thread];
      return { ...state, threads, filter: EMPTY_FIELD, cursorId: thread.id };
    });
  }

  async function switchTo(threadId: string): Promise<void> {
    const result = await tasks.perform({ title: "Switch" }, (client, options) =>
      client.call("thread.switch", { thread: threadId, ...terminal() }, options),
    );
    if (result) leaveFor(result.address);
  }

  async function create(draft: Draft): Promise<void> {
    const { repoId: repo, follows, harness, sidebar } = draft;
    const name = fieldText(draft.name).trim() || undefined;
    const prompt = fieldText(draft.prompt).trim() ? fieldText(draft.prompt) : undefined;
    const result = await tasks.perform(
      { title: "New thread", verb: "Create", back: draft },
      (client, options) =>
        client.call(
          "thread.create",
          { repo, name, prompt, follows, harness, sidebar, ...terminal() },
          options,
        ),
    );
    if (!result) return;
    select(result.thread);
    report(`created ${result.thread.name}`, result);
  }

  async function publish({ id: thread, name }: ThreadSummary): Promise<void> {
    const result = await tasks.perform({ title: `Publish ${name}`, verb: "Publish" }, (client, options) =>
      client.call("thread.publish", { thread }, options),
    );
    if (!result) return;
    if (result.outcome === "taken in") return remark("their commits are taken in; press p again to push");
    const lines = result.threads.map((each) => [
      span(`  ${each.name}`),
      span(each.pr ? ` #${each.pr.number}` : "", "dim"),
    ]);
    program.change((state) =>
      withToast(state, "remark", [span("✓ ", "good"), span(result.outcome)], ...lines),
    );
  }

  function viewHost(): ViewHost | undefined {
    const repo = cursorRepo(program.state);
    return (
      repo && {
        repo,
        get client() {
          return link.client;
        },
        perform: (title, call) => tasks.perform({ title }, call),
        review: async (plan) => void (await tasks.review(plan, { title: plan.title })),
        threads: () => program.state.threads,
        redraw: () => program.change(),
        toast: remark,
        fail: (error) => tasks.fail(error, { title: "That failed" }),
        switchTo: (threadId) => void switchTo(threadId),
        suspend: (run) => program.suspend(run),
      }
    );
  }

  return async function run(effect: Effect): Promise<void> {
    switch (effect.type) {
      case "quit":
        return program.end();
      case "switch":
        return switchTo(effect.thread.id);
      case "create":
        return create(effect.draft);
      case "publish":
        return publish(effect.thread);
      case "answer":
        return tasks.answer(effect.answer);
      case "review": {
        const done = await tasks.review(effect.plan, { title: effect.plan.title });
        return done === undefined ? undefined : report("done", { warnings: [] });
      }
      case "read": {
        const { id } = effect.thread;
        if (!(await transcripts.open(effect.thread))) return;
        program.change((state) => (effect.full ? openReader(state, id) : showPreview(state, "transcript")));
        return transcripts.fetchOlder(id);
      }
      case "send": {
        const { thread, text } = effect.letter;
        const sent = await tasks.perform(
          { title: `Send to ${thread.name}`, back: effect.letter },
          (client, options) =>
            client.call("agent.send", { thread: thread.id, text: fieldText(text) }, options),
        );
        return sent === undefined ? undefined : report(`sent to ${thread.name}`, { warnings: [] });
      }
      case "interrupt": {
        const { id, name } = effect.thread;
        const done = await tasks.perform(
          { title: `Interrupt ${name}`, verb: "Interrupt" },
          (client, options) => client.call("agent.interrupt", { thread: id }, options),
        );
        return done === undefined ? undefined : report(`interrupted ${name}`, { warnings: [] });
      }
      case "close": {
        const { id, name } = effect.thread;
        const closed = await tasks.perform({ title: `Close ${name}`, verb: "Close" }, (client, options) =>
          client.call("thread.close", { thread: id }, options),
        );
        return closed && report(`closed ${name}`, closed);
      }
      case "reopen": {
        const { id, name } = effect.thread;
        const reopened = await tasks.perform({ title: `Reopen ${name}`, verb: "Reopen" }, (client, options) =>
          client.call("thread.reopen", { thread: id }, options),
        );
        return reopened && report(`reopened ${name}`, reopened);
      }
      case "deliveries": {
        const [{ openDeliveries }] = await Promise.all([import("./deliveries/index.ts"), link.ready()]);
        const host = viewHost();
        if (!host) return;
        const view = openDeliveries(host);
        return program.change((state) => ({ ...state, view }));
      }
    }
  };
}
