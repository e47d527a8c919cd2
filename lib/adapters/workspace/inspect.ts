import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DirectoryFacts } from "../../model/threads/faults.ts";
import { storeOf, workspaceNameAt, workspacePaths } from "../jj/workspace-files.ts";

interface Whereabouts {
  workspace: string;
  workspaceName: string;
}

function directoryAt(path: string) {
  try {
    const stat = statSync(path);
    return stat.isDirectory() ? { path: realpathSync.native(path), inode: stat.ino } : null;
  } catch {
    return null;
  }
}

export const inodeOf = (path: string) => directoryAt(path)?.inode ?? null;

/** A pointer that leads nowhere counts, as a move breaks it. */
export function holdsWorkspace(directory: string, root: string, name: string): boolean {
  return workspaceNameAt(directory) === name && [null, storeOf(root)].includes(storeOf(directory));
}

/** For several of a repo's workspaces at one moment. */
export function directoryInspector(root: string): (thread: Whereabouts) => DirectoryFacts {
  const store = storeOf(root);
  const paths = store ? workspacePaths(store) : null;
  return ({ workspace, workspaceName }) => {
    const found = directoryAt(workspace);
    const path = paths?.get(workspaceName) ?? workspace;
    const recorded = (path === workspace ? found : directoryAt(path))?.path;
    const elsewhere = recorded && recorded !== found?.path && holdsWorkspace(recorded, root, workspaceName);
    return {
      found: found && {
        ...found,
        name: workspaceNameAt(workspace),
        ofAnotherRepo: ![null, store].includes(storeOf(workspace)),
      },
      recordedAt: elsewhere ? recorded : null,
    };
  };
}

export const inspectDirectory = (root: string, thread: Whereabouts) => directoryInspector(root)(thread);

/** Looks beside where the workspace was, and one level further down. */
export function findMovedWorkspace(root: string, { workspace, workspaceName }: Whereabouts): string[] {
  const inside = (folder: string) => {
    try {
      const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
      return entries.map(({ name }) => join(folder, name));
    } catch {
      return [];
    }
  };
  const near = [...new Set([dirname(workspace), dirname(root), dirname(dirname(workspace))])].flatMap(inside);
  const candidates = new Set([...near, ...inside(dirname(workspace)).flatMap(inside)]);
  return [...candidates].filter((path) => path !== workspace && holdsWorkspace(path, root, workspaceName));
}
