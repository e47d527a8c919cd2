import { describe, expect, test } from "vitest";
import { type Candidate, changesAnything, planPublish } from "../../lib/model/publish/plan.ts";
import { publishLines } from "../../lib/model/publish/plan-text.ts";
import { pollDelayMs, pullNews } from "../../lib/model/publish/poll.ts";
import { blankPublication } from "../../lib/model/publish/publication.ts";
import type { PullRequest } from "../../lib/model/publish/pull-request.ts";
import {
  fromEditorText,
  pickRepoTemplate,
  proposeText,
  toEditorText,
} from "../../lib/model/publish/pull-text.ts";
import { stackComment } from "../../lib/model/publish/stack-comment.ts";
import type { OutgoingCommit } from "../../lib/model/publish/tidy.ts";

const chain = (base: string, ...commits: (Partial<OutgoingCommit> & { id: string })[]): OutgoingCommit[] =>
  commits.map((commit, i) => ({
    ...{ changeId: `z${commit.id}`, parents: [commits[i - 1]?.id ?? base], description: `Do ${commit.id}\n` },
    ...{
      empty: false,
      conflict: false,
      divergent: false,

      checkedOut: false,
      attributed: true,
    },
    files: [],
    ...commit,
  }));

const pull = (fields: Partial<PullRequest> = {}) =>
  ({
    ...{ id: "PR", number: 7, title: "Old title", state: "ready", draft: false, ci: "none", head: "a" },
    ...{ base: "main", baseCommit: "m", baseExists: true, commits: ["a"], ...fields },
  }) as PullRequest;

const candidate = (fields: Partial<Candidate> = {}): Candidate => ({
  ...{
    threadId: "t",
    name: "auth",
    branch: "auth",
    base: "main",
    stackedOn: null,
    remoteHead: null,
    pull: null,
  },
  ...{ commits: chain("m", { id: "a" }), text: { title: "Add auth", body: "" }, ...fields },
});

const OPTIONS = {
  ready: false,
  refresh: false,
  trunks: ["main"],
  privatePaths: new Set([".env"]),
  forkOf: null,
};
const plan = (...candidates: Candidate[]) => planPublish(candidates, OPTIONS);

describe("the plan", () => {
  test("names every commit, file and tidying, and no text can repaint it", () => {
    const commits = chain(
      "m",
      { id: "a", description: "", files: [{ status: "added", path: "a\n\x1b[2J.txt" }] },
      { id: "b", description: "", empty: true },
      { id: "c", conflict: true },
      { id: "d", description: "" },
    );
    expect(publishLines(plan(candidate({ commits }))).join("\n")).toBe(
      `auth: new draft pull request "Add auth"
  base main
  push new branch auth
  a (no description) → described as "Add auth"
    A a \ufffd[2J.txt
  b (blank) → stepped over
  c Do c → folded into d, as its conflict was resolved later
  d (no description) → described as "Do c"`,
    );
  });

  test("forces a push exactly when the remote's commit would be left behind", () => {
    const published = { remoteHead: "a", pull: pull() };
    const pushOf = (fields) => plan(candidate({ ...published, ...fields }))[0].push;
    expect(changesAnything(plan(candidate(published))[0])).toBe(false);
    expect(pushOf({ commits: chain("m", { id: "a" }, { id: "b", description: "" }) })).toBe("forward");
    expect(pushOf({ commits: chain("m", { id: "a2" }) })).toBe("force");
    const parent = candidate({ branch: "lower", commits: chain("m", { id: "p", description: "" }) });
    expect(plan(parent, candidate({ ...published, commits: chain("p", { id: "a" }) }))[1].push).toBe("force");
  });

  test("reopens a closed pull request while GitHub allows it, and else opens another", () => {
    const closed = pull({ state: "closed", base: "lower", baseExists: false });
    expect(plan(candidate({ pull: closed, remoteHead: "a" }))).toMatchObject([
      { reopen: true, restoreBase: { branch: "lower", commit: "m" }, retargetFrom: "lower", text: null },
    ]);
    expect(plan(candidate({ pull: closed }))).toMatchObject([{ pull: null, replaces: 7, reopen: false }]);
  });

  test.each([
    ["still has a conflict", { commits: chain("m", { id: "a", conflict: true }) }],
    [
      "private file",
      { commits: chain("m", { id: "a", files: [{ status: "added", path: ".env" }] }, { id: "b" }) },
    ],
    ["divergent", { commits: chain("m", { id: "a", divergent: true }) }],
    ["never pushes to the trunk", { branch: "main" }],
    ["title over 256", { text: { title: "x".repeat(257), body: "" } }],
  ])("refuses: %s", (cause, fields) => {
    expect(() => plan(candidate(fields))).toThrow(cause);
  });
});

describe("a pull request's text", () => {
  test("comes from the descriptions and the repo's template", () => {
    expect(
      proposeText("auth", ["", "Add login\n\nWith a form.\n"], "\ufeff## Tests\r\n- [ ] ran\r\n"),
    ).toEqual({
      title: "Add login",
      body: "With a form.\n\n## Tests\n- [ ] ran",
    });
    expect(proposeText("auth", ["One\n\nWhy\n", "Two\n"], "")).toEqual({
      title: "auth",
      body: "- One\n\n  Why\n- Two",
    });
    expect(pickRepoTemplate(["docs/pull_request_template.md", ".github/PULL_REQUEST_TEMPLATE.md"])).toMatch(
      /^.github/,
    );
  });

  test("survives the editor, however that saves it", () => {
    const text = { title: "#1 fix", body: "    indented\n\n# Heading" };
    const saved = toEditorText(text, "auth → main");
    expect(fromEditorText(saved)).toEqual(text);
    expect(fromEditorText(`\ufeff\r\n${saved.replaceAll("\n", "\r\n")}`)).toEqual(text);
    expect(fromEditorText(toEditorText({ title: "", body: "" }, "auth → main"))).toBeNull();
  });

  test("the stack comment lists the whole tree, and a lone pull request has none", () => {
    const rows = [1, 2, 3, 4, 9].map((number) => ({ number, parent: { 2: 1, 3: 2, 4: 1 }[number] ?? null }));
    expect(stackComment(rows, 3)).toMatch(/\n- #1\n {2}- #2\n {4}- #3 ← this pull request\n {2}- #4$/);
    expect(stackComment(rows, 9)).toBeNull();
  });
});

describe("polling", () => {
  test("backs off to a limit, and waits as long as GitHub asks", () => {
    expect([0, 1, 2, 50].map((failures) => pollDelayMs(60_000, failures) / 60_000)).toEqual([1, 2, 4, 15]);
    expect(pollDelayMs(60_000, 1, 3_000_000)).toBe(3_000_000);
  });

  test("tells each piece of news once", () => {
    const pushed = { branch: "auth", commit: "a", changeId: "za" };
    const news = (before, now) =>
      pullNews({ ...blankPublication("t"), pushed, ownHeads: ["a", "b"], pull: pull(before) }, pull(now))
        .map(({ body }) => body)
        .join();
    expect(news({}, { ci: "red" })).toMatch("failed");
    expect(news({ ci: "red" }, { ci: "red" })).toBe("");
    expect(news({}, { state: "closed" })).toMatch("closed without merging");
    expect(news({}, { state: "closed", baseExists: false })).toBe("");
    expect(news({}, { head: "b" })).toBe("");
    expect(news({}, { head: "r", commits: ["a", "r"] })).toMatch("else pushed");
    expect(news({}, { head: "r", commits: ["r"] })).toMatch("force-pushed");
    expect(news({ head: "r" }, { head: "r" })).toBe("");
  });
});
