import type { PullRequestSummary } from "../summary.ts";

/** A repository on a forge. */
export interface ForgeAddress {
  host: string;
  owner: string;
  name: string;
}

export interface PullText {
  title: string;
  body: string;
}

export interface ReviewComment {
  author: string;
  body: string;
  createdAt: string;
  url: string;
  /** Set on a review's own summary. */
  verdict?: "approved" | "changes requested";
  /** Set on a comment about a file. */
  path?: string;
  line?: number;
  resolved?: boolean;
}

export interface PullRequest {
  id: string;
  number: number;
  url: string;
  title: string;
  state: PullRequestSummary["state"];
  /** Also true of one that was closed as a draft. */
  draft: boolean;
  ci: PullRequestSummary["ci"];
  base: string;
  /** Where the base branch is, or was before it was deleted. */
  baseCommit: string;
  baseExists: boolean;
  head: string;
  /** The newest of the commits that it holds. */
  commits: string[];
  mergeCommit: string | null;
  /** The comment in which kiki lists the stack. */
  stackComment: { id: string; body: string } | null;
  comments: ReviewComment[];
  /** There are more comments than one poll reads. */
  moreComments: boolean;
}

export const STACK_COMMENT_MARK = "<!-- kiki:stack -->";

export function isOpen({ state }: Pick<PullRequest, "state">): boolean {
  return state === "draft" || state === "ready";
}

export function slugOf({ owner, name }: ForgeAddress): string {
  return `${owner}/${name}`;
}

/** Reads the URL and scp-like forms of a git remote. A local path has no address. */
export function parseRemoteUrl(url: string): (ForgeAddress & { ssh: boolean }) | null {
  const match =
    /^(?<scheme>https?|ssh|git|git\+ssh):\/\/(?:[^/]*@)?(?<host>\w[\w.-]*)(?::\d+)?\/(?<path>.+)$/i.exec(
      url,
    ) ?? /^(?:[^/@]+@)?(?<host>\w[\w.-]*):(?!\/\/)\/?(?<path>.+)$/.exec(url);
  const { scheme = "ssh", host, path = "" } = match?.groups ?? {};
  const [owner, name, ...rest] = path.replace(/(\.git)?\/*$/, "").split("/");
  if (!host || !owner || !name || rest.length > 0) return null;
  return {
    host: host.toLowerCase().replace(/^(www|ssh)\.(?=github\.com$)/, ""),
    owner,
    name,
    ssh: /ssh/i.test(scheme),
  };
}
