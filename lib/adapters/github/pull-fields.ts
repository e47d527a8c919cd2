import {
  type PullRequest,
  type ReviewComment,
  STACK_COMMENT_MARK,
} from "../../model/publish/pull-request.ts";

const SAID = "author { login } body createdAt url";

// GitHub charges by the lists that a query could open, so the one nested list sits under a shorter one.
export const PULL_FRAGMENT = `fragment Pull on PullRequest {
  id number url title state isDraft baseRefName baseRefOid baseRef { id } headRefOid
  repository { id } mergeCommit { oid }
  commits(last: 100) { nodes { commit { oid } } }
  tip: commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
  oldest: comments(first: 20) { nodes { id viewerDidAuthor body } }
  comments(last: 100) { totalCount nodes { id viewerDidAuthor ${SAID} } }
  reviews(last: 50) { totalCount nodes { state ${SAID} } }
  reviewThreads(last: 40) {
    totalCount
    nodes { path line isResolved comments(first: 20) { totalCount nodes { ${SAID} } } }
  }
}`;

interface List<Node> {
  totalCount: number;
  nodes: Node[];
}

interface Said {
  author: { login: string } | null;
  body: string;
  createdAt: string;
  url: string;
}

interface OwnComment {
  id: string;
  viewerDidAuthor: boolean;
  body: string;
}

export interface PullNode {
  id: string;
  number: number;
  url: string;
  title: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  isDraft: boolean;
  baseRefName: string;
  baseRefOid: string;
  baseRef: object | null;
  headRefOid: string;
  repository: { id: string };
  mergeCommit: { oid: string } | null;
  commits: { nodes: { commit: { oid: string } }[] };
  tip: { nodes: { commit: { statusCheckRollup: { state: string } | null } }[] };
  oldest: { nodes: OwnComment[] };
  comments: List<Said & OwnComment>;
  reviews: List<Said & { state: string }>;
  reviewThreads: List<{ path: string; line: number | null; isResolved: boolean; comments: List<Said> }>;
}

const CI_STATES: Record<string, PullRequest["ci"]> = {
  SUCCESS: "green",
  FAILURE: "red",
  ERROR: "red",
  PENDING: "pending",
  EXPECTED: "pending",
};

const VERDICTS: Record<string, ReviewComment["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes requested",
};

const isStackComment = ({ viewerDidAuthor, body }: OwnComment) =>
  viewerDidAuthor && body.includes(STACK_COMMENT_MARK);

export function toPullRequest(node: PullNode): PullRequest {
  const stackComment = [...node.oldest.nodes, ...node.comments.nodes].find(isStackComment);
  const lists = [
    node.comments,
    node.reviews,
    node.reviewThreads,
    ...node.reviewThreads.nodes.map((t) => t.comments),
  ];
  return {
    id: node.id,
    number: node.number,
    url: node.url,
    title: node.title,
    state: ({ MERGED: "merged", CLOSED: "closed", OPEN: node.isDraft ? "draft" : "ready" } as const)[
      node.state
    ],
    ci: CI_STATES[node.tip.nodes[0]?.commit.statusCheckRollup?.state ?? ""] ?? "none",
    draft: node.isDraft,
    base: node.baseRefName,
    baseCommit: node.baseRefOid,
    baseExists: node.baseRef !== null,
    head: node.headRefOid,
    commits: node.commits.nodes.map(({ commit }) => commit.oid),
    mergeCommit: node.mergeCommit?.oid ?? null,
    stackComment: stackComment ? { id: stackComment.id, body: stackComment.body } : null,
    comments: commentsOf(node),
    moreComments: lists.some(({ totalCount, nodes }) => totalCount > nodes.length),
  };
}

/** In order of time, with the replies about one line kept together. */
function commentsOf({ comments, reviews, reviewThreads }: PullNode): ReviewComment[] {
  const said = ({ author, body, createdAt, url }: Said) => ({
    author: author?.login ?? "ghost",
    body,
    createdAt,
    url,
  });
  const conversations: ReviewComment[][] = [
    ...comments.nodes.filter((comment) => !isStackComment(comment)).map((comment) => [said(comment)]),
    ...reviews.nodes
      .filter(({ state, body }) => state !== "PENDING" && (body !== "" || state in VERDICTS))
      .map((review) => [{ ...said(review), verdict: VERDICTS[review.state] }]),
    ...reviewThreads.nodes.map(({ path, line, isResolved, comments }) =>
      comments.nodes.map((comment) => ({
        ...said(comment),
        path,
        line: line ?? undefined,
        resolved: isResolved,
      })),
    ),
  ];
  return conversations.sort((a, b) => (a[0]?.createdAt ?? "").localeCompare(b[0]?.createdAt ?? "")).flat();
}
