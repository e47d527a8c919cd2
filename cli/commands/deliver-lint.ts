import { counted } from "../../lib/model/text.ts";
import { help, jsonFlag, KikiCommand, Option } from "../command.ts";

export class DeliverLint extends KikiCommand {
  static override paths = [["deliver", "lint"]];
  static override usage = help({
    category: "Ship",
    description: "Check a manifest of briefs.",
    details:
      "Reports every problem with its line, and exits 1 if there is one. It needs no daemon and no model.",
    examples: [["Check a manifest", "kk deliver lint briefs.yaml"]],
  });

  file = Option.String();
  override json = jsonFlag();

  async run() {
    const { lintFile, problemLines } = await import("../deliver/lint-file.ts");
    const { ids, problems } = lintFile(this.file);
    const ok = problems.length === 0;
    return {
      json: { ok, briefs: ids, problems },
      text: ok
        ? `ok: ${counted(ids.length, "brief")}: ${ids.join(", ")}`
        : `${problemLines(this.file, problems)}\n${counted(problems.length, "problem")}`,
      exit: ok ? 0 : 1,
    };
  }
}
