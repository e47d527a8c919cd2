import type { Method } from "../../wire/method.ts";
import type { Plan } from "./approval.ts";
import type { Directory, Place } from "./target.ts";

interface Asked extends Place {
  method: string;
  args: unknown;
  requestedBy: string;
}

function argumentLines(args: unknown): string[] {
  return Object.entries(args as object)
    .filter(([name, value]) => name !== "thread" && value !== undefined && value !== null && value !== false)
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
}

/** The plan for a request whose handler has none of its own: who asks for what. */
export function plainPlan(method: Method, asked: Asked, directory: Directory): Plan<null> {
  const agent = directory.threads.find(({ id }) => asked.requestedBy === `agent:${id}`);
  const target = [asked.repo?.name, asked.thread?.name].filter(Boolean).join("/");
  const request = `${asked.method.replace(".", " ")}${target && ` in ${target}`}`;
  return {
    title: agent ? `Allow ${request}, as the agent of ${agent.name} asks?` : `Allow ${request}?`,
    lines: method.proposal?.(asked.args) ?? argumentLines(asked.args),
    data: null,
  };
}
