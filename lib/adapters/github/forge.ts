import { type PullRequest, parseRemoteUrl } from "../../model/publish/pull-request.ts";
import type { Forge, ForgeRepository, RemoteBranch } from "../../ports/forge.ts";
import type { Environment, Run } from "../../ports/run.ts";
import { PULL_FRAGMENT, type PullNode, toPullRequest } from "./pull-fields.ts";
import { ghRequests } from "./request.ts";

interface RepositoryNode {
  id: string;
  name: string;
  owner: { login: string };
  defaultBranchRef: { name: string } | null;
}

type BranchNode = { target: { oid: string }; associatedPullRequests: { nodes: PullNode[] } } | null;

interface SurveyData {
  viewer: { login: string };
  repository: RepositoryNode & { viewerPermission: string | null; parent: RepositoryNode | null } & {
    [alias: `branch${number}`]: BranchNode;
  };
}

/** Named as in GitHub's schema. */
type Mutation = [name: string, input: object];

const REPOSITORY = "id name owner { login } defaultBranchRef { name }";
const NO_COMMIT = "0".repeat(40);
// GitHub takes at most 100 ids and 500,000 nodes in a query, and gives any request ten seconds.
const PULLS_PER_QUERY = 100;
const BRANCHES_PER_QUERY = 25;
const COMMENTS_PER_MUTATION = 5;

export function githubForge(run: Run, env: Environment): Forge {
  const request = ghRequests(run, env);

  async function mutate(host: string, ...mutations: Mutation[]): Promise<void> {
    const { query, variables } = mutationOf("KikiChange", mutations, "clientMutationId");
    await request(host, query, variables);
  }

  const byId = (nodes: (PullNode | null)[]) =>
    nodes.flatMap((node) => (node ? [[node.id, toPullRequest(node)] as const] : []));

  const forge: Forge = {
    async locate(remoteUrl) {
      const parsed = parseRemoteUrl(remoteUrl);
      if (!parsed) return null;
      const { ssh, ...address } = parsed;
      if (!ssh || address.host === "github.com") return address;
      // The host may be an alias of ~/.ssh/config, as people with two accounts have.
      const { stdout } = await run("ssh", ["-G", address.host], { env, timeoutMs: 5000 });
      const real = /^hostname (\S+)$/m.exec(stdout)?.[1] ?? address.host;
      return { ...address, host: real.replace(/^ssh\.(?=github\.com$)/, "") };
    },

    login: async (host) =>
      (await request<Pick<SurveyData, "viewer">>(host, "query KikiLogin { viewer { login } }", {})).viewer
        .login,

    async survey({ host, owner, name }, branchNames, pullIds) {
      const ask = (names: readonly string[], ids: readonly string[]) =>
        request<SurveyData & { nodes: (PullNode | null)[] }>(host, surveyQuery(names.length), {
          owner,
          name,
          ids,
          ...Object.fromEntries(names.map((branch, i) => [`branch${i}`, `refs/heads/${branch}`])),
        });
      const [first = [], ...rest] = chunks(branchNames, BRANCHES_PER_QUERY);
      const { viewer, repository, nodes } = await ask(first, pullIds.slice(0, PULLS_PER_QUERY));
      const branches = branchesOf(first, repository);
      for (const names of rest) branches.push(...branchesOf(names, (await ask(names, [])).repository));
      return {
        login: viewer.login,
        repository: toRepository(host, repository),
        // A token of a GitHub App has no stated permission.
        canPush: !["READ", "TRIAGE"].includes(repository.viewerPermission ?? ""),
        upstream: repository.parent && toRepository(host, repository.parent),
        branches: new Map(branches),
        pulls: new Map([...byId(nodes), ...(await forge.pulls(host, pullIds.slice(PULLS_PER_QUERY)))]),
      };
    },

    async pulls(host, pullIds) {
      const query = `query KikiPoll($ids: [ID!]!) { nodes(ids: $ids) { ...Pull } } ${PULL_FRAGMENT}`;
      const pulls = new Map<string, PullRequest>();
      for (const ids of chunks(pullIds, PULLS_PER_QUERY)) {
        const { nodes } = await request<{ nodes: (PullNode | null)[] }>(host, query, { ids });
        for (const [id, pull] of byId(nodes)) pulls.set(id, pull);
      }
      return pulls;
    },

    async create(host, pulls) {
      const inputs = pulls.map(({ target, source, base, branch, title, body, draft }) => {
        const head =
          source.id === target.id
            ? { headRefName: branch }
            : { headRefName: `${source.owner}:${branch}`, headRepositoryId: source.id };
        return { repositoryId: target.id, baseRefName: base, ...head, title, body, draft };
      });
      const mutations = inputs.map((input): Mutation => ["createPullRequest", input]);
      const { query, variables } = mutationOf("KikiCreate", mutations, "pullRequest { ...Pull }");
      const data = await request<Record<string, { pullRequest: PullNode }>>(
        host,
        `${query} ${PULL_FRAGMENT}`,
        variables,
      );
      return Object.values(data).map(({ pullRequest }) => toPullRequest(pullRequest));
    },

    edit: (host, pullRequestId, { base, title, body }) =>
      mutate(host, ["updatePullRequest", { pullRequestId, baseRefName: base, title, body }]),
    markReady: (host, pullRequestId) => mutate(host, ["markPullRequestReadyForReview", { pullRequestId }]),
    close: (host, pullRequestId) => mutate(host, ["closePullRequest", { pullRequestId }]),
    reopen: (host, pullRequestId) => mutate(host, ["reopenPullRequest", { pullRequestId }]),

    async comment(host, comments) {
      const mutations = comments.map(
        ({ pullId, commentId, body }): Mutation =>
          commentId
            ? ["updateIssueComment", { id: commentId, body }]
            : ["addComment", { subjectId: pullId, body }],
      );
      for (const some of chunks(mutations, COMMENTS_PER_MUTATION)) await mutate(host, ...some);
    },

    createBranch: ({ host, id }, branch, oid) =>
      mutate(host, ["createRef", { repositoryId: id, name: `refs/heads/${branch}`, oid }]),

    async deleteBranch(repository, branch, commit) {
      const { branches } = await forge.survey(repository, [branch], []);
      if (branches.get(branch)?.head !== commit) return;
      const refUpdates = [{ name: `refs/heads/${branch}`, beforeOid: commit, afterOid: NO_COMMIT }];
      await mutate(repository.host, ["updateRefs", { repositoryId: repository.id, refUpdates }]);
    },
  };
  return forge;
}

/** One request that runs the mutations in order. */
function mutationOf(title: string, mutations: readonly Mutation[], selection: string) {
  const declared = mutations.map(
    ([name], i) => `$m${i}: ${name.replace(/^./, (c) => c.toUpperCase())}Input!`,
  );
  const fields = mutations.map(([name], i) => `m${i}: ${name}(input: $m${i}) { ${selection} }`);
  return {
    query: `mutation ${title}(${declared.join(", ")}) { ${fields.join(" ")} }`,
    variables: Object.fromEntries(mutations.map(([, input], i) => [`m${i}`, input])),
  };
}

function surveyQuery(branchCount: number): string {
  const aliases = Array.from({ length: branchCount }, (_, i) => `branch${i}`);
  const fields = aliases.map(
    (alias) => `${alias}: ref(qualifiedName: $${alias}) {
      target { oid }
      associatedPullRequests(last: 3, orderBy: { field: CREATED_AT, direction: ASC }) { nodes { ...Pull } }
    }`,
  );
  return `query KikiSurvey($owner: String!, $name: String!, $ids: [ID!]! ${aliases.map((a) => `$${a}: String!`).join(" ")}) {
    viewer { login }
    repository(owner: $owner, name: $name) { ${REPOSITORY} viewerPermission parent { ${REPOSITORY} } ${fields.join(" ")} }
    nodes(ids: $ids) { ...Pull }
  } ${PULL_FRAGMENT}`;
}

function branchesOf(
  names: readonly string[],
  repository: SurveyData["repository"],
): [string, RemoteBranch][] {
  return names.flatMap((name, i): [string, RemoteBranch][] => {
    const node = repository[`branch${i}`];
    if (!node) return [];
    const pulls = node.associatedPullRequests.nodes.map((pull) => ({
      ...toPullRequest(pull),
      repositoryId: pull.repository.id,
    }));
    return [[name, { head: node.target.oid, pulls }]];
  });
}

function toRepository(host: string, { id, name, owner, defaultBranchRef }: RepositoryNode): ForgeRepository {
  return { host, id, name, owner: owner.login, defaultBranch: defaultBranchRef?.name ?? null };
}

function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) =>
    items.slice(i * size, (i + 1) * size),
  );
}
