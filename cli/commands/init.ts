import { checkoutAround } from "../../lib/adapters/checkout.ts";
import { JjError } from "../../lib/adapters/jj/runner.ts";
import { run } from "../../lib/adapters/run.ts";
import { requireTool } from "../../lib/adapters/tools.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { tildePath } from "../../lib/view/badges.ts";
import { labelled } from "../../lib/view/detail.ts";
import { span } from "../../lib/view/line.ts";
import { workingDirectory } from "../../wire/identity.ts";
import { flag, help, jsonFlag } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { progress, remark, warn } from "../output.ts";
import { canAsk, confirm } from "../prompt.ts";

const COLOCATE = "`jj git init --colocate`";

/** jj has no index, and would in time drop the staged version of a file that was edited again. */
async function keepPartlyStaged(cwd: string): Promise<void> {
  const git = async (...args: string[]) => (await run("git", args, { cwd })).stdout;
  if (!/^[AMRC][MD] /m.test(await git("status", "--porcelain"))) return;
  const stash = (await git("stash", "create")).trim();
  if (!stash) {
    throw new KikiError(
      "refused",
      "some files are partly staged, and jj would lose that",
      "commit or unstage them first",
    );
  }
  await git("stash", "store", "-m", "The index before kk init", stash);
  warn("some files are partly staged, and jj has no index; `git stash list` has a copy of what was staged");
}

async function colocate(root: string): Promise<void> {
  await keepPartlyStaged(root);
  progress("adding jj to the repo");
  const { code, stderr } = await run("jj", ["git", "init", "--colocate", "--color=never"], { cwd: root });
  if (code !== 0) throw new KikiError("failed", new JjError(stderr).message, `run ${COLOCATE} to see more`);
}

export class Init extends DaemonCommand {
  static override paths = [["init"]];
  static override usage = help({
    category: "Start",
    description: "Register this repo with kiki.",
    details: `It makes no thread and writes nothing in the repo; repeating it only prints the status.
      In a plain git repo it offers to run ${COLOCATE}, after which git works as before.`,
    examples: [["Register a git repo, adding jj to it", "kk init --colocate"]],
  });

  colocate = flag("--colocate", "In a plain git repo, add jj without asking.");
  override json = jsonFlag();

  async #mayColocate(root: string): Promise<boolean> {
    if (this.colocate || !(await canAsk())) return this.colocate;
    remark(`${root} is a git repo. kiki needs jj beside git, which adds a .jj folder; git works as before.`);
    return confirm(`Run ${COLOCATE}?`);
  }

  async run() {
    await requireTool(run, "jj");
    const here = workingDirectory();
    const checkout = checkoutAround(here);
    if (!checkout) {
      throw new KikiError(
        "failed",
        `${here} is not in a jj or git repo`,
        "go to your repo, or make one with `jj git init`",
      );
    }
    const { root, kind } = checkout;
    if (kind === "git") {
      if (!(await this.#mayColocate(root))) {
        throw new KikiError("failed", `${root} is a git repo without jj`, "run `kk init --colocate`");
      }
      await colocate(root);
    }
    const repo = await this.call("repo.init", { root });
    const short = (path: string) => span(tildePath(path, process.env.HOME));
    const text = [
      labelled("registered", [short(repo.root), span(`  (${repo.registeredAt.slice(0, 10)})`, "dim")]),
      labelled("threads", [span(`${repo.threads.active} active, ${repo.threads.closed} closed`)]),
      labelled("state", [short(repo.state)]),
    ];
    if (!repo.alreadyRegistered) text.push(labelled("next", [span('kk new <name> -m "what to do"', "info")]));
    return { json: repo, text };
  }
}
