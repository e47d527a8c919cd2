import type { AdminMethods, AuditListing } from "../../../wire/methods/admin.ts";
import type { Repo } from "../../model/repo.ts";
import type { AuditFilter } from "../../store/admin.ts";
import { type Call, planned } from "../handler.ts";
import type { World } from "../world.ts";

/** A null repo is the user's own trail. */
async function rowsOf(world: World, repo: Repo | null, filter: AuditFilter): Promise<AuditListing["rows"]> {
  const threads = repo ? await world.repoDb(repo.id).threads() : [];
  const names = new Map(threads.map(({ id, name }) => [id, name]));
  const rows = await (repo ? world.repoDb(repo.id) : world.userDb).auditRows(filter);
  return rows.map((row) => ({
    ...row,
    repo: repo?.name ?? null,
    thread: names.get(row.threadId ?? "") ?? null,
  }));
}

const WHAT_IT_SHOWS = "Shows each request's time, method, caller, outcome and a summary of its arguments.";

async function trails({ world, repo, args }: Call<AdminMethods["audit.log"]>): Promise<(Repo | null)[]> {
  if (args.allRepos) return [null, ...(await world.userDb.repos())];
  return [args.user ? null : repo];
}

export const auditLog = planned<AdminMethods["audit.log"], null>({
  async plan(call) {
    const names = (await trails(call)).map((repo) => repo?.name ?? "requests outside any repo");
    return { title: `Read the audit trail of ${names.join(", ")}?`, lines: [WHAT_IT_SHOWS], data: null };
  },
  async run(call) {
    const each = await Promise.all((await trails(call)).map((repo) => rowsOf(call.world, repo, call.args)));
    const rows = each.flat().sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    return { rows: rows.slice(Math.max(0, rows.length - call.args.limit)) };
  },
});

export const threadAudit = planned<AdminMethods["thread.audit"], null>({
  plan: async ({ repo, thread }) => ({
    title: `Read the audit trail of ${repo.name}/${thread.name}?`,
    lines: [WHAT_IT_SHOWS],
    data: null,
  }),
  run: async ({ world, repo, thread, args }) => ({
    rows: await rowsOf(world, repo, { ...args, threadId: thread.id }),
  }),
});
