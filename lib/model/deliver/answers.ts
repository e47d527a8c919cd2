import * as v from "valibot";
import { RISKS } from "./types.ts";

// What the planners must answer. Each has a JSON Schema, for the model, and a check, because no harness can
// be relied on to enforce it. The check is of shape alone: what the lint can find goes back for another round.

const words = v.pipe(v.string(), v.trim(), v.nonEmpty("must not be empty"));
const list = v.nullish(v.array(v.string()));

const draftBrief = v.looseObject({
  id: v.string(),
  title: v.nullish(v.string()),
  kind: v.nullish(v.string()),
  risk: v.nullish(v.string()),
  brief: v.string(),
  deps: list,
  scope: list,
  acceptance: list,
  gate_command: v.string(),
});

const draft = v.object({
  coverage_note: words,
  briefs: v.pipe(v.array(draftBrief), v.nonEmpty("must hold one brief or more")),
});

const delta = v.object({
  trigger: words,
  provenance: words,
  coverage_note: words,
  briefs: v.array(draftBrief),
});

const review = v.pipe(
  v.object({
    verdict: v.picklist(["accept", "revise"]),
    summary: words,
    questions: v.array(v.object({ brief: v.nullish(v.string()), question: words })),
  }),
  v.check(
    (answer) => answer.verdict === "accept" || answer.questions.length > 0,
    "asks to revise, but not what",
  ),
);

export type DraftBrief = v.InferOutput<typeof draftBrief>;
export type Draft = v.InferOutput<typeof draft>;
export type Delta = v.InferOutput<typeof delta>;
export type Review = v.InferOutput<typeof review>;

export interface AnswerFormat<T> {
  schema: Record<string, unknown>;
  /** Throws, with the reason, unless the answer fits. */
  read(answer: unknown): T;
}

type Schema = Record<string, unknown>;

// Codex's strict mode wants every property required, and no others allowed.
const object = (properties: Record<string, Schema>): Schema => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const string = (description: string): Schema => ({ type: "string", description });
const strings = (description: string): Schema => ({ type: "array", items: { type: "string" }, description });

const briefs: Schema = {
  type: "array",
  items: object({
    id: string("Unique. Lower-case letters, digits and dashes, starting with a letter."),
    title: string("The subject of the brief's commit: imperative, 72 characters at most."),
    kind: string("One word, such as feature, fix, refactor, test or docs."),
    risk: { type: "string", enum: RISKS },
    brief: string("The whole task, for an agent that has seen neither the epic nor the other briefs."),
    deps: strings("Ids of the briefs that must ship first."),
    scope: strings("Globs, relative to the repository, of every file that the brief may write."),
    acceptance: strings("Behaviour that can be observed once the brief is done."),
    gate_command: string("One sh command that fails before the work and exits 0 after it."),
  }),
};
const coverageNote = string("Each requirement of the epic, and the briefs that meet it.");

function format<T>(who: string, check: v.GenericSchema<unknown, T>, schema: Schema): AnswerFormat<T> {
  return {
    schema,
    read(answer) {
      if (answer === undefined || answer === null) throw new Error(`the ${who} gave no answer`);
      const result = v.safeParse(check, answer);
      if (result.success) return result.output;
      const [issue] = result.issues;
      const place = v.getDotPath(issue) ?? "it";
      throw new Error(`the ${who}'s answer does not fit its schema: ${place}: ${issue.message}`);
    },
  };
}

export const DRAFT = format("decomposer", draft, object({ briefs, coverage_note: coverageNote }));

export const DELTA = format(
  "decomposer",
  delta,
  object({
    trigger: string("What the epic now asks for that the approved manifest does not cover."),
    provenance: string("Where that comes from: the passages of the epic, or the files, that show it."),
    briefs,
    coverage_note: coverageNote,
  }),
);

export const REVIEW = format(
  "reviewer",
  review,
  object({
    summary: string("What you checked and what you found, in two or three sentences."),
    questions: {
      type: "array",
      items: object({
        brief: { type: ["string", "null"], description: "The brief's id, or null for a gap in coverage." },
        question: string("The fault, the evidence for it, and the change that would mend it."),
      }),
    },
    verdict: { type: "string", enum: ["accept", "revise"] },
  }),
);
