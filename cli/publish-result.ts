import { bold, type Line, span, table } from "../lib/view/line.ts";
import type { PublishResult } from "../wire/methods/publish.ts";
import type { Outcome } from "./command.ts";

export function publishOutcome(result: PublishResult): Outcome {
  const { outcome, threads } = result;
  if (outcome === "taken in") {
    const names = threads.map(({ name }) => name).join(", ");
    const text = `Their commits are now in ${names}, and nothing was pushed.\nRun \`kk sync\` to see them on disk, then \`kk publish\` again.`;
    return { json: result, text, exit: 3 };
  }
  const rows = threads.map(({ name, base, pr }): Line[] => [
    [span(outcome, "good")],
    [bold(name)],
    [span(pr ? `#${pr.number} ${pr.state}` : "")],
    [span(`→ ${base}`, "dim")],
    [span(pr?.url ?? "", "info")],
  ]);
  return { json: result, text: table(rows) };
}
