import { endProgress } from "./output.ts";

/** Whether a person can be asked: they see the question, and this process is in their terminal's foreground. */
export async function canAsk(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const [{ processes }, { run }] = await Promise.all([
    import("../lib/adapters/processes/index.ts"),
    import("../lib/adapters/run.ts"),
  ]);
  return processes(run).inForeground(process.pid);
}

/** Reads one line from the terminal. The end of input is an empty answer. */
export async function ask(question: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  endProgress();
  process.stderr.write(`${question} `);
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await new Promise<string>((resolve) =>
    lines.once("line", resolve).once("close", () => resolve("")),
  );
  lines.close();
  return answer.trim();
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N]`));
}
