import fc from "fast-check";
import { expect, test } from "vitest";
import {
  bookmarkFor,
  checkedName,
  clashingBookmark,
  nameFromPrompt,
  slugOf,
} from "../../lib/model/threads/names.ts";
import { patternsOf } from "../../lib/model/threads/patterns.ts";
import { sizeText } from "../../lib/model/threads/plans.ts";
import { isWithin, keptEntries, wronglyDisposable } from "../../lib/model/threads/survey.ts";

test.each([
  ["feat/login", "feat-login", "feat/login"],
  ["v1.2", "v1-2", "v1.2"],
  ["Größe", "größe", "Größe"],
  ["--force it;", "force-it", "force-it"],
  ["../../etc", "etc", "etc"],
  ["a.lock", "a-lock", "a-lock"],
  ["HEAD", "head", "head"],
  ["x@origin", "x-origin", "x-origin"],
])("%s has the slug %s and the bookmark %s", (name, slug, bookmark) => {
  expect([slugOf(name), bookmarkFor(name, slugOf(name))]).toEqual([slug, bookmark]);
});

test("any text gives a slug that fits in a file name", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 300, size: "max" }), (text) => {
      expect(slugOf(text)).toMatch(/^([\p{L}\p{N}\p{M}]+(-[\p{L}\p{N}\p{M}]+)*)?$/u);
      expect(Buffer.byteLength(slugOf(text))).toBeLessThanOrEqual(160);
    }),
    { seed: 1 },
  );
});

test("a name comes from the prompt's first words, and a bad one is refused", () => {
  expect(nameFromPrompt("\n# Add password login, against the existing endpoints")).toBe(
    "add-password-login-against-the",
  );
  for (const name of ["", "  ", "a\x1b[2J", "a\nb", "x".repeat(201)])
    expect(() => checkedName(name)).toThrow();
});

test("bookmarks clash as git's files would", () => {
  expect(
    ["feat", "feat/a/b", "FEAT/A", "feat/ab"].map((other) => clashingBookmark("feat/a", [other])),
  ).toEqual(["feat", "feat/a/b", "FEAT/A", undefined]);
});

test("patterns read as a .gitignore does, whatever editor saved them", () => {
  const patterns = patternsOf(
    "\ufeff.env*\r\n\r\n# note\r\n!.env.prod\r\n/top.key\r\ncerts/\r\nbuild/keys/*.pem\r\n".split("\n"),
  );
  const named = [".env", "a/b/.env.local", "top.key", "x/certs/a/b", "build/keys/a.pem"];
  const unnamed = [".env.prod", "a/top.key", "certs", "# note", "x/build/keys/a.pem"];
  expect([...named, ...unnamed].filter((path) => patterns.matches(path, false))).toEqual(named);
  expect(["build", "build/keys", "build/other", "node_modules"].filter(patterns.leadsInto)).toEqual([
    "build",
    "build/keys",
  ]);
});

test("every file that is neither tracked nor an unchanged copy is kept, and no tracked one is", () => {
  const path = fc
    .array(fc.constantFrom("a", "b", "c"), { maxLength: 3 })
    .chain((folders) => fc.constantFrom("x", "y").map((name) => [...folders, name].join("/")));
  const files = fc.uniqueArray(fc.tuple(path, fc.constantFrom("tracked", "copy", "other")), {
    selector: ([path]) => path,
  });
  fc.assert(
    fc.property(files, (all) => {
      const scanned = all.map(([path, kind]) => ({
        path,
        bytes: 1,
        changedAtMs: 0,
        unchangedCopy: kind === "copy",
      }));
      const tracked = all.filter(([, kind]) => kind === "tracked").map(([path]) => path);
      const kept = new Set(
        keptEntries({ files: scanned, disposable: [], unreadable: [] }, tracked).map(({ path }) => path),
      );
      for (const [path, kind] of all)
        if (kind !== "copy") expect(isWithin(path, kept)).toBe(kind === "other");
    }),
    { seed: 1 },
  );
});

test("a folder with a tracked file in it is not disposable", () => {
  const scan = { files: [], unreadable: [], disposable: ["target", "src/target", "node_modules"] };
  expect(wronglyDisposable(scan, ["src/target/x86.rs"])).toEqual(["src/target"]);
});

test("sizes are short", () => {
  expect([0, 999, 1500, 2_097_152, 31e9].map(sizeText)).toEqual([
    "0 B",
    "999 B",
    "1.5 kB",
    "2.1 MB",
    "31 GB",
  ]);
});
