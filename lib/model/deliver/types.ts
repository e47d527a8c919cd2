export const RISKS = ["low", "medium", "high"] as const;

export interface Brief {
  id: string;
  brief: string;
  /** Null only in a direct run that was given no gate. */
  gate: string | null;
  deps: string[];
  title: string | null;
  kind: string | null;
  risk: (typeof RISKS)[number] | null;
  scope: string[];
  acceptance: string[];
}

export interface Manifest {
  briefs: Brief[];
  coverageNote: string | null;
}

export interface Problem {
  line: number;
  brief: string | null;
  message: string;
}

export function describeProblem({ line, brief, message }: Problem): string {
  return `line ${line}: ${brief ? `${brief}: ` : ""}${message}`;
}

/** Why a run or a brief stopped, and what the person can do about it. */
export interface Trouble {
  error: string;
  next: string;
}

/** The brief's title, or the start of its text. */
export function headline(brief: Brief): string {
  const line = (brief.title ?? brief.brief).trim().split("\n")[0] ?? "";
  const letters = [...line.replace(/^#+\s*/, "")];
  return letters.length > 72 ? `${letters.slice(0, 71).join("")}…` : letters.join("");
}
