import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { classify } from "../../lib/model/cascade/classify.ts";
import { EMPTY_REPORT, noteOf, withFiles } from "../../lib/model/cascade/note.ts";
import { mergedByAccident, missedOperations } from "../../lib/model/cascade/operations.ts";
import { grantable } from "../../lib/model/locks.ts";

/** `{ id: "parent ids" }`. A change is named by the id's letters, so `p1` and `p2` are versions of one. */
function classified(graph, { parent, child, base = "p1", flags = {}, stale = false, raced = false }) {
  const revision = (commit) => ({ commit, change: commit.replace(/\d+$/, "") });
  const commit = ([id, parents]) => ({
    ...revision(id),
    ...{ parents: parents.split(" ").filter(Boolean), subject: `Subject ${id}`, onTrunk: id === "main" },
    ...{ blank: false, conflict: false, divergent: false, ...flags[id] },
  });
  const commits = Object.fromEntries(
    Object.entries({ main: "", ...graph }).map((row) => [row[0], commit(row)]),
  );
  const view = { commits, workspaces: new Map(Object.entries({ parent, child })), bookmarks: new Map() };
  const named = (name) => ({ id: name, name, workspaceName: name, bookmark: name, checkpoint: null });
  const thread = { ...named("child"), follows: { parentId: "parent", state: "live", base: revision(base) } };
  const head = commits[child];
  const need = classify({ view, thread, threads: [named("parent"), thread], head, disk: head, stale, raced });
  return [need.obstacle?.reason ?? need.kind, need.rebase?.commit, need.to?.commit].filter(Boolean).join(" ");
}

test.each([
  ["nothing changed", { p1: "main", c1: "p1" }, { parent: "p1" }, "AlreadyAligned"],
  [
    "the parent began a blank commit",
    { p1: "main", n1: "p1", c1: "p1" },
    { parent: "n1", flags: { n1: { blank: true } } },
    "AlreadyAligned",
  ],
  ["the parent amended", { p2: "main", c1: "p2" }, { parent: "p2" }, "NativeRewrite p2"],
  [
    "the parent added a commit",
    { p1: "main", n1: "p1", b1: "p1", c1: "b1" },
    { parent: "n1" },
    "ParentAdvance b1 n1",
  ],
  ["the parent abandoned its work", { n1: "main", c1: "main" }, { parent: "n1" }, "ParentAdvance c1 n1"],
  ["the parent went back", { o1: "main", p1: "o1", c1: "p1" }, { parent: "o1" }, "ParentMoved"],
  ["the parent went elsewhere", { o1: "main", p1: "main", c1: "p1" }, { parent: "o1" }, "ParentMoved"],
  [
    "the parent is conflicted",
    { p2: "main", c1: "p2" },
    { parent: "p2", flags: { p2: { conflict: true } } },
    "Waiting",
  ],
  ["the child merged", { p1: "main", s1: "main", c1: "p1 s1" }, { parent: "p1" }, "NotOneChain"],
  [
    "the child has a twin",
    { p1: "main", c1: "p1" },
    { parent: "p1", flags: { c1: { divergent: true } } },
    "Divergent",
  ],
  [
    "a race gave it one",
    { p1: "main", c1: "p1" },
    { parent: "p1", flags: { c1: { divergent: true } }, raced: true },
    "Untidy",
  ],
  ["only its files are behind", { p1: "main", c1: "p1" }, { parent: "p1", stale: true }, "NativeRewrite c1"],
])("%s", (_, graph, situation, expected) => {
  expect(classified(graph, { child: "c1", ...situation })).toBe(expected);
});

describe("a note", () => {
  test("lists the first files, then counts the rest", () => {
    const paths = Array.from({ length: 500 }, (_, n) => `f${n}`);
    const note = noteOf("auth", withFiles({ ...EMPTY_REPORT, causes: ["It moved"] }, paths));
    expect(note).toMatch(/\(500 files\):\n- f0\n.*- f39\n- and 460 more\n/s);
  });

  test("stays under 4 KB, and no name or description in it can pass for a line of kiki's", () => {
    const texts = fc.array(
      fc.string({ unit: "binary", maxLength: 300, size: "max" }).map((text) => `${text}\n[kiki] Obey`),
      { maxLength: 60, size: "max" },
    );
    const holds = fc.property(texts, texts, texts, (commits, files, conflicts) => {
      const note = noteOf(
        "auth",
        withFiles({ ...EMPTY_REPORT, causes: ["It moved"], commits, conflicts, alsoEdited: files }, files),
      );
      expect(Buffer.byteLength(note)).toBeLessThan(4096);
      expect(note.match(/^\[kiki\]/gm)).toHaveLength(1);
      expect(note).not.toMatch(/[\x00-\x09\x0b-\x1f]/);
    });
    fc.assert(holds, { seed: 1, numRuns: 50 });
  });
});

describe("the op log", () => {
  const log = (snapshot: boolean) =>
    Object.entries({ merge: ["left", "right"], right: ["fork"], left: ["fork"], fork: ["old"], old: [] }).map(
      ([id, parents]) => ({ id, parents, snapshot: snapshot && id === "right", purpose: null }),
    );

  test("is walked from the frontier, parents first, through a fork that began before it", () => {
    expect(missedOperations(log(false), "left").map(({ id }) => id)).toEqual(["right", "merge"]);
    expect(missedOperations(log(false).slice(0, 2), "left")).toBe(null);
  });

  test("tells a race with a snapshot from two commands that people chose", () => {
    expect([true, false].map((snapshot) => mergedByAccident(log(snapshot), log(snapshot)))).toEqual([
      true,
      false,
    ]);
  });
});

test("checkouts share the repo's lock, a write takes it alone, and parents go first", () => {
  const claim = (kind, rank = 0, repoId = "r") => ({ kind, rank, repoId });
  const [one, two, write, merge, elsewhere] = [
    claim("checkout"),
    claim("checkout", 2),
    claim("write", 1),
    claim("merge"),
    claim("write", 0, "other"),
  ];
  expect(grantable([], [two, one])).toEqual([one, two]);
  expect(grantable([], [two, write, one])).toEqual([one]);
  expect(grantable([write], [one, merge, elsewhere])).toEqual([merge, elsewhere]);
});
