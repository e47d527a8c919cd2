import { randomUUID } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

/**
 * Keeps this build's hook under KIKI_HOME, where running agents find it through upgrades of kiki or Node.
 * Returns the path of its front.
 */
export function installHook(home: string): string {
  const folder = join(home, "hook");
  const stamp = `${KIKI_BUILD} ${process.execPath}`;
  const place = (name: string, write: (draft: string) => void) => {
    const draft = join(folder, randomUUID());
    write(draft);
    renameSync(draft, join(folder, name));
  };
  if (!existsSync(join(folder, "stamp")) || readFileSync(join(folder, "stamp"), "utf8") !== stamp) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of ["kk-hook", "hook.cjs"])
      place(name, (draft) => copyFileSync(join(__dirname, name), draft));
    place("node", (draft) => symlinkSync(process.execPath, draft));
    place("stamp", (draft) => writeFileSync(draft, stamp));
  }
  return join(folder, "kk-hook");
}
