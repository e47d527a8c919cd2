import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repoPaths } from "../../model/home.ts";
import type { Repo } from "../../model/repo.ts";
import type { Run } from "../../ports/run.ts";
import { type Jj, jjIn } from "./runner.ts";

/** The protobuf of a checkout whose workspace, `kiki/none`, the repo does not have. */
const CHECKOUT = Buffer.from("\x1a\x09kiki/none");

/**
 * jj for `read` and `write`, standing in no checkout. In a main checkout that git shares, even a write that
 * ignores the working copy resets git's index, and so unstages what the user has staged.
 */
export function jjOutside({ run, home }: { run: Run; home: string }, repo: Repo, purpose: string): Jj {
  const directory = join(repoPaths(home, repo.id).directory, "outside");
  const state = join(directory, ".jj/working_copy");
  if (!existsSync(join(directory, ".jj/ready"))) {
    mkdirSync(state, { recursive: true });
    // Appending nothing creates; writing in place never shows another thread a file cut short.
    const place = (file: string, content: string | Buffer) => {
      writeFileSync(file, "", { flag: "a" });
      writeFileSync(file, content, { flag: "r+" });
    };
    place(join(state, "type"), "local");
    place(join(state, "checkout"), CHECKOUT);
    place(join(directory, ".jj/repo"), join(repo.root, ".jj/repo"));
    place(join(directory, ".jj/ready"), "");
  }
  return jjIn(run, directory, purpose);
}
