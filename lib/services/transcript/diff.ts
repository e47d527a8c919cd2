import type { transcriptMethods } from "../../../wire/methods/transcript.ts";
import { diffText } from "../../adapters/jj/log.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { commitsOfThread } from "../../model/own-commits.ts";
import { takesCascades } from "../../model/thread.ts";
import type { Call } from "../handler.ts";

const MAX_DIFF_LENGTH = 16 << 20;

export async function threadDiff({
  world,
  repo,
  thread,
  args,
}: Call<(typeof transcriptMethods)["thread.diff"]>) {
  if (args.record && takesCascades(thread)) await world.controller(thread).recordEdits();
  const [view, threads] = await Promise.all([world.watcher.view(repo.id), world.repoDb(repo.id).threads()]);
  const own = commitsOfThread(view, thread, threads);
  const diff = await diffText(repoJj(world, repo, "read"), view.operation, own, "patch");
  return { diff: diff.slice(0, MAX_DIFF_LENGTH), cut: diff.length > MAX_DIFF_LENGTH };
}
