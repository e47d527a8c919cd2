/** A description that kiki wrote, as hashes of its text and of the diff that it was about. */
export interface WrittenDescription {
  changeId: string;
  /** The last is the newest. The one before it still counts, in case a crash came before jj had the newest. */
  textHashes: string[];
  diffHash: string;
}

/** Whether the text is kiki's to replace. A description that someone emptied is theirs too. */
export function isKikis(
  description: string,
  textHash: string,
  written: WrittenDescription | undefined,
): boolean {
  return written ? written.textHashes.includes(textHash) : description.trim() === "";
}
