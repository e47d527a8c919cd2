import { KikiError } from "../../model/errors.ts";
import { type Commit, commitsOfChange, headOf, type RepoView } from "../../model/repo-view.ts";
import { shellQuote } from "../../model/text.ts";
import { isOpen, type Thread } from "../../model/thread.ts";

/** A closed thread's head is its checkpoint, as jj has rewritten it since. */
export function findHead(view: RepoView, thread: Thread): Commit | undefined {
  if (isOpen(thread)) return headOf(view, thread.workspaceName);
  const [checkpoint, twin] = commitsOfChange(view, thread.checkpoint?.change ?? "");
  return twin ? undefined : (checkpoint ?? view.commits[view.bookmarks.get(thread.bookmark)?.[0] ?? ""]);
}

export function headOfThread(view: RepoView, thread: Thread): Commit {
  const head = findHead(view, thread);
  if (head) return head;
  const hint = `run \`kk ${isOpen(thread) ? "repair" : "reopen"} ${shellQuote(thread.name)}\``;
  throw new KikiError("needs-person", `jj no longer has the head of ${thread.name}`, hint);
}
