import { KikiError } from "../errors.ts";
import { plainText, shellQuote, shortId } from "../text.ts";

export interface ChangedFile {
  status: "added" | "modified" | "removed" | "renamed" | "copied";
  path: string;
}

/** A commit that a pull request would hold. */
export interface OutgoingCommit {
  id: string;
  changeId: string;
  parents: string[];
  description: string;
  empty: boolean;
  conflict: boolean;
  divergent: boolean;
  /** It is some workspace's `@`. */
  checkedOut: boolean;
  /** It has both an author and a committer. */
  attributed: boolean;
  files: ChangedFile[];
}

/** What must happen to a commit before jj will push it. */
export type Tidying =
  | { kind: "keep" }
  | { kind: "describe"; description: string }
  | { kind: "step-over" }
  | { kind: "fold"; into: string };

export interface PlannedCommit extends OutgoingCommit {
  tidying: Tidying;
}

export const isBlank = ({ empty, description, parents }: OutgoingCommit) =>
  empty && description.trim() === "" && parents.length === 1;

export const survives = ({ tidying }: PlannedCommit) =>
  tidying.kind === "keep" || tidying.kind === "describe";

/** `commits` has parents first, and ends with the one to push. No tidying changes that one's files. */
export function planTidying(
  thread: string,
  commits: readonly OutgoingCommit[],
  title: string,
  privatePaths: ReadonlySet<string>,
): PlannedCommit[] {
  const childOf = new Map(commits.flatMap((commit) => commit.parents.map((id) => [id, commit] as const)));
  const folded = new Map<string, string[]>();
  return commits.map((commit) => {
    refuseUnfit(thread, commit, privatePaths);
    const own = commit.description.trim();
    const descriptions = [...(folded.get(commit.id) ?? []), own].filter(Boolean);
    const child = childOf.get(commit.id);
    const blank = isBlank(commit);

    if (commit.conflict && (!child || (commit.checkedOut && !blank))) {
      const hint = `resolve it in the thread's workspace, then run \`kk publish ${shellQuote(thread)}\` again`;
      throw new KikiError("needs-person", `${thread} still has a conflict, in ${shortId(commit.id)}`, hint);
    }
    if (child && (blank || commit.conflict)) {
      if (commit.conflict) folded.set(child.id, [...(folded.get(child.id) ?? []), ...descriptions]);
      return { ...commit, tidying: blank ? { kind: "step-over" } : { kind: "fold", into: child.id } };
    }
    const description = descriptions.join("\n\n") || title;
    return { ...commit, tidying: description === own ? { kind: "keep" } : { kind: "describe", description } };
  });
}

function refuseUnfit(thread: string, commit: OutgoingCommit, privatePaths: ReadonlySet<string>): void {
  if (commit.divergent) {
    const message = `${thread} holds a divergent change, ${shortId(commit.changeId)}`;
    throw new KikiError("needs-person", message, `run \`kk repair ${shellQuote(thread)}\``);
  }
  const leak = commit.files.find(({ status, path }) => status !== "removed" && privatePaths.has(path));
  if (leak) {
    throw new KikiError(
      "refused",
      `commit ${shortId(commit.id)} of ${thread} adds ${plainText(leak.path)}, a private file that kiki copied in`,
      `ignore the file again, and take it out with \`jj restore --changes-in ${shortId(commit.changeId)} ${shellQuote(plainText(leak.path))}\``,
    );
  }
}
