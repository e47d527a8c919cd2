import type { TargetKind } from "../../wire/method.ts";
import { KikiError } from "./errors.ts";
import type { Repo } from "./repo.ts";
import { plainText } from "./text.ts";
import { isOpen, type Thread } from "./thread.ts";

export interface Directory {
  repos: Repo[];
  threads: Thread[];
}

export interface Place {
  repo: Repo | null;
  thread: Thread | null;
}

export interface Whereabouts {
  cwd: string;
  env: Partial<Record<"KIKI_THREAD" | "KIKI_SESSION" | "TMUX", string>>;
}

const MAX_CANDIDATES = 12;

export function placeOf({ repos }: Directory, thread: Thread): Place {
  return { repo: repos.find(({ id }) => id === thread.repoId) ?? null, thread };
}

function placeOfDirectory(directory: Directory, cwd: string): Place | null {
  const roots = [
    ...directory.repos.map((repo) => ({ root: repo.root, repo, thread: null })),
    ...directory.threads
      .filter(isOpen)
      .map((thread) => ({ root: thread.workspace, ...placeOf(directory, thread) })),
  ];
  const around = roots.filter(({ root }) => `${cwd}/`.startsWith(`${root}/`));
  return around.sort((a, b) => b.root.length - a.root.length)[0] ?? null;
}

/** `$TMUX` is the server's socket, its pid and the session's number. */
const isSessionOf = ({ TMUX, KIKI_SESSION }: Whereabouts["env"], { id, session }: Thread) =>
  TMUX !== undefined &&
  (KIKI_SESSION === id || TMUX.endsWith(`,${session.serverPid},${session.id?.slice(1)}`));

/** Where a caller is: by `KIKI_THREAD`, then the tmux session, then the working directory. */
export function locate(directory: Directory, { cwd, env }: Whereabouts): Place {
  const own = directory.threads.find(({ id }) => id === env.KIKI_THREAD);
  if (own) return placeOf(directory, own);
  const here = placeOfDirectory(directory, cwd);
  const inSession = directory.threads.find((thread) => isOpen(thread) && isSessionOf(env, thread));
  if (inSession && !here?.thread && (!here || here.repo?.id === inSession.repoId))
    return placeOf(directory, inSession);
  return { repo: here?.repo ?? null, thread: here?.thread ?? null };
}

function candidates(directory: Directory, threads: Thread[], repo: Repo | null): string {
  const names = threads.map((thread) =>
    thread.repoId === repo?.id ? thread.name : `${placeOf(directory, thread).repo?.name}/${thread.name}`,
  );
  const more = names.length > MAX_CANDIDATES ? ", … (`kk ls --all` has the rest)" : "";
  return plainText(names.slice(0, MAX_CANDIDATES).join(", ")) + more;
}

function whichThread(directory: Directory, repo: Repo | null): string {
  const open = directory.threads.filter((thread) => isOpen(thread) && (!repo || thread.repoId === repo.id));
  return open.length ? `name one of: ${candidates(directory, open, repo)}` : "run `kk new` to make one";
}

/** `name`, `repo/name` or an id. The caller's own repo goes first, and open threads before closed ones. */
export function findThread(directory: Directory, name: string, repo: Repo | null): Thread {
  const wanted = name.normalize();
  const named = (thread: Thread) => thread.name.normalize() === wanted;
  const ways = [
    (thread: Thread) => thread.id === name,
    (thread: Thread) => named(thread) && thread.repoId === repo?.id,
    (thread: Thread) => `${placeOf(directory, thread).repo?.name}/${thread.name}`.normalize() === wanted,
    named,
  ];
  for (const matches of ways) {
    const all = directory.threads.filter((thread) => thread.lifecycle !== "Destroyed" && matches(thread));
    const [first, ...others] = all.some(isOpen) ? all.filter(isOpen) : all.reverse();
    if (!first) continue;
    if (others.every(({ repoId }) => repoId === first.repoId)) return first;
    const choices = candidates(directory, [first, ...others], null);
    throw new KikiError(
      "failed",
      `more than one thread is named ${plainText(name)}`,
      `name one of: ${choices}`,
    );
  }
  // A destroyed thread may have left its transcript.
  const destroyed = directory.threads.findLast(
    (thread) => named(thread) && (!repo || thread.repoId === repo.id),
  );
  if (destroyed) return destroyed;
  throw new KikiError("failed", `no thread is named ${plainText(name)}`, whichThread(directory, repo));
}

export function resolveTarget(
  directory: Directory,
  kind: TargetKind,
  name: string | undefined,
  here: Place,
): Place {
  if (kind === "none") return { repo: null, thread: null };
  if (kind === "repo-if-any") return here;
  if (name !== undefined && kind !== "repo")
    return placeOf(directory, findThread(directory, name, here.repo));
  if (!here.repo) {
    const hint =
      kind === "repo" || !directory.threads.some(isOpen)
        ? "run `kk init` in the repo"
        : whichThread(directory, null);
    throw new KikiError("failed", "this directory is not in a repo that kiki knows", hint);
  }
  if (here.thread || kind === "repo" || kind === "thread-if-any") return here;
  const [only, another] = directory.threads.filter(
    (thread) => thread.repoId === here.repo?.id && isOpen(thread),
  );
  if (kind === "thread-or-only" && only && !another) return placeOf(directory, only);
  throw new KikiError("usage", "this directory belongs to no thread", whichThread(directory, here.repo));
}
