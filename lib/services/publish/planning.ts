import { allVisible, readCommitter } from "../../adapters/jj/outgoing.ts";
import type { Plan } from "../../model/approval.ts";
import { KikiError } from "../../model/errors.ts";
import {
  changesAnything,
  type Incoming,
  type Outgoing,
  type PlanOptions,
  planPublish,
} from "../../model/publish/plan.ts";
import { publishLines, takeInLines } from "../../model/publish/plan-text.ts";
import { isOpen, slugOf } from "../../model/publish/pull-request.ts";
import { staleStackComments } from "../../model/publish/stack-comment.ts";
import { counted, shellQuote } from "../../model/text.ts";
import type { Thread } from "../../model/thread.ts";
import { type Gathered, gather, type Request } from "./gather.ts";
import type { Route, Site } from "./site.ts";

export type PublishData =
  | { kind: "push"; route: Route; outgoing: Outgoing[] }
  | { kind: "take-in"; route: Route; incoming: Incoming[] };

export type PlanRequest = Request & { ready: boolean };

export async function planOptions(
  site: Site,
  { route, members }: Gathered,
  request: PlanRequest,
): Promise<PlanOptions> {
  const copied = await Promise.all(members.map(({ thread }) => site.world.controller(thread).copiedFiles()));
  const { trunk } = await site.world.watcher.view(site.repo.id);
  return {
    ...request,
    trunks: [route.trunk, route.target.defaultBranch, route.source.defaultBranch, trunk?.name].flatMap(
      (name) => name ?? [],
    ),
    privatePaths: new Set(copied.flat()),
    forkOf: route.source.id === route.target.id ? null : slugOf(route.target),
  };
}

export async function gatherSomething(site: Site, thread: Thread, request: Request): Promise<Gathered> {
  const gathered = await gather(site, thread.id, request);
  const ancestors = gathered.members.findIndex((member) => member.thread.id === thread.id);
  const asked = new Set(gathered.members.slice(ancestors).map((member) => member.thread.id));
  if (gathered.candidates.some(({ threadId }) => asked.has(threadId))) return gathered;
  const hint = `see \`kk status ${shellQuote(thread.name)}\``;
  throw new KikiError("refused", `${thread.name} has no work of its own to publish`, hint);
}

/** Null if GitHub is already as it should be. */
export async function planFor(
  site: Site,
  thread: Thread,
  request: PlanRequest,
): Promise<Plan<PublishData> | null> {
  const gathered = await gatherSomething(site, thread, request);
  const { route, incoming, candidates } = gathered;
  const name = `${site.repo.name}/${thread.name}`;
  if (incoming.length > 0) {
    const title = `Someone else pushed to the stack of ${name}, so it cannot be pushed. Take their commits in?`;
    return { title, lines: takeInLines(incoming), data: { kind: "take-in", route, incoming } };
  }

  const outgoing = planPublish(candidates, await planOptions(site, gathered, request));
  await refuseNameless(site, outgoing);
  const changing = outgoing.filter(changesAnything);
  const ids = outgoing.map(({ threadId }) => threadId);
  const comments = staleStackComments([...gathered.publications.values()], ids);
  const unrecorded = outgoing.some(
    ({ threadId, pull }) => gathered.publications.get(threadId)?.pull?.id !== pull?.id,
  );
  if (changing.length === 0 && comments.length === 0 && !unrecorded) {
    await endRemoteUpdates(site, ids);
    return null;
  }

  const lines = publishLines(changing.length > 0 ? changing : outgoing);
  const notes = notesOn(gathered, outgoing, thread, request);
  if (outgoing.length > 1 || comments.length > 0)
    notes.unshift("Each pull request's comment that lists the stack is brought up to date.");
  const title =
    request.kind === "remote update"
      ? `Remote update: bring ${name} on ${slugOf(route.target)} onto its merged parent?`
      : `Publish ${name} to ${slugOf(route.target)}?`;
  return {
    title,
    lines: notes.length > 0 ? [...lines, "", ...notes] : lines,
    data: { kind: "push", route, outgoing },
  };
}

function notesOn(
  { publications, route }: Gathered,
  outgoing: Outgoing[],
  thread: Thread,
  request: PlanRequest,
): string[] {
  const notes: string[] = [];
  const named = outgoing.find(({ threadId }) => threadId === thread.id);
  if (request.title && named && !named.text)
    notes.push("The title stays as it is; -m changes it only with --refresh.");
  const forced = outgoing.filter(({ push }) => push === "force").map(({ threadId }) => threadId);
  const stranded = [...publications.values()].filter(
    ({ threadId, stackedOn, pull }) =>
      pull &&
      isOpen(pull) &&
      forced.includes(stackedOn ?? "") &&
      !outgoing.some((each) => each.threadId === threadId),
  );
  if (stranded.length > 0) {
    const numbers = stranded.map(({ pull }) => `#${pull?.number}`).join(", ");
    notes.push(
      `The old commits stay in ${counted(stranded.length, "pull request")} on top (${numbers}) until you add --downstack.`,
    );
  }
  if (route.source.id !== route.target.id) notes.push(`Branches go to your fork, ${slugOf(route.source)}.`);
  return notes;
}

async function refuseNameless(site: Site, outgoing: Outgoing[]): Promise<void> {
  if (outgoing.every(({ commits }) => commits.every(({ attributed }) => attributed))) return;
  if ((await readCommitter(site.jj, await site.operation(), site.env)).isKnown) return;
  const hint = "run `jj config set --user user.name <name>` and `jj config set --user user.email <address>`";
  throw new KikiError(
    "refused",
    "these commits have no author, and neither jj nor git knows your name",
    hint,
  );
}

export async function endRemoteUpdates({ db }: Site, threadIds: readonly string[]): Promise<void> {
  for (const id of threadIds) await db.endRemoteUpdate(id);
}

/** New work on top leaves a plan standing. Only a rewrite of its own commits voids it. */
export async function planHolds(site: Site, data: PublishData): Promise<boolean> {
  const { db, jj } = site;
  for (const { threadId, branch } of data.kind === "push" ? data.outgoing : data.incoming) {
    const thread = await db.findThread(threadId);
    const { pushed } = await db.publication(threadId);
    if (!thread || thread.merged || thread.move || (pushed?.branch ?? thread.bookmark) !== branch)
      return false;
  }
  if (data.kind === "take-in") {
    const leases = await Promise.all(data.incoming.map(({ threadId }) => db.publication(threadId)));
    return data.incoming.every(({ pushed }, i) => leases[i]?.pushed?.commit === pushed);
  }
  const ids = data.outgoing.flatMap(({ commits }) => commits.map(({ id }) => id));
  return allVisible(jj, await site.operation(), ids);
}
