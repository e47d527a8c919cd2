import { setTimeout as sleep } from "node:timers/promises";
import { watchRecord } from "../../adapters/transcripts/watch.ts";
import { singleFlight } from "../../model/single-flight.ts";
import { isOpen } from "../../model/thread.ts";
import type { ThreadContext } from "../controller-contract.ts";
import type { TranscriptPart } from "./contract.ts";
import { ingest } from "./ingest.ts";
import { timeline } from "./timeline.ts";

// A harness writes several lines for each thing that happens.
const GATHER_MS = 50;

/** Tails the record of the thread's agent. It takes no step, so no hook ever waits for it. */
export function transcriptPart({ world, repo, threadId, db }: ThreadContext): TranscriptPart {
  const changesAt = timeline(world, repo);
  const report = (error: unknown) => world.log(`could not read the transcript of ${threadId}`, error);
  let watched: { path: string; stop(): void } | undefined;

  const readSoon = singleFlight(async () => {
    await sleep(GATHER_MS);
    try {
      const thread = await db.findThread(threadId);
      if (thread) await ingest(world, thread, changesAt);
    } catch (error) {
      report(error);
    }
  });

  function follow(path: string): void {
    watched?.stop();
    watched = { path, stop: watchRecord(path, readSoon, report) };
  }

  world.on(
    "transcript.located",
    async ({ path }) => {
      if (path !== watched?.path) {
        follow(path);
        await db.locateTranscript(threadId, path);
      }
      void readSoon();
    },
    threadId,
  );

  return {
    steps: {},
    async start() {
      const [thread, sources] = await Promise.all([db.findThread(threadId), db.transcriptSources(threadId)]);
      const latest = sources.at(-1);
      if (!thread || !isOpen(thread) || !latest || watched) return;
      follow(latest.path);
      void readSoon();
    },
  };
}
