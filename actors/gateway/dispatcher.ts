import { randomUUID } from "node:crypto";
import * as v from "valibot";
import { identify } from "../../lib/adapters/credentials.ts";
import type { Approval } from "../../lib/model/approval.ts";
import { enforce } from "../../lib/model/enforcer.ts";
import { errorData, KikiError } from "../../lib/model/errors.ts";
import { plainPlan } from "../../lib/model/plain-plan.ts";
import { locate, type Place, placeOf, resolveTarget } from "../../lib/model/target.ts";
import { plainText } from "../../lib/model/text.ts";
import type { Environment } from "../../lib/ports/run.ts";
import type { Caller } from "../../lib/services/handler.ts";
import { controllerAddress, type Link } from "../../lib/services/link.ts";
import { type Errand, serving } from "../../lib/services/serve.ts";
import type { World } from "../../lib/services/world.ts";
import type { AuditRow } from "../../lib/store/audit.ts";
import type { StoredDirectory } from "../../lib/store/databases.ts";
import type { Method } from "../../wire/method.ts";
import { METHODS } from "../../wire/methods/index.ts";
import type { Outcome, Request } from "../../wire/protocol.ts";
import { DAEMON } from "../bus/messages.ts";
import type { Connection } from "./connection.ts";
import { confirmable, gatewayHandlers } from "./handlers.ts";

const MAX_OPEN_CALLS = 512;
const MAX_SUMMARY_LENGTH = 200;

const envelope = v.object({
  id: v.number(),
  method: v.string(),
  args: v.optional(v.unknown()),
  context: v.optional(v.unknown()),
});
const requestContext = v.object({
  credential: v.string(),
  cwd: v.string(),
  env: v.record(v.string(), v.string()),
  pid: v.pipe(v.number(), v.integer()),
  interactive: v.boolean(),
  build: v.nullable(v.string()),
});

/** One request on its way through. Each stage adds what it learns to the audit row. */
interface Passage {
  connection: Connection;
  row: AuditRow;
  repoId: string | null;
}

/** No program, path or variable can be given one. */
const holdsNul = (value: unknown): boolean =>
  typeof value === "string" ? value.includes("\0") : Object.values(value ?? {}).some(holdsNul);

function checked<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
  what: string,
): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, input);
  if (parsed.success && holdsNul(parsed.output))
    throw new KikiError("usage", `bad ${what}: a text holds a NUL byte`, "save it as UTF-8 text");
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  throw new KikiError(
    "usage",
    plainText(`bad ${v.getDotPath(issue) ?? what}: ${issue.message}`),
    "run `kk --help`",
  );
}

function methodNamed(name: string): Method {
  if (!Object.hasOwn(METHODS, name))
    throw new KikiError("usage", "the daemon has no such method", "run `kk daemon restart`");
  return METHODS[name as keyof typeof METHODS] as Method;
}

const callerName = (caller: Caller) => (caller.kind === "user" ? "user" : `agent:${caller.threadId}`);

/** Takes each request through: validate, enforce, route, audit. */
export class Dispatcher {
  private directory: Promise<StoredDirectory> | undefined;
  private userEnvironment: Environment | undefined;
  private readonly progress = new Map<string, (step: string) => void>();
  private readonly confirming = new Set<string>();
  private readonly serveHere: (errand: Errand) => Promise<Outcome>;
  private stopWanted = false;

  constructor(
    private readonly world: World,
    private readonly link: Link,
  ) {
    const forget = () => {
      this.directory = undefined;
    };
    world.on("repos.changed", forget);
    world.on("thread.changed", forget);
    world.on("call.progress", ({ callId, step }) => this.progress.get(callId)?.(step));
    const stop = () => {
      this.stopWanted = true;
    };
    this.serveHere = serving(world, gatewayHandlers(stop));
  }

  /** Throws if the message is not a request at all, which closes the connection. */
  take(connection: Connection, message: unknown): void {
    if (connection.openCalls.size >= MAX_OPEN_CALLS) throw new Error("too many open calls");
    void this.answer(connection, v.parse(envelope, message));
  }

  private async answer(connection: Connection, request: v.InferOutput<typeof envelope>): Promise<void> {
    const callId = randomUUID();
    const row: AuditRow = {
      ...{ at: new Date().toISOString(), requestId: callId, method: plainText(request.method.slice(0, 64)) },
      ...{ caller: "unknown", threadId: null, approvalId: null, summary: "", outcome: "refused" },
    };
    const passage: Passage = { connection, row, repoId: null };
    connection.openCalls.add(callId);
    this.progress.set(callId, (step) => connection.tell({ id: request.id, progress: step }));

    const outcome = await this.admit(passage, request).catch((error) => {
      if (!(error instanceof KikiError)) this.world.log(row.method, error);
      return { error: errorData(error) };
    });
    if ("result" in outcome) row.outcome = "ok";
    if ("error" in outcome && outcome.error.kind === "refused") row.outcome = "refused";
    if ("approval" in outcome)
      Object.assign(row, { outcome: "awaiting-approval", approvalId: outcome.approval.id });
    const stops = this.stopWanted;
    this.stopWanted = false;
    await this.audit(passage);

    this.progress.delete(callId);
    await connection.answer(request.id, outcome);
    connection.openCalls.delete(callId);
    if (stops) await this.link.call(DAEMON, "stop", []);
  }

  private async admit(
    passage: Passage,
    request: v.InferOutput<typeof envelope>,
  ): Promise<Outcome | { otherBuild: true }> {
    const context = checked(requestContext, request.context, "context");
    const caller = identify(this.world.home, context.credential);
    if (!caller) {
      const hint = context.env.KIKI_THREAD
        ? "KIKI_THREAD names no open thread: unset it"
        : "run `kk daemon restart`";
      throw new KikiError("refused", "the daemon does not know this caller's credential", hint);
    }
    passage.row.caller = callerName(caller);
    if (caller.kind === "agent") passage.repoId = caller.repoId;
    if (context.build !== null && context.build !== KIKI_BUILD) return { otherBuild: true };
    if (context.build !== null) passage.connection.tell({ admitted: true });

    const method = methodNamed(request.method);
    const args = checked(method.input, request.args, "arguments");
    const { target, here } = await this.findTarget(passage, method, args, caller, context);
    this.note(passage, method, args, target);

    const verdict = enforce(method, caller, target, here);
    if (verdict === "refused") {
      const hint = caller.kind === "agent" ? "ask the user to do it" : "run `kk --help`";
      throw new KikiError(
        "refused",
        `${caller.kind === "agent" ? "an agent" : "the user"} may not call ${request.method}`,
        hint,
      );
    }
    passage.row.outcome = "error";
    const errand = {
      ...{ callId: passage.row.requestId, method: request.method, args, ...target, caller },
      ...{ env: this.environmentOf(caller, context.env), cwd: context.cwd, pid: context.pid },
      ...{ requestedBy: callerName(caller), interactive: context.interactive && caller.kind === "user" },
      ...{ needsApproval: verdict, approval: null },
    };
    if (request.method === "approval.confirm") return this.confirm(passage, errand);
    if (request.method === "subscribe") {
      const events = new Set((args as { events: string[] }).events);
      passage.connection.subscription = { events, repoId: caller.kind === "agent" ? caller.repoId : null };
      if (events.has("summaries")) this.world.emit("audience.changed", { present: true });
      return { result: null };
    }
    return this.route(method, errand);
  }

  private async findTarget(
    passage: Passage,
    method: Method,
    args: unknown,
    caller: Caller,
    context: Request["context"],
  ) {
    const directory = await this.currentDirectory();
    // An agent is where its credential says, whatever its environment claims.
    const env = { ...context.env, KIKI_THREAD: caller.kind === "agent" ? caller.threadId : "" };
    const here = locate(directory, { cwd: context.cwd, env });
    if (method.target !== "none") passage.repoId = here.repo?.id ?? null;
    try {
      return {
        here,
        target: resolveTarget(directory, method.target, (args as { thread?: string }).thread, here),
      };
    } catch (error) {
      const damage = directory.damage.get(here.repo?.id ?? "");
      throw damage ? KikiError.from(damage) : error;
    }
  }

  private async confirm(passage: Passage, errand: Omit<Errand, "plainPlan">): Promise<Outcome> {
    const { id, digest } = errand.args as { id: string; digest: string };
    const directory = await this.currentDirectory();
    const found = (approval: Approval) => {
      Object.assign(passage.row, { approvalId: id, threadId: approval.threadId, summary: approval.method });
      passage.repoId = approval.repoId;
    };
    if (this.confirming.has(id))
      throw new KikiError("refused", `plan ${plainText(id)} is being carried out`, "run `kk ls`");
    this.confirming.add(id);
    try {
      const approval = await confirmable(this.world, directory, { id, digest, pid: errand.pid }, found);
      const thread = directory.threads.find((each) => each.id === approval.threadId);
      if (approval.threadId && !thread)
        throw new KikiError("refused", "that plan's thread no longer exists", "run `kk ls`");
      const repo = directory.repos.find((each) => each.id === approval.repoId) ?? null;
      const target = thread ? placeOf(directory, thread) : { repo, thread: null };
      const { method, args, requestedBy } = approval;
      return await this.route(methodNamed(method), {
        ...errand,
        ...target,
        method,
        args,
        requestedBy,
        approval,
      });
    } finally {
      this.confirming.delete(id);
    }
  }

  private async route(method: Method, asked: Omit<Errand, "plainPlan">): Promise<Outcome> {
    const mayAsk = asked.needsApproval === "yes" || asked.approval !== null;
    const errand = {
      ...asked,
      plainPlan: mayAsk ? plainPlan(method, asked, await this.currentDirectory()) : null,
    };
    if (method.server === "gateway") return this.serveHere(errand);
    const to =
      method.server === "controller" && errand.thread ? controllerAddress(errand.thread) : method.server;
    return (await this.link.call(to, "serve", [errand])) as Outcome;
  }

  /** A popup or a sidebar has only tmux's bare environment, so it borrows the user's latest. */
  private environmentOf(caller: Caller, env: Environment): Environment {
    if (caller.kind === "agent") return env;
    if (env.KIKI_BARE_ENV) {
      const ofTmux = Object.entries(env).filter(([name]) => name.startsWith("TMUX"));
      return this.userEnvironment ? { ...this.userEnvironment, ...Object.fromEntries(ofTmux) } : env;
    }
    this.userEnvironment = env;
    void this.world.coordinator.supplyEnvironment(env);
    return env;
  }

  private currentDirectory(): Promise<StoredDirectory> {
    const loading = this.directory ?? (this.link.call("store", "directory", []) as Promise<StoredDirectory>);
    this.directory = loading;
    // A failure is not kept, so that a mended database is seen at once.
    const forget = () => {
      this.directory = undefined;
    };
    loading.then(({ damage }) => damage.size > 0 && forget(), forget);
    return loading;
  }

  private note(passage: Passage, method: Method, args: unknown, target: Place): void {
    const summary = [target.thread?.name, method.summary?.(args)].filter(Boolean).join(" ");
    passage.row.summary = plainText(summary.slice(0, MAX_SUMMARY_LENGTH));
    passage.row.threadId = target.thread?.id ?? null;
    passage.repoId = target.repo?.id ?? passage.repoId;
  }

  private async audit({ row, repoId }: Passage): Promise<void> {
    const inUserDb = () => this.world.userDb.appendAudit(row);
    await (repoId ? this.world.repoDb(repoId).appendAudit(row).catch(inUserDb) : inUserDb()).catch((error) =>
      this.world.log(`no audit row for ${row.method}`, error),
    );
  }
}
