import fs from "node:fs";
import {
  buildClientSchema,
  execute,
  OverlappingFieldsCanBeMergedRule,
  parse,
  specifiedRules,
  validate,
} from "graphql";
import { PROJECT } from "../tools.ts";
import { type Comment, type MergeMethod, type Pull, Refusal, type Repository } from "./repository.ts";

export const VIEWER = "tester";

const schema = buildClientSchema(
  JSON.parse(fs.readFileSync(`${PROJECT}/node_modules/@octokit/graphql-schema/schema.json`, "utf8")),
  { assumeValid: true },
);
// GitHub does not apply this rule, and gh's own queries break it.
const rules = specifiedRules.filter((rule) => rule !== OverlappingFieldsCanBeMergedRule);

let commentCount = 0;
export function newComment(author: string, body: string): Comment {
  commentCount++;
  return {
    id: `IC_${commentCount}`,
    author,
    body,
    createdAt: new Date(Date.now() + commentCount).toISOString(),
  };
}

function connection<Node>(all: Node[], { first, last }: { first?: number; last?: number }) {
  const size = first ?? last;
  if (size !== undefined && (size < 1 || size > 100))
    throw new Refusal(`Requesting ${size} records exceeds the limit of 100 records.`, "EXCESSIVE_PAGINATION");
  const nodes = () => {
    if (size === undefined)
      throw new Refusal("You must provide a `first` or `last` value.", "MISSING_PAGINATION_BOUNDARIES");
    return first ? all.slice(0, first) : all.slice(-size);
  };
  return { totalCount: all.length, nodes, pageInfo: { hasNextPage: false, hasPreviousPage: false } };
}

const user = (login: string) => ({ __typename: "User", id: `U_${login}`, login });

const commitNode = (repository: Repository, oid: string) => ({
  __typename: "Commit",
  oid,
  statusCheckRollup: repository.checks.has(oid) ? { state: repository.checks.get(oid) } : null,
});

function refNode(repository: Repository, name: string) {
  const oid = repository.known(name);
  if (!oid) return null;
  const pulls = [...repository.pulls, ...(repository.parent?.pulls ?? [])];
  const associated = pulls.filter((pull) => pull.source === repository && pull.branch === name);
  return {
    id: `REF_${name}`,
    name,
    target: commitNode(repository, oid),
    associatedPullRequests: (args) => connection(associated.map(pullNode), args),
  };
}

function repositoryNode(repository: Repository) {
  const [owner, name] = repository.slug.split("/");
  return {
    ...{
      id: repository.id,
      name,
      nameWithOwner: repository.slug,
      sshUrl: repository.url,
      owner: user(owner),
    },
    ...{
      hasIssuesEnabled: true,
      hasWikiEnabled: false,
      isPrivate: false,
      isFork: repository.parent !== null,
    },
    ...{ mergeCommitAllowed: true, rebaseMergeAllowed: true, squashMergeAllowed: true },
    viewerPermission: repository.permission,
    defaultBranchRef: () => refNode(repository, repository.defaultBranch),
    parent: () => repository.parent && repositoryNode(repository.parent),
    ref: ({ qualifiedName }) => refNode(repository, qualifiedName.replace(/^refs\/heads\//, "")),
    pullRequest: ({ number }) =>
      pullNode(found(repository.pulls[number - 1], `a PullRequest numbered ${number}`)),
    pullRequests: ({ headRefName, states, ...page }) => {
      const pulls = repository.pulls.filter(
        (pull) => (!headRefName || pull.branch === headRefName) && (!states || states.includes(pull.state)),
      );
      return connection(pulls.map(pullNode), page);
    },
  };
}

function pullNode(pull: Pull) {
  const { id, number, title, body, state, target, source } = pull;
  const url = `https://github.com/${target.slug}/pull/${number}`;
  const said = (comment: Comment) => ({
    ...comment,
    author: user(comment.author),
    viewerDidAuthor: comment.author === VIEWER,
    url: `${url}#${comment.id}`,
  });
  const commits = () =>
    target.range(pull.baseCommit, pull.head).map((oid) => ({ commit: commitNode(target, oid) }));
  const threads = () =>
    pull.threads.map((thread) => ({
      ...thread,
      isResolved: false,
      comments: (args) => connection(thread.comments.map(said), args),
    }));
  return {
    ...{ __typename: "PullRequest", id, number, url, title, body, state, isDraft: pull.draft },
    ...{
      baseRefName: pull.base,
      baseRefOid: pull.baseCommit,
      headRefName: pull.branch,
      headRefOid: pull.head,
    },
    ...{ mergeStateStatus: "CLEAN", isInMergeQueue: false, isMergeQueueEnabled: false },
    isCrossRepository: source !== target,
    baseRef: () => refNode(target, pull.base),
    repository: () => repositoryNode(target),
    headRepository: () => repositoryNode(source),
    headRepositoryOwner: user(source.slug.split("/")[0]),
    mergeCommit: pull.mergeCommit && commitNode(target, pull.mergeCommit),
    commits: (args) => connection(commits(), args),
    comments: (args) => connection(pull.comments.map(said), args),
    reviews: (args) => connection(pull.reviews.map(said), args),
    reviewThreads: (args) => connection(threads(), args),
  };
}

function found<Thing>(thing: Thing | undefined, what: string): Thing {
  if (!thing) throw new Refusal(`Could not resolve to ${what}.`, "NOT_FOUND");
  return thing;
}

function root(repositories: Repository[]) {
  const pulls = () => repositories.flatMap((repository) => repository.pulls);
  const byId = <Thing extends { id: string }>(things: Thing[], id: string) =>
    found(
      things.find((thing) => thing.id === id),
      `a node with the global id of '${id}'`,
    );
  const changePull =
    (change: (pull: Pull, input) => unknown) =>
    ({ input }) => {
      const pull = byId(pulls(), input.pullRequestId ?? input.subjectId);
      change(pull, input);
      return { pullRequest: pullNode(pull) };
    };
  const branchOf = (ref: string) => ref.replace(/^refs\/heads\//, "");

  return {
    viewer: user(VIEWER),
    repository: ({ owner, name }) => {
      const repository = repositories.find(
        ({ slug }) => slug.toLowerCase() === `${owner}/${name}`.toLowerCase(),
      );
      return repositoryNode(found(repository, `a Repository with the name '${owner}/${name}'`));
    },
    nodes: ({ ids }) => {
      if (ids.length > 100) throw new Refusal("You may not provide more than 100 node ids", "ARGUMENT_LIMIT");
      return ids.map(async (id) => pullNode(byId(pulls(), id)));
    },
    createPullRequest: ({ input }) => {
      const target = byId(repositories, input.repositoryId);
      const [branch, owner] = input.headRefName.split(":").reverse();
      const source = target.forks.find(({ slug }) => slug.startsWith(`${owner}/`)) ?? target;
      const { title, body = "", draft, baseRefName: base } = input;
      return { pullRequest: pullNode(target.open({ source, base, branch, title, body, draft })) };
    },
    updatePullRequest: changePull((pull, { baseRefName, title = pull.title, body = pull.body }) => {
      if (baseRefName) pull.target.retarget(pull, baseRefName);
      Object.assign(pull, { title, body });
    }),
    markPullRequestReadyForReview: changePull((pull) => Object.assign(pull, { draft: false })),
    closePullRequest: changePull((pull) => {
      if (pull.state === "MERGED") throw new Refusal("Could not close the pull request.");
      pull.state = "CLOSED";
    }),
    reopenPullRequest: changePull((pull) => pull.target.reopen(pull)),
    mergePullRequest: changePull((pull, { mergeMethod }) =>
      pull.target.merge(pull.branch, mergeMethod.toLowerCase() as MergeMethod),
    ),
    addComment: changePull((pull, { body }) => pull.comments.push(newComment(VIEWER, body))),
    updateIssueComment: ({ input }) => {
      const comments = pulls().flatMap((pull) => pull.comments);
      byId(comments, input.id).body = input.body;
      return {};
    },
    createRef: ({ input }) => {
      const repository = byId(repositories, input.repositoryId);
      if (repository.known(branchOf(input.name)))
        throw new Refusal(`A ref named "${input.name}" already exists in the repository.`);
      repository.setBranch(branchOf(input.name), input.oid);
      return {};
    },
    updateRefs: ({ input }) => {
      const repository = byId(repositories, input.repositoryId);
      for (const { name, beforeOid, afterOid } of input.refUpdates) {
        if (beforeOid && repository.known(branchOf(name)) !== beforeOid)
          throw new Refusal(`${name} has moved`);
        repository.setBranch(branchOf(name), /^0+$/.test(afterOid) ? null : afterOid);
      }
      return {};
    },
  };
}

/** Answers as GitHub's GraphQL endpoint does. `invalid` marks a query that the published schema refuses. */
export async function answer(
  repositories: Repository[],
  query: string,
  variableValues: Record<string, unknown>,
) {
  const document = parse(query);
  const problems = validate(schema, document, rules);
  if (problems.length > 0) return { invalid: true, body: { errors: problems } };
  const { data, errors } = await execute({ schema, document, variableValues, rootValue: root(repositories) });
  return {
    invalid: errors?.some(({ originalError }) => !(originalError instanceof Refusal)) ?? false,
    body: {
      data,
      errors: errors?.map(({ message, path, originalError }) => ({
        type: (originalError as Refusal)?.type,
        path,
        message,
      })),
    },
  };
}
