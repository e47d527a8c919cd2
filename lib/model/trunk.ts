/** What jj and git say about a repo's main branch. An empty string says nothing. */
export interface TrunkClues {
  /** The definition of jj's `trunk()`. */
  jjAlias: string;
  remoteHead: string;
  gitHead: string;
  gitDefault: string;
  /** Local and remote. */
  bookmarks: string[];
  /** Nearest first. */
  belowMainCheckout: string[];
}

const CUSTOMARY = ["main", "master", "trunk"];
const ONE_BOOKMARK = /^(?:present\()?"?([^\s"()@|]+)"?(?:@"?[^\s"()|]+"?)?\)?$/;

export function chooseTrunk(clues: TrunkClues, threadBookmarks: string[]): string | null {
  const possible = new Set(clues.bookmarks.filter((name) => !threadBookmarks.includes(name)));
  const candidates = [
    ONE_BOOKMARK.exec(clues.jjAlias)?.[1],
    clues.remoteHead,
    ...CUSTOMARY,
    clues.gitDefault,
    clues.gitHead,
    ...clues.belowMainCheckout,
    possible.size === 1 ? [...possible][0] : undefined,
  ];
  return candidates.find((name) => name && possible.has(name)) ?? null;
}
