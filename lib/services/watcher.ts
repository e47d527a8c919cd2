import type { RepoView, Revision } from "../model/repo-view.ts";
import { eachRepo } from "./each-repo.ts";
import { RepoWatch } from "./repo-watch.ts";
import type { World } from "./world.ts";

const SAFETY_CHECK_MS = 60_000;

/** A view, with what the operations that led to it imply. */
export interface Sighting {
  view: RepoView;
  lastOperationAt: string;
  /** Twins in this view are an accident of concurrent operations. */
  raced: boolean;
  /** Recent operations from which only plain ones lead to this view. */
  plainSince: string[];
  /** The operations just before each recent undo or restore. */
  beforeUndo: string[];
}

export interface WatcherApi {
  /** The repo as it is now. No jj runs if nothing has changed. */
  view(repoId: string): Promise<RepoView>;
  sighting(repoId: string): Promise<Sighting>;
  headAt(repoId: string, operation: string, workspaceName: string): Promise<Revision | null>;
  /** Views wait from here until `resume`, so that nobody sees a thread parked on a scratch commit. */
  pause(repoId: string, holder: string): Promise<void>;
  resume(repoId: string, holder: string): Promise<void>;
  /** The twins could not be converged, so they are a person's to decide. */
  forgetRace(repoId: string): Promise<void>;
}

export function watcher(world: World): WatcherApi {
  const watches = eachRepo(world, (repo) => new RepoWatch(world, repo));
  world.on("actor.stopped", ({ actor }) => watches.all().map((watch) => watch.resume(actor)));
  setInterval(() => watches.all().map((watch) => watch.wake()), SAFETY_CHECK_MS).unref();
  const sighting = async (repoId: string) => (await watches.of(repoId)).look();
  return {
    sighting,
    view: async (repoId) => (await sighting(repoId)).view,
    headAt: async (repoId, operation, name) => (await watches.of(repoId)).headAt(operation, name),
    pause: async (repoId, holder) => (await watches.of(repoId)).pause(holder),
    resume: async (repoId, holder) => (await watches.of(repoId)).resume(holder),
    forgetRace: async (repoId) => (await watches.of(repoId)).forgetRace(),
  };
}
