// The words of the plans for close and destroy.
import type { Commit, Revision } from "../repo-view.ts";
import type { PullRequestSummary } from "../summary.ts";
import { counted, shortId } from "../text.ts";
import type { Thread } from "../thread.ts";
import type { KeptEntry } from "./survey.ts";

const MAX_LISTED = 50;

export function sizeText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function listed(items: string[], limit = MAX_LISTED): string[] {
  const rest = items.length > limit ? [`and ${items.length - limit} more`] : [];
  return [...items.slice(0, limit), ...rest].map((item) => `  ${item}`);
}

export const commitLine = ({ change, commit, subject }: Revision & { subject: string }) =>
  `${shortId(change)} ${shortId(commit)} ${subject || "(no description)"}`;

export interface DirectoryFate {
  directory: "sort" | "move" | "leave";
  /** Why it cannot be sorted out. */
  why: string;
  recovery: string;
  kept: KeptEntry[];
  deleted: string[];
  unreadable: string[];
}

export function directoryLines({ workspace, session }: Thread, fate: DirectoryFate): string[] {
  const ends = `Ends the tmux session ${session.name}, and everything in it.`;
  if (fate.directory === "leave") return [ends, `Leaves ${workspace} alone: ${fate.why}.`];
  if (fate.directory === "move")
    return [ends, `Moves all of ${workspace} to ${fate.recovery}-workspace: ${fate.why}.`];
  const kept = [...fate.kept]
    .sort((a, b) => b.bytes - a.bytes)
    .map(({ path, isDirectory, bytes, files }) =>
      isDirectory
        ? `${path}/  ${sizeText(bytes)} in ${counted(files, "file")}`
        : `${path}  ${sizeText(bytes)}`,
    );
  const section = (heading: string, items: string[]) => (items.length > 0 ? [heading, ...listed(items)] : []);
  return [
    ends,
    `Removes ${workspace}, and forgets its jj workspace.`,
    ...section(`Moves what jj does not track to ${fate.recovery}:`, kept),
    ...section("Deletes what can be rebuilt or copied again:", fate.deleted),
    ...section("Cannot read these, so keeps them and whatever is around them:", fate.unreadable),
  ];
}

export function keptRevisionLines(commits: Commit[], where: string): string[] {
  const work = commits.filter(({ blank }) => !blank);
  if (work.length === 0) return ["It has no revisions of its own."];
  return [`Keeps ${counted(work.length, "revision")}${where}:`, ...listed(work.map(commitLine), 10)];
}

export function surroundingLines(
  followers: Thread[],
  pr: Pick<PullRequestSummary, "number" | "state"> | null,
): string[] {
  const names = followers.map(({ name }) => name).join(", ");
  const state = pr?.state === "merged" || pr?.state === "closed" ? `is ${pr.state}` : "stays open";
  return [
    ...(names
      ? [
          `${names} ${followers.length === 1 ? "follows it, and stays" : "follow it, and stay"} on its commits.`,
        ]
      : []),
    pr ? `PR #${pr.number} ${state}.` : "No PR is open.",
  ];
}
