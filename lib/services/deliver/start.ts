import { randomBytes, randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import type { deliverMethods } from "../../../wire/methods/deliver.ts";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { bookmarkTip } from "../../adapters/jj/bookmark-move.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { readTextFile } from "../../adapters/text-file.ts";
import { type LoadedConfig, loadConfig, refuseBrokenConfig } from "../../config/load.ts";
import { type Delivery, type Job, jobsFor } from "../../model/deliver/delivery.ts";
import { hasEnded, newFlow } from "../../model/deliver/flow.ts";
import { lintManifest } from "../../model/deliver/lint.ts";
import { type Brief, describeProblem } from "../../model/deliver/types.ts";
import { KikiError } from "../../model/errors.ts";
import { ancestors } from "../../model/repo-view.ts";
import { counted } from "../../model/text.ts";
import { isOpen } from "../../model/thread.ts";
import { bookmarkFor, clashingBookmark, firstFree, slugOf } from "../../model/threads/names.ts";
import type { Call } from "../handler.ts";
import { harnessArgsFor } from "../threads/new.ts";
import { withLock } from "../with-lock.ts";
import { digest } from "./run.ts";

type Start = Call<(typeof deliverMethods)["deliver.start"]>;

function readEpic(path: string): string {
  const text = readTextFile(path, "epic").replace(/\r\n?/g, "\n").trim();
  if (!text) throw new KikiError("failed", `the epic ${path} is empty`, "write what is to be built in it");
  return text;
}

function readManifest(path: string): { briefs: Brief[]; digest: string } {
  const text = readTextFile(path, "manifest");
  const { manifest, problems } = lintManifest(text);
  if (manifest) return { briefs: manifest.briefs, digest: digest(text) };
  const cause = [`${path} has ${counted(problems.length, "problem")}`, ...problems.map(describeProblem)];
  throw new KikiError("failed", cause.join("\n"), "mend them, and check with `kk deliver lint`");
}

function directBrief(name: string, epic: string, gate: string | null): Brief {
  const id = /^[a-z][a-z0-9-]*$/.test(name) ? name : "epic";
  return { id, brief: epic, gate, deps: [], title: null, kind: null, risk: null, scope: [], acceptance: [] };
}

function chooseHarnesses({ args, env, repo }: Start, loaded: LoadedConfig) {
  const harness = harnessNamed(args.harness ?? loaded.config.agent.default_harness);
  const makerArgs = harnessArgsFor(loaded.config, harness.name, args.harnessArgs);
  harness.check(makerArgs, env, repo.root);
  if (!harness.live && !harness.endsTurnByExit?.(makerArgs)) {
    throw new KikiError(
      "usage",
      "the shell harness needs a program to make the briefs",
      "name one with --harness-arg",
    );
  }
  const fallback = harnessNamed(loaded.config.agent.default_harness);
  const planner = harness.ask ? harness : fallback.ask ? fallback : harnessNamed("claude-code");
  // The planners run before any approval, so they take no arguments from the committed .kiki.toml.
  const isCommitted =
    (loaded.sources as Record<string, string>)[`agent.args.${planner.name}`] === "committed";
  const own = planner === harness ? args.harnessArgs : [];
  const plannerArgs = isCommitted ? own : harnessArgsFor(loaded.config, planner.name, own);
  if (args.from === "epic" || (args.from === "manifest" && args.review))
    planner.check(plannerArgs, env, repo.root);
  return {
    harness: harness.name,
    harnessArgs: args.harnessArgs,
    planner: { name: planner.name, args: plannerArgs },
  };
}

async function chooseTarget({ world, repo, args }: Start, name: string, others: Delivery[]) {
  const threads = (await world.repoDb(repo.id).threads()).filter(isOpen);
  const { onto } = args;
  const site = { jj: repoJj(world, repo, "deliver"), root: repo.root };
  if (onto && (await withLock(world, repo.id, "write", () => bookmarkTip(site, onto)))) {
    const owner = threads.find(({ bookmark }) => bookmark === onto);
    if (!owner) return { target: onto, ownsTarget: false };
    throw new KikiError(
      "failed",
      `${onto} is the bookmark of the thread ${owner.name}`,
      "give --onto another",
    );
  }
  const { bookmarks } = await world.watcher.view(repo.id);
  const taken = [
    ...bookmarks.keys(),
    ...others.filter(({ flow }) => !hasEnded(flow.stage)).map(({ target }) => target),
  ];
  const isTaken = (wanted: string) => clashingBookmark(wanted, taken) !== undefined;
  if (onto && (isTaken(onto) || bookmarkFor(onto, "") !== onto)) {
    throw new KikiError(
      "usage",
      `there is no bookmark ${onto}, and none can be made by that name`,
      "give --onto another",
    );
  }
  return { target: onto ?? firstFree(`deliver-${name}`, isTaken), ownsTarget: true };
}

/** What an earlier run of the epic shipped is not run again, so the new run has to start on top of it. */
async function inheritance(
  { world, repo }: Start,
  earlier: Delivery,
  target: { target: string; ownsTarget: boolean },
) {
  const db = world.repoDb(repo.id);
  const shipped = (await db.deliveryJobs(earlier.id)).filter(({ progress }) => progress.commit);
  const jobs: Job[] = shipped.map(({ brief, progress }) => ({
    brief,
    progress: { ...progress, step: null },
  }));
  const view = await world.watcher.view(repo.id);
  const tip = view.commits[view.bookmarks.get(earlier.target)?.[0] ?? ""];
  const isMerged = tip?.onTrunk || (await db.findThread(earlier.resultThreadId))?.merged;
  if (!tip || isMerged || jobs.length === 0) return { jobs, startsAt: null };
  if (!target.ownsTarget && !ancestors(view, ...(view.bookmarks.get(target.target) ?? [])).has(tip.commit)) {
    const cause = `the briefs that this epic has shipped are on ${earlier.target}, and not yet on ${target.target}`;
    throw new KikiError(
      "failed",
      cause,
      `run \`kk land ${earlier.resultThread ?? earlier.target}\`, or leave out --onto`,
    );
  }
  return { jobs, startsAt: tip.commit };
}

/** Checks a request, and makes its run. Stores nothing. `replaces` are the epic's runs that were never approved. */
export async function newDelivery(
  call: Start,
): Promise<{ delivery: Delivery; jobs: Job[]; replaces: Delivery[] }> {
  const { world, repo, args, env } = call;
  const source = args.from === "manifest" ? args.manifest : args.epic;
  if (!source) throw new KikiError("usage", "no file is named", "run `kk deliver --help`");
  const loaded = loadConfig({ home: world.home, repo, env });
  refuseBrokenConfig(loaded);
  const { deliver, paths } = loaded.config;
  const epicText = args.epic ? readEpic(args.epic) : "";
  const own = args.from === "manifest" ? readManifest(source) : null;
  const harnesses = chooseHarnesses(call, loaded);

  const epic = args.epic ? realpathSync(args.epic) : null;
  const name = slugOf(parse(args.epic ?? source).name) || "epic";
  const all = await world.repoDb(repo.id).deliveries();
  const same = all.filter((each) => (epic ? each.epic === epic : each.manifest === source));
  const replaces = same.filter(({ flow }) => !hasEnded(flow.stage));
  const unfinished = replaces.find(({ approvedAt }) => approvedAt !== null);
  if (unfinished) {
    const hint = `run \`kk deliver resume ${unfinished.id}\` or \`kk deliver cancel ${unfinished.id}\``;
    throw new KikiError("failed", `delivery ${unfinished.id} of ${name} has not ended`, hint);
  }
  const target = await chooseTarget(
    call,
    name,
    all.filter((each) => !replaces.includes(each)),
  );
  const earlier =
    args.from === "epic" ? same.find((each) => each.approvedAt !== null && each.manifest) : undefined;
  const inherited = earlier && (await inheritance(call, earlier, target));

  const id = randomBytes(3).toString("hex");
  const mode = args.mode ?? deliver.mode ?? (args.attended ? "staged" : "one-shot");
  const briefs =
    own?.briefs ?? (args.from === "direct" ? [directBrief(name, epicText, args.gate ?? null)] : []);
  const delivery: Delivery = {
    id,
    name,
    epic,
    manifest: own ? source : null,
    digest: own?.digest ?? null,
    extends: earlier?.id ?? null,
    ...target,
    startsAt: inherited?.startsAt ?? null,
    gateWorkspace: join(
      paths.workspaces_root ?? dirname(repo.root),
      `${basename(repo.root)}-kiki-gate-${id}`,
    ),
    ...harnesses,
    parallel: args.parallel ?? deliver.parallel,
    attempts: deliver.attempts,
    gateTimeoutSeconds: deliver.gate_timeout_seconds,
    flow: newFlow({ mode, review: args.review, budget: deliver.refine_budget }),
    planId: null,
    approvedAt: null,
    waiting: null,
    resultThreadId: randomUUID(),
    resultThread: null,
    createdAt: Date.now(),
    endedAt: null,
  };
  return { delivery, jobs: inherited?.jobs ?? jobsFor(briefs, []), replaces };
}
