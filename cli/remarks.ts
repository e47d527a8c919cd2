import type { Remarked } from "../wire/methods/threads.ts";
import { remark, warn } from "./output.ts";

export function showRemarks({ notes, warnings }: Remarked): void {
  for (const note of notes) remark(note);
  for (const warning of warnings) warn(warning);
}
