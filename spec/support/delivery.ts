import { stringify } from "yaml";
import type { Sandbox } from "./box.ts";
import { until } from "./until.ts";

export interface ScriptedBrief {
  /** What the agent runs, one script for each time it is prompted. The last one repeats. */
  does: string | string[];
  gate: string;
  [field: string]: unknown;
}

/** A repo, a manifest, and a shell-harness agent that runs each brief's scripts. */
export async function scriptedFleet(box: Sandbox, briefs: Record<string, ScriptedBrief>, repoOptions = {}) {
  const repo = await box.repo("app", { init: true, ...repoOptions });
  const desk = box.at("desk");
  box.env.DESK = desk.path;
  const agent = box.program(
    "agent",
    `id=$(sed -n 's/^Brief \\([a-z0-9-]*\\).*/\\1/p' "$KIKI_PROMPT_FILE" | head -n 1)
     turn=0; while [ -e "$DESK/$id.prompt$turn" ]; do turn=$((turn + 1)); done
     cp "$KIKI_PROMPT_FILE" "$DESK/$id.prompt$turn"
     while [ ! -e "$DESK/$id.sh$turn" ]; do turn=$((turn - 1)); done
     . "$DESK/$id.sh$turn"`,
  );
  box.program("await", 'while [ ! -e "$DESK/$1" ]; do sleep 0.05; done');

  function writeManifest(all = briefs) {
    const entries = Object.entries(all).map(([id, { does, gate, ...rest }]) => {
      for (const [turn, script] of [does].flat().entries()) desk.write(`${id}.sh${turn}`, script);
      return { id, brief: `Build the part named ${id}.`, gate_command: gate, ...rest };
    });
    desk.write("parts.yaml", stringify({ briefs: entries }));
  }
  writeManifest();

  const makers = ["--harness", "shell", "--harness-arg", agent];
  const args = [
    "deliver",
    "--manifest",
    desk.file("parts.yaml"),
    "--no-review",
    "--mode",
    "one-shot",
    ...makers,
  ];
  const status = () => repo.kkJson("deliver", "status");
  const statusWhen = (holds: (run) => unknown) =>
    until(
      async () => {
        const run = await status();
        return holds(run) && run;
      },
      { timeoutMs: 120_000, what: () => `${holds}` },
    );
  return {
    repo,
    desk,
    args,
    makers,
    writeManifest,
    status,
    statusWhen,
    /** Approves the plan, and leaves the run going. */
    start: (...more: string[]) => repo.kkApprove(...args, "--detach", ...more),
    ended: () => statusWhen((run) => ["done", "needs-human", "cancelled"].includes(run.state)),
    prompt: (id: string, turn = 0) => desk.read(`${id}.prompt${turn}`),
    /** Oldest first. */
    subjects: async (target: string) =>
      (await repo.git("log", "--reverse", "--format=%s", target)).split("\n"),
    files: async (target: string) => (await repo.git("ls-tree", "-r", "--name-only", target)).split("\n"),
  };
}

export const statesOf = (run) => Object.fromEntries(run.briefs.map(({ id, state }) => [id, state]));
export const briefOf = (run, id: string) => run.briefs.find((brief) => brief.id === id);
