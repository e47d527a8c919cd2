import type { Brief } from "./types.ts";

const HOW_BRIEFS_RUN = `How a manifest is carried out:
- Each brief goes to a coding agent of its own, in a fresh checkout that holds the work of the briefs that \
have shipped. The agent gets that brief's text, acceptance, scope and gate. It never sees the epic or the \
other briefs, and nobody is there to answer its questions.
- Briefs run in parallel as soon as their deps have shipped. Two whose scopes overlap run one after the other.
- A change to any file outside the brief's scope is sent back.
- The gate runs with sh, from the root of the checkout, with no terminal and a time limit. The checkout is a \
jj workspace, where git commands do not work.
- The gate runs before the work, with the deps already shipped, and must FAIL then. It must exit 0 after the \
work, again once the work is rebased onto whatever shipped meanwhile, and once more when every brief has shipped.
- Each brief becomes one commit, so the project must build and pass its tests after each.`;

const GOOD_BRIEFS = `What makes a good brief:
- It is one coherent change, with its own tests, that an agent can finish in one sitting and a person can \
review as one commit. Slice by behaviour. Do not split code from its tests, and do not pad: a small epic may \
need only one or two briefs.
- Its text stands alone: the goal and the reason for it, the files and existing code to build on, each exact \
name, signature, format and message that the epic fixes, the edge cases, and what to leave to other briefs. \
Where two briefs meet, state the interface in the same words in both.
- Its deps are every brief whose code it or its gate needs, and no others. A wide, shallow graph ships soonest.
- Its scope covers every file that it will write: tests, fixtures, docs, lock files, and the index or table \
where new code is registered. If many briefs would touch one file, let an early brief make that change for all.
- Its gate uses the project's own tools and exercises the new behaviour. The existing suite alone is no gate, \
since it passes already. Name the new test file, and beware of runners that exit 0 when nothing matches: \
\`test -f path/to/new.test.ts && <run that file>\` is safe. Add the build or type check if it is quick. A gate \
is deterministic, needs no network or secret, writes only ignored files, never pushes, deploys or installs \
anything globally, and still passes after the later briefs.`;

const quoted = (tag: string, text: string) => `<${tag}>\n${text.trim()}\n</${tag}>`;
const paragraphs = (...parts: (string | false | null)[]) => parts.filter(Boolean).join("\n\n");
const bullets = (items: string[]) => items.map((item) => `- ${item}`).join("\n");

export interface PlanningInput {
  epic: string;
  /** The last draft and what was wrong with it, in a later round. */
  revision: { draft: string; feedback: string[] } | null;
}

const READ_FIRST = `Read the repository before you plan: its README and agent instructions, its build and test \
commands, and the code that the epic touches. Take every path and command from what you find there. You can \
read, and change nothing.`;

function revise({ revision }: PlanningInput, answer: string): string | null {
  return (
    revision &&
    paragraphs(
      "Your last draft was sent back.",
      quoted("draft", revision.draft),
      quoted("feedback", revision.feedback.join("\n")),
      `Mend every point, and keep what was not questioned, ids included. Where a point is mistaken, say why in \
coverage_note. Answer with ${answer}.`,
    )
  );
}

export function decomposerPrompt(input: PlanningInput): string {
  return paragraphs(
    "You are the decomposer. Split the epic below into briefs that can be shipped one by one.",
    READ_FIRST,
    HOW_BRIEFS_RUN,
    GOOD_BRIEFS,
    `In coverage_note, go through the epic's requirements and name the briefs that meet each. Plan nothing that \
the epic does not ask for. Where it is ambiguous, choose the smallest reading that fits the code, and say so there.`,
    quoted("epic", input.epic),
    revise(input, "the whole manifest"),
  );
}

export function deltaPrompt(input: PlanningInput, approved: string, shipped: string[]): string {
  return paragraphs(
    `You are the decomposer. The epic below already has an approved manifest. Write a delta: only the NEW briefs \
that the epic needs as it reads now.`,
    `A delta only adds. One that repeats or changes an approved brief is refused whole, so use new ids. To alter \
what an approved brief builds, add a brief that depends on it; the approved gates must still pass at the end. \
If nothing is missing, answer with no briefs, and say why in trigger.`,
    `${shipped.length ? `Shipped already: ${shipped.join(", ")}. Their code may not be in this checkout yet.` : "No brief has shipped yet."} \
The other approved briefs will run along with yours.`,
    READ_FIRST,
    HOW_BRIEFS_RUN,
    GOOD_BRIEFS,
    quoted("epic", input.epic),
    quoted("approved-manifest", approved),
    revise(input, "the whole delta: every brief that is not in the approved manifest"),
  );
}

export function reviewerPrompt(epic: string | null, manifest: string, fixed: string[]): string {
  return paragraphs(
    `You are the adversarial reviewer of a delivery plan. Agents will carry out the manifest below with nobody \
watching. Try to break it now, while that is cheap: find a brief that cannot be built as scoped, or a part of \
the epic that no brief covers. Check its claims against the repository, which you can read but not change.`,
    HOW_BRIEFS_RUN,
    `For each brief, play its agent:
1. Could you do the work from this text alone? Do the files, functions and commands that it names exist, or \
does one of its deps make them?
2. Would you have to write a file outside its scope?
3. Does it need code from a brief that is not among its deps? Does it disagree with another about an interface?
4. Would its gate pass before the work, pass on a stub, be unable to pass, or be broken by a later brief? Does \
the gate do anything but check?`,
    epic === null
      ? "There is no epic. Take coverage_note, if there is one, as the goal."
      : "Then list the epic's requirements yourself, and find the brief for each. Do not take coverage_note's word for it.",
    fixed.length > 0 &&
      `These briefs were approved earlier and cannot change, so question only the rest: ${fixed.join(", ")}.`,
    `Answer "revise" only for a fault that would stop a brief or leave the epic unmet, with one question for each \
fault: the evidence, and the change that mends it. Report them all now, since rounds are few. Taste is no \
fault. If you find none, answer "accept".`,
    epic !== null && quoted("epic", epic),
    quoted("manifest", manifest),
  );
}

/** The agent's first message. */
export function briefPrompt(brief: Brief): string {
  return paragraphs(
    `Brief ${brief.id}${brief.title ? `: ${brief.title}` : ""}`,
    brief.brief,
    brief.acceptance.length > 0 && `Acceptance:\n${bullets(brief.acceptance)}`,
    brief.scope.length > 0 &&
      `Write only to these paths; any other change is sent back:\n${bullets(brief.scope)}`,
    brief.gate !== null &&
      `This gate fails now, and must exit 0 when you are done. Make it pass by doing the work, never by \
weakening what it checks:\n${brief.gate}`,
    `End your turn only when the work is complete. kiki then checks it, commits it and lands it, so do not rebase, \
push or move a bookmark yourself.`,
  );
}

/** A later message. It repeats the brief, since a program or a restarted agent may have no memory of it. */
export function retryPrompt(brief: Brief, setback: string): string {
  return paragraphs(
    `Not shipped yet: ${setback}`,
    "Mend that, then end your turn. The brief is unchanged:",
    briefPrompt(brief),
  );
}
