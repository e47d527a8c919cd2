import { firstLine, plainText } from "../../model/text.ts";
import { ForgeError } from "../../ports/forge.ts";
import { type Environment, NOT_STARTED, type Run, type RunResult } from "../../ports/run.ts";

export type Request = <Data>(host: string, query: string, variables: object) => Promise<Data>;

interface Reply {
  data?: unknown;
  errors?: { type?: string; message: string; path?: unknown[] }[];
  message?: string;
}

const TIMEOUT_MS = 30_000;
const NO_CREDENTIALS = 4;
const SHORTEST_RATE_LIMIT_MS = 60_000;
const AGAIN = "run the same command again";

/** Sends GraphQL through the user's gh. Every value travels on stdin, as a variable. */
export function ghRequests(run: Run, callerEnv: Environment): Request {
  // The first two put colour codes into JSON, and the third puts the traffic into stderr.
  const { CLICOLOR_FORCE, GH_FORCE_TTY, GH_DEBUG, ...kept } = callerEnv;
  const env = { ...kept, NO_COLOR: "1", GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1" };
  const gh = (args: string[], input = "") => run("gh", args, { env, input, cwd: "/", timeoutMs: TIMEOUT_MS });
  const knownHosts = new Set(["github.com"]);

  return async <Data>(host: string, query: string, variables: object) => {
    if (!knownHosts.has(host)) {
      // Any git server can be a remote. Only one that gh was set up for is sent a request.
      const { code } = await gh(["auth", "status", "--hostname", host]);
      if (code !== 0) throw code === NOT_STARTED ? noTool() : noLogin(host);
      knownHosts.add(host);
    }
    const args = ["api", "graphql", "--hostname", host, "--include", "--input", "-"];
    return dataOf(await gh(args, JSON.stringify({ query, variables })), host) as Data;
  };
}

function dataOf({ code, stdout, stderr, timedOut }: RunResult, host: string): unknown {
  if (code === NOT_STARTED) throw noTool();
  const status = Number(/^HTTP\/\S+ (\d+)/.exec(stdout)?.[1]);
  if (code === NO_CREDENTIALS || status === 401) throw noLogin(host);
  if (!status || status >= 500) {
    const cause = timedOut ? "it did not answer in time" : status ? `HTTP ${status}` : firstLine(stderr);
    throw new ForgeError(
      "offline",
      `cannot reach ${host}: ${plainText(cause)}`,
      `check the network, then ${AGAIN}`,
    );
  }
  const bodyAt = stdout.search(/\r?\n\r?\n/);
  const header = (name: string) => new RegExp(`^${name}: *(\\d+)`, "im").exec(stdout.slice(0, bodyAt))?.[1];
  const reply = parseReply(stdout.slice(bodyAt), host);
  // An id that names nothing gives a null in `nodes`, beside the others' answers.
  const errors = (reply.errors ?? []).filter(
    ({ type, path }) => type !== "NOT_FOUND" || path?.[0] !== "nodes",
  );
  const message = plainText(errors[0]?.message ?? reply.message ?? `HTTP ${status}`);
  if (status === 200 && errors.length === 0 && reply.data) return reply.data;

  if (
    status === 429 ||
    errors[0]?.type === "RATE_LIMITED" ||
    /rate limit|submitted too quickly/i.test(message)
  ) {
    const resetMs =
      header("x-ratelimit-remaining") === "0" ? Number(header("x-ratelimit-reset") ?? 0) * 1000 : 0;
    const retryAfter = header("retry-after");
    const waitMs = retryAfter ? Number(retryAfter) * 1000 : resetMs ? 0 : SHORTEST_RATE_LIMIT_MS;
    const retryAtMs = Math.max(resetMs, Date.now() + waitMs);
    const minutes = Math.max(1, Math.ceil((retryAtMs - Date.now()) / 60_000));
    throw new ForgeError(
      "rate-limited",
      "GitHub's rate limit is used up",
      `in ${minutes} min, ${AGAIN}`,
      retryAtMs,
    );
  }
  throw new ForgeError("rejected", `GitHub refused: ${message}`, `see \`kk doctor --github\`, then ${AGAIN}`);
}

function parseReply(body: string, host: string): Reply {
  try {
    return Object(JSON.parse(body));
  } catch {
    // A captive portal answers every address with a page of its own.
    throw new ForgeError(
      "offline",
      `${host} did not answer as GitHub does`,
      `check the network, then ${AGAIN}`,
    );
  }
}

function noTool(): ForgeError {
  return new ForgeError(
    "no-tool",
    "gh is not on PATH",
    "install it from https://cli.github.com, then run `gh auth login`",
  );
}

function noLogin(host: string): ForgeError {
  const login = host === "github.com" ? "gh auth login" : `gh auth login --hostname ${host}`;
  return new ForgeError("no-login", `gh is not logged in to ${host}`, `run \`${login}\``);
}
