import fs from "node:fs";
import { test } from "vitest";
import { sandbox, until } from "../support/sandbox.ts";
import { LARGE, populatedRepo, report, sideBySide, timed, timedCommand } from "./frame.ts";

test("kk new, close and reopen", async () => {
  const box = sandbox();
  const { repo } = await populatedRepo(box);
  // A twin that no daemon watches, so that kiki's watcher does not slow the work done by hand.
  const twin = await box.repo("twin", { files: (await repo.git("ls-files")).split("\n").length });
  const byHand = (script: string) => timedCommand(twin, "sh", "-ec", script);
  box.write(".config/git/ignore", "*.log\n");
  const edit = (folder: string) => {
    box.write(`code/${folder}/work.txt`, "an edit that jj has not seen\n");
    box.write(`code/${folder}/debug.log`, "ignored, and so to be kept\n");
  };

  const medians = await sideBySide(
    {
      kkNew: (n) => timedCommand(repo, "kk", "new", `n${n}`, "--harness", "shell"),
      handNew: (n) => byHand(`jj workspace add ../h${n} -r main; tmux new-session -d -s h${n} -c ../h${n}`),
      async kkClose(n) {
        edit(`app-kiki-n${n}`);
        // The answer waits in the terminal, so no person's pause is counted.
        return timed(async () => {
          const terminal = repo.kkTerminal("close", `n${n}`);
          terminal.pty.onData((text) => text.includes("[y/N]") && terminal.type("y\r"));
          if ((await terminal.exited) !== 0) throw new Error(terminal.text());
        });
      },
      async handClose(n) {
        // kiki deletes the files after it has answered, and that must not slow this.
        await until(() => !fs.readdirSync(repo.file(".jj")).some((name) => name.startsWith("kiki-")));
        edit(`h${n}`);
        const script = `cd ../h${n}; jj bookmark set h${n} -r @; jj file list | sort > ../tracked; mkdir ../kept${n}
          find * -type f | sort | comm -23 - ../tracked | xargs -I {} mv {} ../kept${n}
          tmux kill-session -t =h${n}; cd ../twin; jj workspace forget h${n}; rm -rf ../h${n}`;
        return timed(async () => {
          const terminal = twin.terminal("sh", "-ec", script);
          if ((await terminal.exited) !== 0) throw new Error(terminal.text());
        });
      },
      kkReopen: (n) => timedCommand(repo, "kk", "reopen", `n${n}`),
      async handReopen(n) {
        const ms = byHand(
          `jj workspace add ../h${n} -r h${n}; jj -R ../h${n} edit h${n}; mv ../kept${n}/* ../h${n}; tmux new-session -d -s h${n} -c ../h${n}`,
        );
        // Each round starts with as many threads as the first.
        await repo.kkApprove("thread", "destroy", `n${n}`);
        await twin.sh(`tmux kill-session -t =h${n}; jj workspace forget h${n}; rm -rf ../h${n}`);
        return ms;
      },
    },
    { rounds: LARGE ? 5 : 9, warmUp: 1, restMs: 900 },
  );
  const row = (what: string, value: number, hand: string, baseline: number) =>
    report({ what, value, baseline: { what: hand, value: baseline }, target: LARGE ? undefined : 1.5 });
  row("kk new --harness shell", medians.kkNew, "jj workspace add, tmux new-session", medians.handNew);
  row(
    "kk close",
    medians.kkClose,
    "jj bookmark set, find and move untracked files, tmux kill-session, jj workspace forget, rm",
    medians.handClose,
  );
  row("kk reopen", medians.kkReopen, "jj workspace add, edit, mv, tmux new-session", medians.handReopen);
});
