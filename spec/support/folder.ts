import fs from "node:fs";
import path from "node:path";
import type { Sandbox } from "./box.ts";
import type { RunOptions } from "./processes.ts";
import type { TerminalOptions } from "./terminal.ts";
import { KK } from "./tools.ts";

/** Arguments, then options if wanted. */
export type Call<Options = RunOptions> = string[] | [...string[], Options];

function split<Options>(call: Call<Options>): [string[], Options] {
  const last = call.at(-1);
  return (typeof last === "object" ? [call.slice(0, -1), last] : [call, {}]) as [string[], Options];
}

/** A working directory in a sandbox (a repo, a workspace), and what a user can do there. */
export class Folder {
  declare box: Sandbox;

  constructor(
    readonly path: string,
    box?: Sandbox,
  ) {
    if (box) this.box = box;
  }

  file(name: string): string {
    return path.resolve(this.path, name);
  }

  /** Makes the parent folders too. */
  write(name: string, contents: string | Buffer): string {
    fs.mkdirSync(path.dirname(this.file(name)), { recursive: true });
    fs.writeFileSync(this.file(name), contents);
    return this.file(name);
  }

  read(name: string): string {
    return fs.readFileSync(this.file(name), "utf8");
  }

  exists(name = "."): boolean {
    return fs.existsSync(this.file(name));
  }

  remove(name: string) {
    fs.rmSync(this.file(name), { recursive: true });
  }

  at(name: string): Folder {
    return new Folder(this.file(name), this.box);
  }

  /** Any exit code is a result. The promise also has `pid`, and the output `soFar`. */
  run(program: string, ...call: Call) {
    const [args, options] = split(call);
    return this.box.start(program, args, { cwd: this.path, ...options });
  }

  /** Gives stdout without its last newline, and throws unless the exit code is 0. */
  async must(program: string, ...call: Call): Promise<string> {
    const { code, stdout, stderr } = await this.run(program, ...call);
    if (code !== 0)
      throw new Error(`${program} ${split(call)[0].join(" ")} exited ${code}\n${stderr}${stdout}`);
    return stdout.replace(/\n$/, "");
  }

  jj = (...call: Call) => this.must("jj", ...call);
  git = (...call: Call) => this.must("git", ...call);
  tmux = (...call: Call) => this.must("tmux", "-u", ...call);
  sh = (script: string, options: RunOptions = {}) => this.must("sh", "-ec", script, options);
  kk = (...call: Call) => this.must(KK, ...call);
  kkTry = (...call: Call) => this.run(KK, ...call);

  async kkJson(...call: Call) {
    const [args, options] = split(call);
    return JSON.parse(await this.kk(...args, "--json", options));
  }

  terminal(program: string, ...call: Call<TerminalOptions>) {
    const [args, options] = split(call);
    return this.box.startTerminal(program, args, { cwd: this.path, ...options });
  }

  kkTerminal = (...call: Call<TerminalOptions>) => this.terminal(KK, ...call);

  /** Runs kk in a terminal, answers y to its one `[y/N]`, and waits for it to end. */
  async kkApprove(...call: Call<TerminalOptions>) {
    const terminal = this.kkTerminal(...call);
    const plan = await terminal.answer("y");
    return { plan, code: await terminal.exited, text: terminal.text() };
  }

  /** `kk new <name> --harness shell`, giving the new workspace. */
  async newThread(name: string, ...flags: string[]) {
    const harness = flags.includes("--harness") ? [] : ["--harness", "shell"];
    const summary = await this.kkJson("new", name, ...harness, ...flags);
    return Object.assign(this.at(summary.workspace), { summary });
  }
}
