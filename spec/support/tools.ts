import fs from "node:fs";
import path from "node:path";

/** Tests and benchmarks run from the project's root. */
export const PROJECT = process.cwd();
export const DIST = path.join(PROJECT, "dist");
export const KK = path.join(DIST, "kk.cjs");

/** The copy that set-up provided, else the machine's. */
export function findTool(name: string): string | undefined {
  const folders = [path.join(PROJECT, ".tools/bin"), ...(process.env.PATH ?? "").split(":")];
  return folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
}
