import type { ThreadSummary } from "../lib/model/summary.ts";
import type { TranscriptEntry } from "../lib/model/transcript/entry.ts";
import type { Link } from "./link.ts";
import type { Program } from "./program.ts";
import type { Tasks } from "./tasks.ts";

const TAIL_ENTRIES = 200;
const PAGE_ENTRIES = 5000;
const MAX_ENTRY_LENGTH = 100_000;

interface Feed {
  ticket: string;
  queue: Promise<void>;
  due: boolean;
}

function shortened(entry: TranscriptEntry): TranscriptEntry {
  if (entry.text.length <= MAX_ENTRY_LENGTH) return entry;
  return {
    ...entry,
    text: `${entry.text.slice(0, MAX_ENTRY_LENGTH)}\n… \`kk thread transcript\` prints the rest`,
  };
}

/** Fetches the transcripts that the overlay may show: its own thread's, and those approved since it opened. */
export class Transcripts {
  private readonly feeds = new Map<string, Feed>();

  constructor(
    private readonly program: Program,
    private readonly link: Link,
    private readonly tasks: Tasks,
  ) {}

  /** Approvals end with the daemon that gave them. */
  async reconnect(): Promise<void> {
    this.feeds.clear();
    const { currentId } = this.program.state.setting;
    this.program.change((state) => ({
      ...state,
      transcripts: Object.fromEntries(Object.entries(state.transcripts).filter(([id]) => id === currentId)),
      reader: state.reader?.threadId === currentId ? state.reader : null,
    }));
    if (!currentId) return;
    const { ticket } = await this.link.client.call("transcript.open", { thread: currentId });
    await this.follow(currentId, ticket);
  }

  /** False if it was not approved. */
  async open(thread: ThreadSummary): Promise<boolean> {
    if (this.feeds.has(thread.id)) return true;
    const task = { title: `Transcript of ${thread.name}`, verb: "Read" };
    const opened = await this.tasks.perform(task, (client) =>
      client.call("transcript.open", { thread: thread.id }),
    );
    if (opened) await this.follow(thread.id, opened.ticket);
    return opened !== undefined;
  }

  private follow(threadId: string, ticket: string): Promise<void> | undefined {
    this.feeds.set(threadId, { ticket, queue: Promise.resolve(), due: false });
    return this.fetchNew(threadId);
  }

  fetchNew(threadId: string): Promise<void> | undefined {
    const feed = this.feeds.get(threadId);
    if (!feed || feed.due) return feed?.queue;
    feed.due = true;
    feed.queue = feed.queue.then(async () => {
      feed.due = false;
      const after = this.program.state.transcripts[threadId]?.at(-1)?.id;
      // A lost connection is made good by the next one.
      await this.fetch(threadId, feed, after ? { after } : { most: TAIL_ENTRIES }).catch(() => {});
    });
    return feed.queue;
  }

  /** All that came before the tail, for as long as the reader is open. */
  async fetchOlder(threadId: string): Promise<void> {
    const feed = this.feeds.get(threadId);
    await feed?.queue;
    while (feed && this.program.state.reader?.threadId === threadId) {
      const before = this.program.state.transcripts[threadId]?.[0]?.id ?? 1;
      if (before === 1 || (await this.fetch(threadId, feed, { before, most: PAGE_ENTRIES })) === 0) return;
    }
  }

  private async fetch(
    threadId: string,
    { ticket }: Feed,
    page: { after?: number; before?: number; most?: number },
  ) {
    const entries = await this.link.client.call("transcript.page", { ticket, ...page });
    this.program.send({ type: "entries", threadId, entries: entries.map(shortened) });
    return entries.length;
  }
}
