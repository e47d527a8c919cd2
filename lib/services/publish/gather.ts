import { anyOf, readOutgoing, remoteTrunkRev, templatePaths } from "../../adapters/jj/outgoing.ts";
import { peekAt } from "../../adapters/jj/remote.ts";
import { readFile } from "../../adapters/jj/rewrites.ts";
import { rootFile } from "../../adapters/jj/runner.ts";
import { readEvolution } from "../../adapters/jj/view.ts";
import { byCommit, findCommits } from "../../adapters/jj/workspaces.ts";
import { KikiError } from "../../model/errors.ts";
import { type Candidate, type Incoming, livePull } from "../../model/publish/plan.ts";
import type { Publication } from "../../model/publish/publication.ts";
import { isOpen as isOpenPull, type PullRequest } from "../../model/publish/pull-request.ts";
import { pickRepoTemplate, proposeText } from "../../model/publish/pull-text.ts";
import { type Choice, chooseMembers, type Member, shareCommits } from "../../model/publish/stack.ts";
import { shellQuote } from "../../model/text.ts";
import { isOpen, type Thread, takesCascades } from "../../model/thread.ts";
import type { Survey } from "../../ports/forge.ts";
import { headOfThread } from "./head.ts";
import { absorbPulls } from "./merges.ts";
import { findRoute, type Route, type Site } from "./site.ts";

export interface Request {
  kind: Choice["kind"];
  refresh: boolean;
  /** For the thread that was named. */
  title?: string | undefined;
}

export interface Gathered {
  route: Route;
  survey: Survey;
  members: Member[];
  publications: Map<string, Publication>;
  candidates: Candidate[];
  /** While there is any, nothing can be pushed. */
  incoming: Incoming[];
}

const CATCH_UP_MS = 5000;

/** Seals the stack's work, and reads all that a plan depends on. */
export async function gather(site: Site, threadId: string, request: Request): Promise<Gathered> {
  const before = await readStack(site, threadId, request);
  const { route, survey } = await findRoute(
    site,
    before.members.flatMap(({ thread }) => {
      const base = before.publications.get(thread.id)?.pull?.base;
      return [branchOf(thread, before.publications), ...(base ? [base] : [])];
    }),
    [...before.publications.values()].flatMap(({ threadId: id, pull }) =>
      pull && (isOpenPull(pull) || before.members.some(({ thread }) => thread.id === id)) ? [pull.id] : [],
    ),
  );
  // A parent may have merged since the last poll.
  await absorbPulls(site, survey.pulls);
  await catchUp(site, before.members);
  const { members, publications } = await readStack(site, threadId, request);
  for (const { thread } of members) refuseUnready(thread);

  const { operation, trunkTip, shares } = await sealAndShare(site, route, members, publications);
  const candidates = new Map<string, Candidate>();
  const below = new Map<string, Candidate | undefined>();
  let template: string | undefined;
  for (const { thread } of members) {
    const commits = shares.get(thread.id) ?? [];
    const parent = below.get(thread.follows?.parentId ?? "");
    below.set(thread.id, parent);
    if (commits.length === 0) continue;
    const branch = branchOf(thread, publications);
    const publication = publications.get(thread.id);
    const remote = {
      remoteHead: survey.branches.get(branch)?.head ?? null,
      pull: pullOf(survey, route, branch, publication),
    };
    if (request.refresh || !livePull(remote)) template ??= await repoTemplate(site, operation, trunkTip);
    const descriptions = commits.map(({ description }) => description);
    const text = publication?.unsentText ?? proposeText(thread.name, descriptions, template ?? "");
    const candidate = {
      ...{ threadId: thread.id, name: thread.name, branch, commits, ...remote },
      ...{ base: parent?.branch ?? route.trunk, stackedOn: parent?.threadId ?? null },
      text: { ...text, title: (thread.id === threadId && request.title) || text.title },
    };
    candidates.set(thread.id, candidate);
    below.set(thread.id, candidate);
  }

  const incoming: Incoming[] = [];
  for (const candidate of candidates.values()) {
    const known = [
      trunkTip,
      ...[...survey.branches].flatMap(([name, { head }]) => (name === candidate.base ? [head] : [])),
    ];
    const theirs = await foreignWork(
      site,
      operation,
      route,
      candidate,
      publications.get(candidate.threadId),
      known,
    );
    if (theirs) incoming.push(theirs);
  }
  return { route, survey, members, publications, candidates: [...candidates.values()], incoming };
}

async function readStack({ db }: Site, threadId: string, { kind }: Request) {
  const [target, threads, stored] = await Promise.all([db.thread(threadId), db.threads(), db.publications()]);
  if (target.merged) {
    const hint = `close it with \`kk close ${shellQuote(target.name)}\`, and start further work with \`kk new\``;
    throw new KikiError("refused", `${target.name} has already been merged`, hint);
  }
  const publications = new Map(stored.map((each) => [each.threadId, each]));
  const isPublished = ({ id }: Thread) => {
    const pull = publications.get(id)?.pull;
    return Boolean(pull && (isOpenPull(pull) || !pull.baseExists));
  };
  return { members: chooseMembers(target, threads, { kind, isPublished }), publications };
}

const branchOf = (thread: Thread, publications: Map<string, Publication>) =>
  publications.get(thread.id)?.pushed?.branch ?? thread.bookmark;

function refuseUnready({ name, lifecycle, move }: Thread): void {
  if (lifecycle !== "Closed" && !takesCascades({ lifecycle })) {
    throw new KikiError("needs-person", `${name} is ${lifecycle}`, `see \`kk status ${shellQuote(name)}\``);
  }
  if (move) {
    const hint = `run \`kk sync ${shellQuote(name)}\`, then \`kk publish\` again`;
    throw new KikiError("needs-person", `${name} has yet to move to its new base. ${move.why}`, hint);
  }
}

/** One that is open counts even if kiki did not open it, or did not hear that it had. */
function pullOf(survey: Survey, route: Route, branch: string, publication?: Publication): PullRequest | null {
  const stored = survey.pulls.get(publication?.pull?.id ?? "");
  if (stored && isOpenPull(stored)) return stored;
  const others = survey.branches.get(branch)?.pulls ?? [];
  return (
    others.findLast((pull) => isOpenPull(pull) && pull.repositoryId === route.target.id) ?? stored ?? null
  );
}

async function sealAndShare(
  site: Site,
  route: Route,
  members: Member[],
  publications: Map<string, Publication>,
) {
  const { world, jj } = site;
  const trunk = remoteTrunkRev(route.trunk);
  const trunkTip = (await findCommits(jj, await site.operation(), `latest(${trunk})`))[0]?.commit;
  if (!trunkTip) {
    const hint = `run \`jj git fetch --remote ${shellQuote(route.baseRemote)}\`, then \`kk publish\` again`;
    throw new KikiError("refused", `jj has never seen ${route.trunk} on ${route.baseRemote}`, hint);
  }
  const sealThenShare = async (toSeal: Member[]) => {
    for (const { thread } of toSeal) await world.controller(thread).recordEdits({ seal: true });
    await catchUp(site, members);
    const view = await world.watcher.view(site.repo.id);
    const reaches = members.map(({ thread, reach }) => ({
      threadId: thread.id,
      head: headOfThread(view, thread).commit,
      upTo: (reach === "published" && publications.get(thread.id)?.pushed?.changeId) || null,
    }));
    const range = `${trunk}..${anyOf(reaches.map(({ head }) => byCommit(head)))} ~ root()`;
    const shares = shareCommits(reaches, await readOutgoing(jj, view.operation, range, { files: true }));
    return { operation: view.operation, trunkTip, shares };
  };
  const open = members.filter(({ thread }) => isOpen(thread));
  const shared = await sealThenShare(open.filter(({ reach }) => reach === "latest"));
  // A follower may stand on a head that its agent is still changing.
  const unsealed = open.filter(({ thread }) => shared.shares.get(thread.id)?.at(-1)?.checkedOut);
  return unsealed.length > 0 ? sealThenShare(unsealed) : shared;
}

/** A follower that is about to move would void the plan at once, so it gets a moment to do so first. */
async function catchUp({ world, repo }: Site, members: readonly Member[]): Promise<void> {
  await world.cascade.settle(repo.id);
  const deadline = Date.now() + CATCH_UP_MS;
  for (const { thread } of members.filter((member) => takesCascades(member.thread))) {
    for (let moving = true; moving && Date.now() < deadline; ) {
      let stop = () => {};
      const changed = new Promise((resolve) => {
        const timer = setTimeout(resolve, deadline - Date.now());
        const off = world.on("intents.changed", resolve, thread.id);
        stop = () => void [clearTimeout(timer), off()];
      });
      const { cascade, harness, agent } = await world.projection.summary(thread);
      // The files of a shell thread move only at `kk sync`, or once its program has ended.
      moving = cascade === "pending" && (harness !== "shell" || agent === "finished" || agent === "exited");
      if (moving) await changed;
      stop();
    }
  }
}

async function repoTemplate({ jj }: Site, operation: string, commit: string): Promise<string> {
  const path = pickRepoTemplate(await templatePaths(jj, operation, commit));
  return path ? readFile(jj, operation, commit, rootFile(path)) : "";
}

/** What a push would overwrite. The lease is what kiki itself last pushed, since any fetch renews jj's own. */
async function foreignWork(
  site: Site,
  operation: string,
  route: Route,
  { threadId, name, branch, base, remoteHead, commits }: Candidate,
  publication: Publication | undefined,
  known: string[],
): Promise<Incoming | null> {
  const pushed = publication?.pushed?.commit;
  const own = commits.map(({ id }) => id);
  if (!remoteHead || remoteHead === pushed) return null;
  if ((await readEvolution(site.jj, operation, own)).some(({ commit }) => commit === remoteHead)) return null;
  if (!pushed) {
    throw new KikiError(
      "refused",
      `${route.pushRemote} already has a branch ${branch}, with commits that are not this thread's`,
      `choose another name with \`kk thread rename ${shellQuote(name)} <name>\``,
    );
  }
  const remote = { name: route.pushRemote, env: site.env };
  const theirs = await peekAt(site.jj, remote, remoteHead, [pushed, ...own.slice(-1), ...known]);
  const tipChange = commits.at(-1)?.changeId ?? "";
  return theirs.length > 0
    ? { threadId, name, branch, base, remoteHead, pushed, tipChange, commits: theirs }
    : null;
}
