import { plainText } from "../text.ts";
import { SENT_BY_USER } from "../transcript/voice.ts";

export const WAKE_TEXT = "kiki has a message for this thread.";

export const MOVED_MEANWHILE_TEXT =
  "kiki: files in this workspace were updated since you last ran. Read a file again before you rely on it.";

export const PAUSED_TEXT =
  "kiki: a person will resolve the conflicts in this workspace, and your tools are held until then. End your turn now: kiki will resume you.";

export const UNSETTLED_TEXT =
  "kiki: an update of this workspace's files has not finished, so this did not run. Stop, and ask the user to run `kk daemon start`.";

export const RETRY_TEXT = "kiki: this call could not be checked, so it did not run. Make it again.";

export const fromUser = (text: string) => `${SENT_BY_USER}\n${text}`;

const quoted = (name: string) => JSON.stringify(plainText(name));

export function briefing(thread: string, parent: string | null): string {
  const follows = parent
    ? `It follows the thread ${quoted(parent)}: as that work changes, kiki brings the changes here and merges them with your edits.`
    : "It follows no other thread at present.";
  return `[kiki] You are working in the thread ${quoted(thread)}. ${follows}

This folder is a jj (Jujutsu) workspace, and git commands do not work in it. jj records your edits by itself, so there is nothing to stage.
- git status, git diff, git log: \`jj status\`, \`jj diff\`, \`jj log\`
- git commit -m: \`jj commit -m "message"\`, or \`jj describe -m "message"\` to name the work and go on with it
- git checkout -- file: \`jj restore file\`
- Do not push or open pull requests: the user does that with \`kk publish\`.

kiki changes files only between your tool calls, and then gives you a note that lists them. Read those files again before you edit them. A call that is refused with such a note did not run: make it again if it is still right. If a note reports conflicts, edit the markers out of the files that it names. Messages that the user sends with \`kk send\` reach you in the same way as notes.

Other agents work in this repository too. Never run \`jj undo\`, \`jj op restore\` or \`jj workspace update-stale\`, and do not squash or move your work into commits that you did not make: a plain \`jj squash\` can do that. If jj says that the working copy is stale, go on with your next step, and kiki will update it.`;
}

/** A message as a plan shows it. */
export const quotedLines = (message: string) => message.split("\n").map((line) => `> ${plainText(line)}`);
