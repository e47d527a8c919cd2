import { statSync } from "node:fs";
import { crashPoint } from "../../adapters/crash-point.ts";
import type { Thread } from "../../model/thread.ts";
import type { Source } from "../../model/transcript/entry.ts";
import type { World } from "../world.ts";
import type { Timeline } from "./timeline.ts";

/** Takes in all that the harness has written. Any number of actors may do so at once: the store lets one win. */
export async function ingest(world: World, thread: Thread, changesAt: Timeline): Promise<void> {
  const db = world.repoDb(thread.repoId);
  for (const first of await db.transcriptSources(thread.id)) {
    // The jobs pool is not started for a file that holds nothing new.
    let source: Source | null = isRead(first) ? null : first;
    while (source) {
      const chunk = await world.jobs.readTranscriptChunk(thread.harness, source);
      if (!chunk) break;
      const times = chunk.messages.map(({ at }) => at);
      // What was said matters more than its change, which may stay unknown.
      const changes = await changesAt(thread, times).catch((error) => {
        world.log(`could not tie the transcript of ${thread.id} to changes`, error);
        return [];
      });
      crashPoint("transcript:append:before");
      const stored: Source | null = await db.appendTranscript(thread.id, source, chunk, changes);
      crashPoint("transcript:append:after");
      source = chunk.more || stored?.offset !== chunk.next.offset ? stored : null;
    }
  }
}

function isRead({ path, offset, inode, modifiedMs }: Source): boolean {
  const file = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!file) return inode === "";
  return String(file.ino) === inode && Number(file.size) === offset && Number(file.mtimeMs) === modifiedMs;
}
