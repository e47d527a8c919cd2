import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { gunzipSync } from "node:zlib";

/** One request to the model, in either API. */
export interface ModelRequest {
  api: "anthropic" | "openai";
  /** Every string of the conversation so far, joined. The system prompt and the tool list are left out. */
  text: string;
  /** The same, for what came after the model's last reply: tool results, hook context, a new prompt. */
  latest: string;
  body: ReturnType<typeof JSON.parse>;
}

export type Call = { shell: string } | { tool: string; input: object; namespace?: string };

export type Reply =
  | string
  | { calls: Call[] }
  /** The structured answer of a headless run. */
  | { json: unknown }
  | { status: number; message: string };

export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/** A reply that runs these commands as one batch. */
export const sh = (...commands: string[]): Reply => ({ calls: commands.map((shell) => ({ shell })) });

export interface Script {
  /** The requests that this script has taken, in order. */
  requests: ModelRequest[];
  /** Adds steps. Once they run out, every reply is "Done.". */
  add(...steps: Step[]): void;
}

export interface ScriptedModel {
  url: string;
  /** Every request of an agent's own loop. Side requests, such as for a title, are answered but not listed. */
  requests: ModelRequest[];
  /** Answers the conversations that hold `marker`, one step for each request. The newest matching script wins. */
  script(marker: string | ((request: ModelRequest) => boolean), ...steps: Step[]): Script;
  /** The same, with one function for every request. */
  always(marker: string | ((request: ModelRequest) => boolean), step: Step): Script;
  close(): Promise<void>;
}

function strings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(strings) : [];
}

function describe(api: ModelRequest["api"], body): ModelRequest {
  const items = (body.messages ?? body.input).filter((item) => item.type !== "additional_tools");
  const replied = items.findLastIndex((item) => item.role === "assistant" || /_call$/.test(item.type ?? ""));
  return { api, body, text: strings(items).join("\n"), latest: strings(items.slice(replied + 1)).join("\n") };
}

let serial = 0;

function stream(response: ServerResponse, events: { type: string; [key: string]: unknown }[]): void {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

type Content = Exclude<Reply, { status: number }>;

function answerAnthropic(response: ServerResponse, reply: Content, body): void {
  const calls: Call[] =
    typeof reply === "string"
      ? []
      : "json" in reply
        ? [{ tool: "StructuredOutput", input: reply.json as object }]
        : reply.calls;
  const blocks = calls.map((call) => {
    const [name, input] = "shell" in call ? ["Bash", { command: call.shell }] : [call.tool, call.input];
    return [
      { type: "tool_use", id: `toolu_${++serial}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ] as object[];
  });
  if (typeof reply === "string")
    blocks.push([
      { type: "text", text: "" },
      { type: "text_delta", text: reply },
    ]);
  const usage = { input_tokens: 1000, output_tokens: 10 };
  const message = {
    id: `msg_${++serial}`,
    type: "message",
    role: "assistant",
    model: body.model,
    content: [],
    usage,
  };
  stream(response, [
    { type: "message_start", message },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]);
}

function answerOpenai(response: ServerResponse, reply: Content): void {
  const said = (text: string) => ({
    type: "message",
    id: `msg_${++serial}`,
    role: "assistant",
    content: [{ type: "output_text", text }],
  });
  const called = (call: Call) => {
    const [name, input] =
      "shell" in call
        ? ["exec_command", { cmd: call.shell, yield_time_ms: 30_000 }]
        : [call.tool, call.input];
    const namespace = "tool" in call ? call.namespace : undefined;
    return {
      type: "function_call",
      call_id: `call_${++serial}`,
      name,
      namespace,
      arguments: JSON.stringify(input),
    };
  };
  const items =
    typeof reply === "string"
      ? [said(reply)]
      : "json" in reply
        ? [said(JSON.stringify(reply.json))]
        : reply.calls.map(called);
  const id = `resp_${++serial}`;
  const usage = { input_tokens: 1000, output_tokens: 10, total_tokens: 1010 };
  stream(response, [
    { type: "response.created", response: { id } },
    ...items.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { id, usage } },
  ]);
}

/** A stand-in for Anthropic's Messages API and OpenAI's Responses API, on loopback. */
export async function startModel(): Promise<ScriptedModel> {
  const requests: ModelRequest[] = [];
  const scripts: {
    matches(request: ModelRequest): boolean;
    steps: Step[];
    last: Step;
    requests: ModelRequest[];
  }[] = [];

  async function replyTo(request: ModelRequest): Promise<Reply> {
    if (isSideRequest(request)) return "Scripted";
    requests.push(request);
    const script = scripts.findLast((candidate) => candidate.matches(request));
    script?.requests.push(request);
    const step = script?.steps.shift() ?? script?.last ?? "Done.";
    return typeof step === "function" ? step(request) : step;
  }

  const server = createServer(async (incoming, response) => {
    const path = new URL(incoming.url ?? "", "http://localhost").pathname;
    const api = path.endsWith("/messages") ? "anthropic" : path.endsWith("/responses") ? "openai" : null;
    if (incoming.method !== "POST" || !api) return void response.writeHead(404).end();
    const bytes = Buffer.concat(await incoming.toArray().catch(() => []));
    if (!incoming.complete) return;
    const body = JSON.parse(
      String(incoming.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes),
    );
    const reply = await replyTo(describe(api, body));
    if (typeof reply === "object" && "status" in reply) {
      response.writeHead(reply.status, { "content-type": "application/json" });
      response.end(
        JSON.stringify({ type: "error", error: { type: "invalid_request_error", message: reply.message } }),
      );
    } else if (api === "anthropic") answerAnthropic(response, reply, body);
    else answerOpenai(response, reply);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));

  function register(marker: Parameters<ScriptedModel["script"]>[0], steps: Step[], last: Step): Script {
    const matches =
      typeof marker === "string" ? (request: ModelRequest) => request.text.includes(marker) : marker;
    const script = { matches, steps, last, requests: [] };
    scripts.push(script);
    return { requests: script.requests, add: (...more) => void steps.push(...more) };
  }

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    script: (marker, ...steps) => register(marker, steps, "Done."),
    always: (marker, step) => register(marker, [], step),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function isSideRequest({ body }: ModelRequest): boolean {
  return !body.tools?.length;
}
