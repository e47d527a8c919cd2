import type { CommentsResult } from "../../wire/methods/publish.ts";
import type { ReviewComment } from "../model/publish/pull-request.ts";
import { age } from "./badges.ts";
import { bold, gap, joined, type Line, span, wrap } from "./line.ts";

function heading({ author, createdAt, verdict, path, line, resolved }: ReviewComment, now: number): Line {
  return joined([
    [bold(author)],
    verdict ? [span(verdict, verdict === "approved" ? "good" : "warn")] : [],
    path ? [span(line ? `${path}:${line}` : path, "info")] : [],
    resolved ? [span("resolved", "dim")] : [],
    [span(`${age(createdAt, now)} ago`, "dim")],
  ]);
}

export function commentLines(
  { pr, comments, more }: CommentsResult,
  columns = Number.POSITIVE_INFINITY,
  now = Date.now(),
): Line[] {
  if (!pr) return [[span("no pull request yet; `kk publish` opens one", "dim")]];
  const said = comments.flatMap((comment) => [
    [],
    heading(comment, now),
    ...(comment.body.trim() ? wrap(comment.body.trim(), columns - 2).map((row) => [gap(2), ...row]) : []),
  ]);
  return [
    joined([
      [bold(`#${pr.number}`), gap(), span(pr.title)],
      pr.offline ? [span("offline, so as last seen", "dim")] : [],
    ]),
    ...(said.length > 0 ? said : [[span("no comments", "dim")]]),
    ...(more ? [[], [span(`more at ${pr.url}`, "dim")]] : []),
  ];
}
