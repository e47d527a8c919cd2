import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export interface Checkout {
  /** For an added jj workspace, the main checkout that it belongs to. */
  root: string;
  kind: "jj" | "git";
}

/** The nearest repo around a directory. */
export function checkoutAround(directory: string): Checkout | null {
  const store = join(directory, ".jj", "repo");
  if (existsSync(store)) {
    const shared = statSync(store).isFile() ? resolve(dirname(store), readFileSync(store, "utf8")) : store;
    return { root: realpathSync(dirname(dirname(shared))), kind: "jj" };
  }
  if (existsSync(join(directory, ".git"))) return { root: directory, kind: "git" };
  return dirname(directory) === directory ? null : checkoutAround(dirname(directory));
}
