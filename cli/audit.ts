import { type Line, span, table } from "../lib/view/line.ts";
import type { AuditListing } from "../wire/methods/admin.ts";
import { jsonFlag, type Outcome, textOption } from "./command.ts";
import { DaemonCommand } from "./daemon-command.ts";
import { remark } from "./output.ts";

const OUTCOME_TONES = { ok: "good", error: "bad", refused: "bad", "awaiting-approval": "warn" } as const;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function auditOutcome({ rows }: AuditListing): Outcome {
  if (rows.length === 0) remark("no request matches");
  const crossesRepos = rows.some(({ repo }) => repo !== rows[0]?.repo);
  const cells = rows.map((row): Line[] => [
    [span(`${row.at.slice(0, 19)}Z`, "dim")],
    crossesRepos ? [span(row.repo ?? "—", "dim")] : [],
    row.thread ? [span(row.thread)] : [],
    [span(row.caller.startsWith("agent:") ? row.caller.slice(0, "agent:".length + 8) : row.caller)],
    [span(row.method, "accent")],
    [span(row.outcome, OUTCOME_TONES[row.outcome])],
    row.approvalId ? [span(`plan ${row.approvalId}`, "dim")] : [],
    row.summary ? [span(row.summary)] : [],
  ]);
  return { json: rows, text: table(cells) };
}

/** The options that `kk audit log` and `kk thread audit` share. */
export abstract class AuditCommand extends DaemonCommand {
  since = textOption("--since", "time", "An age such as 30m, 2h or 7d, or a date such as 2026-05-04.");
  method = textOption("--method", "name", "A method, such as thread.close, or a family, such as thread.");
  outcome = textOption("--outcome", "outcome", `One of ${Object.keys(OUTCOME_TONES).join(", ")}.`);
  limit = textOption("--limit", "n", "How many of the newest rows to show. Default: 200.");
  override json = jsonFlag();

  #since(typed: string): string {
    const [, count, unit = ""] = /^(\d+) ?([smhdw])$/i.exec(typed) ?? [];
    const isoDate = /^\d{4}-\d\d-\d\d/.test(typed) ? typed : "";
    const time = new Date(count ? Date.now() - Number(count) * (UNIT_MS[unit.toLowerCase()] ?? 0) : isoDate);
    if (Number.isNaN(time.getTime()))
      throw this.usageError(`--since takes an age such as 2h or a date such as 2026-05-04, not "${typed}"`);
    return time.toISOString();
  }

  protected filter() {
    return {
      since: this.since === undefined ? undefined : this.#since(this.since),
      method: this.method,
      outcome: this.choice("--outcome", this.outcome, Object.keys(OUTCOME_TONES)),
      limit: this.number("--limit", this.limit),
    };
  }
}
