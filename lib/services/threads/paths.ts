import { basename, dirname, join } from "node:path";
import { repoPaths } from "../../model/home.ts";
import type { Thread, ThreadKey } from "../../model/thread.ts";

export const pipesOf = (home: string, { repoId, id }: ThreadKey) =>
  join(repoPaths(home, repoId).directory, "panes", id);

/** The thread's recovery folders all start with this. */
export const recoveryOf = (home: string, { repoId, id, workspaceName }: Thread) =>
  join(repoPaths(home, repoId).recovery, `${workspaceName.replaceAll("/", "-")}-${id.slice(-8)}`);

/** Beside the workspace, so that one rename takes it there. */
export const besideWorkspace = ({ workspace, id }: Thread, purpose: string) =>
  join(dirname(workspace), `.${basename(workspace).slice(0, 40)}-${purpose}-${id.slice(-8)}`);
