import { isMap, isScalar, isSeq, parseDocument, stringify } from "yaml";
import type { Delta, Draft, DraftBrief } from "./answers.ts";
import { fieldName, lintManifest } from "./lint.ts";

const STYLE = { lineWidth: 0, aliasDuplicateObjects: false };

/** A model must fill every field of its schema, so an empty one is its way of leaving the field out. */
function withoutBlanks(brief: DraftBrief): Record<string, unknown> {
  const isBlank = (value: unknown) => value === null || (Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(brief).filter(([, value]) => !isBlank(value)));
}

/** The decomposer's answer as a manifest that a person can edit. */
export function draftText(draft: Draft): string {
  return stringify({ coverage_note: draft.coverage_note, briefs: draft.briefs.map(withoutBlanks) }, STYLE);
}

/** The approved manifest with the delta's briefs after its own, comments and extra keys kept. Or it throws. */
export function applyDelta(approved: string, delta: Delta, run: string): string {
  const known = new Set(lintManifest(approved).ids);
  const changed = delta.briefs.map((brief) => brief.id).filter((id) => known.has(id.trim()));
  if (changed.length > 0) {
    throw new Error(
      `the delta would change ${changed.join(", ")} of the approved manifest; it may only add briefs`,
    );
  }
  if (delta.briefs.length === 0) return approved;

  const document = parseDocument(approved.replace(/^\uFEFF/, ""));
  const top = isMap(document.contents) ? document.contents.items : [];
  const named = (name: string) =>
    top.find(({ key }) => isScalar(key) && fieldName(String(key.value)) === name);
  const briefs = named("briefs")?.value;
  if (!isSeq(briefs)) throw new Error('the approved manifest has no "briefs:" list of its own to add to');
  for (const brief of delta.briefs)
    document.addIn([named("briefs")?.key], document.createNode(withoutBlanks(brief)));

  if (!isSeq(document.get("deltas"))) document.set("deltas", document.createNode([]));
  const { trigger, provenance, coverage_note } = delta;
  const added = delta.briefs.map((brief) => brief.id);
  document.addIn(["deltas"], document.createNode({ run, trigger, provenance, added, coverage_note }));
  return document.toString(STYLE);
}
