import { MAX_BRIEFS, readDocument, TOO_MANY_BRIEFS, Unreadable, type Value } from "./document.ts";
import { sortByDeps } from "./graph.ts";
import { scopeProblem } from "./scope.ts";
import { type Brief, type Manifest, type Problem, RISKS } from "./types.ts";

export interface Lint {
  /** Null unless there is no problem. */
  manifest: Manifest | null;
  ids: string[];
  problems: Problem[];
}

const ID = /^[a-z][a-z0-9-]*$/;
const MIN_BRIEF_LENGTH = 10;

type Mapping = Extract<Value, { kind: "map" }>;
type Report = (line: number, message: string) => void;
interface Text {
  text: string;
  line: number;
}
interface Entry {
  brief: Brief;
  idLine: number;
  deps: Text[];
  depsLine: number;
}

/** Reads a manifest, and reports every problem in it at once. */
export function lintManifest(source: string): Lint {
  try {
    return lintDocument(readDocument(source));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return { manifest: null, ids: [], problems: [{ line: error.line, brief: null, message: error.message }] };
  }
}

function lintDocument(root: Value): Lint {
  if (root.kind === "nothing") throw new Unreadable(1, 'the manifest is empty; it needs a "briefs:" list');
  const list = root.kind === "map" ? field(root, "briefs") : undefined;
  if (root.kind !== "map" || !list)
    throw new Unreadable(root.line, 'the manifest has no "briefs:" list at its top');
  if (list.kind !== "list" || list.items.length === 0) {
    throw new Unreadable(list.line, '"briefs" must be a list of one brief or more');
  }
  if (list.items.length > MAX_BRIEFS) throw new Unreadable(list.line, TOO_MANY_BRIEFS);

  const problems: Problem[] = [];
  const reportFor =
    (brief: string | null): Report =>
    (line, message) =>
      problems.push({ line, brief, message });
  const entries = list.items.flatMap((item) => {
    if (item.kind === "map") return [readBrief(item, reportFor)];
    reportFor(null)(item.line, "a brief must be a mapping with id, brief and gate_command");
    return [];
  });
  const named = entries.filter((entry) => entry.brief.id !== "");
  checkReferences(named, reportFor);
  const note = field(root, "coverage_note");
  const coverageNote = texts(note, "coverage_note", () => {}).map(({ text }) => text);
  return {
    manifest: problems.length
      ? null
      : { briefs: entries.map((entry) => entry.brief), coverageNote: coverageNote.join("\n") || null },
    ids: named.map((entry) => entry.brief.id),
    problems: problems.sort((a, b) => a.line - b.line),
  };
}

/** `dependsOn` and `Depends-On` are `depends_on`: passing over one as an extra key would drop a dependency. */
export const fieldName = (key: string) => key.toLowerCase().replace(/[-_\s]/g, "");

function field(map: Mapping, ...names: string[]): Value | undefined {
  for (const name of names) {
    const value =
      map.entries.get(name) ?? [...map.entries].find(([key]) => fieldName(key) === fieldName(name))?.[1];
    if (value) return value;
  }
  return undefined;
}

/** Undefined once a problem has been reported; empty text where there is nothing. */
function text(value: Value | undefined, name: string, report: Report): string | undefined {
  if (!value || value.kind === "nothing") return "";
  if (value.kind !== "text") {
    const cause =
      value.kind === "list" ? "a list (text that starts with [" : 'a mapping (text that holds ": "';
    report(value.line, `${name} must be text, not ${cause} needs quotes)`);
  } else if (value.tag) {
    report(
      value.line,
      `${name} starts with "${value.tag}", which YAML drops as a tag; put the text in quotes`,
    );
  } else if (value.text.includes("\0")) {
    report(value.line, `${name} holds a NUL character`);
  } else {
    return value.text.trim();
  }
  return undefined;
}

/** A list of texts. One text alone is a list of one. */
function texts(value: Value | undefined, name: string, report: Report): Text[] {
  if (!value || value.kind === "nothing") return [];
  return (value.kind === "list" ? value.items : [value]).flatMap((item) => {
    const found = text(item, `an entry of ${name}`, report);
    if (found === "") report(item.line, `${name} has an empty entry`);
    return found ? [{ text: found, line: item.line }] : [];
  });
}

function readBrief(map: Mapping, reportFor: (id: string | null) => Report): Entry {
  const required = (report: Report, name: string, ...others: string[]): Text => {
    const value = field(map, name, ...others);
    const line = value?.line ?? map.line;
    const found = text(value, name, report);
    if (found === "") report(line, `${name} is ${value ? "empty" : "missing"}`);
    return { text: found ?? "", line };
  };
  const id = required(reportFor(null), "id");
  const report = reportFor(id.text || null);
  const optional = (name: string) => text(field(map, name), name, report) || null;
  if (id.text && !ID.test(id.text)) {
    report(id.line, `the id "${id.text}" must start with a-z, and hold only a-z, 0-9 and -`);
  }

  const body = required(report, "brief", "agent_brief");
  if (body.text && [...body.text.slice(0, 2 * MIN_BRIEF_LENGTH)].length < MIN_BRIEF_LENGTH) {
    report(body.line, `brief is too short: it needs ${MIN_BRIEF_LENGTH} characters or more`);
  }
  const gate = required(report, "gate_command", "test_plan");

  const riskText = optional("risk");
  const risk = RISKS.find((name) => name === riskText?.toLowerCase()) ?? null;
  if (riskText && !risk) {
    report(field(map, "risk")?.line ?? map.line, `risk is "${riskText}"; it must be low, medium or high`);
  }

  const scope = texts(field(map, "scope"), "scope", report);
  for (const glob of scope) {
    const problem = scopeProblem(glob.text);
    if (problem) report(glob.line, `the scope "${glob.text.slice(0, 80)}" ${problem}`);
  }

  const acceptance = field(map, "acceptance");
  if (acceptance?.kind === "nothing" || (acceptance?.kind === "list" && acceptance.items.length === 0)) {
    report(acceptance.line, "acceptance is empty; fill it or leave it out");
  }

  const depsField = field(map, "deps", "depends_on");
  const deps = texts(depsField, "deps", report);
  return {
    idLine: id.line,
    deps,
    depsLine: depsField?.line ?? map.line,
    brief: {
      id: id.text,
      brief: body.text,
      gate: gate.text,
      deps: [...new Set(deps.map((dep) => dep.text))],
      title: optional("title"),
      kind: optional("kind"),
      risk,
      scope: scope.map((glob) => glob.text),
      acceptance: texts(acceptance, "acceptance", report).map((item) => item.text),
    },
  };
}

function checkReferences(entries: Entry[], reportFor: (id: string) => Report): void {
  const byId = new Map<string, Entry>();
  for (const entry of entries) {
    const { id } = entry.brief;
    const first = byId.get(id);
    if (first) reportFor(id)(entry.idLine, `duplicate id "${id}": line ${first.idLine} has it already`);
    else byId.set(id, entry);
  }
  for (const { brief, deps } of entries) {
    for (const dep of deps.filter(({ text }) => !byId.has(text))) {
      const hint = /[,\s]/.test(dep.text) ? "write several as a list, [a, b]" : "no brief has that id";
      reportFor(brief.id)(dep.line, `unknown dependency "${dep.text}": ${hint}`);
    }
  }
  for (const cycle of sortByDeps([...byId.values()].map((entry) => entry.brief)).cycles) {
    const entry = byId.get(cycle[0] ?? "");
    if (entry) reportFor(entry.brief.id)(entry.depsLine, `dependency cycle: ${cycle.join(" -> ")}`);
  }
}
