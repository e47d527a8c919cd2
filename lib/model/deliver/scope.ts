import picomatch from "picomatch";

const MAX_GLOB_LENGTH = 500;

const isExclusion = (glob: string) => glob.startsWith("!");
const isLiteral = (text: string) => !/[*?[\]{}()]/.test(text);
const tidy = (glob: string) =>
  glob
    .replace(/^!/, "")
    .split("/")
    .filter((segment) => segment !== "" && segment !== ".")
    .join("/") || "**";

/** Why this glob cannot be a scope, if it cannot. */
export function scopeProblem(glob: string): string | undefined {
  if (glob.length > MAX_GLOB_LENGTH) return `is over ${MAX_GLOB_LENGTH} characters long`;
  if (/(^!?|^!?\{([^}]*,)?)([/\\]|~\/|~$|[a-z]:[/\\])/i.test(glob)) return "must be relative to the repo";
  if (/(^|[/\\{,!(|])\.\.($|[/\\},)|])/.test(glob)) return 'must stay inside the repo, with no ".."';
  if (/\\(\w|\*\*)/.test(glob)) return "must separate folders with /";
  return undefined;
}

/** A glob covers the paths that it matches; a plain path covers itself and all below it. */
function covers(glob: string): (path: string) => boolean {
  const pattern = tidy(glob);
  const matches = picomatch(glob.endsWith("/") ? `${pattern}/**` : pattern, { dot: true });
  return (path) => path === pattern || path.startsWith(`${pattern}/`) || matches(path);
}

/** The paths that a brief with this scope may not write. No scope allows every path. */
export function outsideScope(scope: string[], paths: string[]): string[] {
  const allowed = scope.filter((glob) => !isExclusion(glob)).map(covers);
  const excluded = scope.filter(isExclusion).map(covers);
  return paths.filter(
    (path) => (allowed.length > 0 && !allowed.some((has) => has(path))) || excluded.some((has) => has(path)),
  );
}

/** Whether some path could lie in both scopes. In doubt it says yes. A brief with no scope claims nothing. */
export function scopesOverlap(left: string[], right: string[]): boolean {
  const claims = (scope: string[]) => scope.filter((glob) => !isExclusion(glob));
  return claims(left).some((a) => claims(right).some((b) => pathsMeet(segments(a, b), segments(b, a))));
}

function segments(glob: string, other: string): string[] {
  const pattern = tidy(glob);
  const parts = pattern.replace(/[^/]*(\{[^}]*|\([^)]*)\/.*/, "**").split("/");
  const last = parts.at(-1) ?? "";
  const isFolder =
    glob.endsWith("/") || tidy(other).startsWith(`${pattern}/`) || (isLiteral(last) && !/.\.\w+$/.test(last));
  return isFolder ? [...parts, "**"] : parts;
}

function pathsMeet(a: string[], b: string[]): boolean {
  const tried = new Set<number>();
  const from = (i: number, j: number): boolean => {
    const key = i * (b.length + 1) + j;
    if (i > a.length || j > b.length || tried.has(key)) return false;
    tried.add(key);
    const [x, y] = [a[i], b[j]];
    if (x === "**" || y === "**") return from(i + 1, j) || from(i, j + 1);
    if (x === undefined || y === undefined) return x === y;
    return namesMeet(x, y) && from(i + 1, j + 1);
  };
  return from(0, 0);
}

function namesMeet(a: string, b: string): boolean {
  if (a === b) return true;
  if (isLiteral(a)) return !isLiteral(b) && picomatch.isMatch(a, b, { dot: true });
  if (isLiteral(b)) return namesMeet(b, a);
  const head = (glob: string) => glob.replace(/[+@!]?[*?[{(].*/, "");
  const tail = (glob: string) => glob.replace(/.*[*?\]})]/, "");
  return (
    (head(a).startsWith(head(b)) || head(b).startsWith(head(a))) &&
    (tail(a).endsWith(tail(b)) || tail(b).endsWith(tail(a)))
  );
}

const LISTED_PATHS = 30;

/** What the agent is told if it has written outside its scope. */
export function scopeSetback(scope: string[], changed: string[]): string | null {
  const strays = outsideScope(scope, changed);
  if (strays.length === 0) return null;
  const more = strays.length > LISTED_PATHS ? ` and ${strays.length - LISTED_PATHS} more` : "";
  const listed = strays.slice(0, LISTED_PATHS).join(", ");
  return `these changes are outside the brief's scope, and must be undone: ${listed}${more}`;
}
