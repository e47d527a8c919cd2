import picomatch from "picomatch";

/** Patterns as a .gitignore has them, tested against paths from the repo's root. */
export interface Patterns {
  /** Whether this very path is named. */
  names(path: string, isDirectory: boolean): boolean;
  /** Whether the path, or a folder above it, is named. */
  matches(path: string, isDirectory: boolean): boolean;
  /** Whether a pattern spells out a way into this folder, as `build/keys/*.pem` does for `build`. */
  leadsInto(directory: string): boolean;
  /** The patterns that are plain paths. */
  literals: string[];
}

const AS_GIT = { dot: true, nonegate: true, noextglob: true };

export const reachesOutside = (pattern: string): boolean =>
  pattern.startsWith("~/") || pattern.split("/").includes("..");

export function patternsOf(lines: readonly string[]): Patterns {
  const rules = lines
    .map((line) => line.trim())
    .filter((line) => !line.startsWith("#"))
    .flatMap((line) => {
      const body = line.replace(/^!/, "").replace(/\/$/, "");
      const path = body.replace(/^\.?\//, "");
      if (path === "") return [];
      const glob = body.includes("/") ? path : `**/${path}`;
      const regex = picomatch.makeRe(glob, AS_GIT);
      return { path, glob, regex, negated: line.startsWith("!"), directoriesOnly: line.endsWith("/") };
    });
  const wanted = rules.filter(({ negated }) => !negated);

  // Most paths match nothing, and one expression says so fastest.
  const any = new RegExp(rules.map(({ regex }) => regex.source).join("|"));
  const lastRule = (path: string, isDirectory: boolean) =>
    any.test(path)
      ? rules.findLast(({ regex, directoriesOnly }) => (isDirectory || !directoriesOnly) && regex.test(path))
      : undefined;

  function matches(path: string, isDirectory: boolean): boolean {
    const last = lastRule(path, isDirectory);
    if (last) return !last.negated;
    const slash = path.lastIndexOf("/");
    return slash > 0 && matches(path.slice(0, slash), true);
  }

  return {
    names: (path, isDirectory) => lastRule(path, isDirectory)?.negated === false,
    matches,
    leadsInto(directory) {
      const names = directory.split("/");
      return wanted.some(({ glob }) => {
        const parts = glob.split("/");
        const anyDepth = parts.indexOf("**");
        if (anyDepth === 0) return parts.length > 2 && picomatch(parts[1] ?? "", AS_GIT)(names.at(-1) ?? "");
        const fixed = anyDepth < 0 ? parts.length - 1 : anyDepth;
        if (anyDepth < 0 && names.length > fixed) return false;
        return names.slice(0, fixed).every((name, index) => picomatch(parts[index] || "*", AS_GIT)(name));
      });
    },
    literals: wanted.map(({ path }) => path).filter((path) => !/[*?[{\\]/.test(path)),
  };
}
