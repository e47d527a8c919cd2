import { KikiError } from "../../model/errors.ts";
import { plainText } from "../../model/text.ts";
import type { Harness } from "../../ports/harness.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { shell } from "./shell.ts";

const HARNESSES: readonly Harness[] = [claudeCode, codex, shell];

export function harnessNamed(name: string): Harness {
  const harness = HARNESSES.find((candidate) => candidate.name === name);
  if (harness) return harness;
  const names = HARNESSES.map((candidate) => candidate.name).join(", ");
  throw new KikiError(
    "usage",
    `there is no harness named "${plainText(name)}"`,
    `pass --harness with one of: ${names}`,
  );
}
