import type { ThreadSummary, Wait } from "../model/summary.ts";
import { counted, shortId } from "../model/text.ts";
import { isOpen } from "../model/thread.ts";
import { age, cascadeBadge, commitsBehind, pullRequest, spelled, stateBadge, tildePath } from "./badges.ts";
import { lineage } from "./forest.ts";
import { bold, fit, joined, type Line, span } from "./line.ts";

export interface DetailOptions {
  now: number;
  home?: string | undefined;
  trunk?: string | null | undefined;
  /** With the repo's other threads, `follows` names the whole chain. */
  threads?: readonly ThreadSummary[];
}

export const LABEL_COLUMNS = 12;

export function labelled(label: string, value: Line): Line {
  return [...fit([span(label, "dim")], LABEL_COLUMNS), ...(value.length > 0 ? value : [span("—", "faint")])];
}

export function titleLine(thread: ThreadSummary): Line {
  return [span(`${thread.repo}/`, "dim"), bold(thread.name, "accent")];
}

/** The facts that the overlay lists beside the cursor. */
export function factLines(thread: ThreadSummary, options: DetailOptions): Line[] {
  const active = thread.lifecycle === "Active";
  const since = active ? [span(age(thread.agentSince, options.now), "dim")] : [];
  return [
    labelled("bookmark", joined([[span(thread.bookmark)], checkpointNote(thread)])),
    labelled("cascade", isOpen(thread) ? spelled(cascadeBadge(thread)) : []),
    labelled(active ? "agent" : "lifecycle", joined([spelled(stateBadge(thread)), since])),
    labelled("pr", pullRequest(thread)),
    labelled("follows", followsLine(thread, options)),
    labelled("workspace", [span(tildePath(thread.workspace, options.home))]),
  ];
}

/** The header of `kk status`. */
export function statusLines(thread: ThreadSummary, options: DetailOptions): Line[] {
  const head = [
    thread.head ? [span(shortId(thread.head), "info")] : [],
    thread.description ? [span(thread.description)] : [],
  ];
  return [
    joined([titleLine(thread), [span(thread.harness, "dim")]]),
    labelled("head", joined(head)),
    labelled("checkpoint", [span(thread.checkpoint, thread.checkpoint === "diverged" ? "bad" : "plain")]),
    ...factLines(thread, options),
    ...(thread.pr ? [labelled("pr url", [span(thread.pr.url)])] : []),
    ...waitsOf(thread).flatMap((wait) => [
      labelled("waiting", [span(wait.text, wait.needsPerson ? "warn" : "plain")]),
      ...(wait.hint ? [labelled("", [span(wait.hint, "dim")])] : []),
    ]),
  ];
}

export function waitsOf(thread: ThreadSummary): Wait[] {
  const text = "remote update pending";
  const unsaid = thread.remoteUpdatePending && !thread.waits.some((wait) => wait.text.includes(text));
  return unsaid ? [{ text, hint: "kk approve", needsPerson: true }, ...thread.waits] : thread.waits;
}

function checkpointNote(thread: ThreadSummary): Line {
  if (!isOpen(thread) || thread.checkpoint === "current") return [];
  return [thread.checkpoint === "behind" ? span("↑ behind head", "dim") : span("diverged", "bad")];
}

function followsLine(thread: ThreadSummary, { threads = [], trunk }: DetailOptions): Line {
  if (thread.follows === null) {
    const behind = `↓ ${counted(thread.behindTrunk, "commit")} behind ${trunk ?? "the trunk"}`;
    return commitsBehind(thread) > 0 ? [span("—  ", "faint"), span(behind, "warn")] : [];
  }
  const chain = lineage(thread, threads);
  const names = chain.flatMap((each) => (each.follows === null ? [] : [[span(each.follows)]]));
  const reachesTrunk = trunk && chain.at(-1)?.follows === null;
  return joined([...names, reachesTrunk ? [span(trunk, "dim")] : []], span(" → ", "faint"));
}
