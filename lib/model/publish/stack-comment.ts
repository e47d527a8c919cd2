import type { Publication } from "./publication.ts";
import { isOpen, STACK_COMMENT_MARK } from "./pull-request.ts";

export interface StackRow {
  number: number;
  /** The pull request that this one is stacked on. */
  parent: number | null;
}

/**
 * The comment that lists a pull request's stack, or null if it stands alone. It holds only numbers: GitHub
 * draws each one's present title and state beside it.
 */
export function stackComment(rows: readonly StackRow[], own: number): string | null {
  const parentOf = new Map(rows.map(({ number, parent }) => [number, parent]));
  const climbed = new Set([own]);
  let root = own;
  for (let up = parentOf.get(root); up && parentOf.has(up) && !climbed.has(up); up = parentOf.get(root)) {
    root = up;
    climbed.add(up);
  }
  const list = (number: number, indent: string): string[] => {
    const children = rows.filter((row) => row.parent === number && row.number !== root);
    return [
      `${indent}- #${number}${number === own ? " ← this pull request" : ""}`,
      ...children.sort((a, b) => a.number - b.number).flatMap((child) => list(child.number, `${indent}  `)),
    ];
  };
  const lines = list(root, "");
  return lines.length > 1
    ? `${STACK_COMMENT_MARK}\nThis stack, in the order that it merges:\n\n${lines.join("\n")}`
    : null;
}

const ALONE = `${STACK_COMMENT_MARK}\nThis pull request is no longer part of a stack.`;

/** The comments to write, on the open pull requests of every stack that one of these threads is in. */
export function staleStackComments(publications: readonly Publication[], threadIds: readonly string[]) {
  const pullOf = new Map(publications.map(({ threadId, pull }) => [threadId, pull]));
  const rows = publications.flatMap(({ pull, stackedOn }) =>
    pull ? [{ number: pull.number, parent: pullOf.get(stackedOn ?? "")?.number ?? null }] : [],
  );
  const touched = threadIds.flatMap((id) => pullOf.get(id)?.number ?? []);
  const namesOne = (body = "") => touched.some((number) => new RegExp(`#${number}\\b`).test(body));
  return publications.flatMap(({ pull }) => {
    if (!pull || !isOpen(pull)) return [];
    const { id: commentId, body: present } = pull.stackComment ?? {};
    const body = stackComment(rows, pull.number) ?? (commentId && ALONE);
    const concerned = touched.includes(pull.number) || namesOne(body) || namesOne(present);
    return body && body !== present && concerned ? [{ pullId: pull.id, commentId, body }] : [];
  });
}
