import { renameBookmark } from "../adapters/jj/workspaces.ts";
import type { Scope } from "../services/threads/scope.ts";
import type { Saga } from "./runner.ts";

export interface RenameState {
  name: string;
  slug: string;
  bookmarks: { from: string; to: string };
}

async function moveBookmark(scope: Scope, from: string, to: string): Promise<void> {
  await scope.locked(async () => {
    const { bookmarks } = await scope.view();
    if (bookmarks.has(from) && !bookmarks.has(to)) await renameBookmark(scope.jj, from, to);
  });
}

export const renameSaga: Saga<Scope, RenameState> = {
  name: "rename",
  steps: [
    {
      name: "bookmark",
      run: (scope, { bookmarks }) => moveBookmark(scope, bookmarks.from, bookmarks.to),
      undo: (scope, { bookmarks }) => moveBookmark(scope, bookmarks.to, bookmarks.from),
    },
    {
      name: "session",
      async run({ context, session }, { name, slug, bookmarks }) {
        const renamed = await session.rename(slug);
        const thread = await context.thread();
        const patch = {
          name,
          slug,
          unnamed: false,
          bookmark: bookmarks.to,
          session: { ...thread.session, name: renamed },
        };
        await context.db.patchThread(thread.id, patch);
      },
    },
  ],
};
