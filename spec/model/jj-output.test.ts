import fc from "fast-check";
import { expect, test } from "vitest";
import { parseOperation } from "../../lib/adapters/jj/op-log.ts";
import { jjIn } from "../../lib/adapters/jj/runner.ts";
import { readEvolution, readView } from "../../lib/adapters/jj/view.ts";
import { chainOf } from "../../lib/model/cascade/classify.ts";
import { treeStateAfter } from "../../lib/model/cascade/tree-state.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { workTip } from "../../lib/model/repo-view.ts";

const printing = (stdout: string, code = 0) =>
  jjIn(async () => ({ code, stdout, stderr: stdout, timedOut: false }), "/", "test");

const id = fc.constantFrom("a", "b", "c", "");
const ids = fc.array(id, { maxLength: 3 });
const flag = fc.boolean();
const rows = fc.array(fc.tuple(id, id, ids, fc.string(), flag, flag, flag, ids, ids, flag, flag));
const lines = (values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const cutAndSpliced = fc
  .tuple(rows.map(lines), fc.nat(200), fc.string({ unit: "binary" }))
  .map(([text, at, noise]) => text.slice(0, at) + noise + text.slice(at + 3));
const outputs = fc.oneof(rows.map(lines), cutAndSpliced, fc.array(fc.jsonValue()).map(lines));

test("whatever jj prints gives a result or an error of one line, and no walk of the result hangs", async () => {
  const isPlainError = (error) => {
    expect(error).toBeInstanceOf(KikiError);
    expect(error.message).not.toMatch(/[\x00-\x1f]/);
  };
  const holds = fc.asyncProperty(outputs, fc.constantFrom(0, 0, 1), async (text, code) => {
    const jj = printing(text, code);
    await readView(jj, "op", { name: "a", remote: "origin" }, []).then((view) => {
      for (const commit of Object.values(view.commits))
        expect(chainOf(view, workTip(view, commit))).toBeInstanceOf(Array);
    }, isPlainError);
    await readEvolution(jj, "op", ["a"]).catch(isPlainError);
  });
  await fc.assert(holds, { seed: 1, numRuns: 400 });
});

test("any bytes in one of jj's files are read or refused, and are never taken for the tree on disk", () => {
  const change = { from: "ab".repeat(20), to: "cd".repeat(20), written: ["a"], removed: [] };
  const holds = fc.property(fc.uint8Array({ max: 130, maxLength: 60 }), (bytes) => {
    try {
      expect(treeStateAfter(Buffer.from(bytes), change)).toBe(null);
      parseOperation("op", Buffer.from(bytes));
    } catch (error) {
      expect(error).toBeInstanceOf(RangeError);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 2000 });
});
