import { spawnSync } from "node:child_process";

export const say = (text) => console.error(`set-up: ${text}`);

export function stop(text) {
  say(text);
  process.exit(1);
}

/** Runs a step in view, on stderr, and stops if it fails. */
export function must(program, args, hint) {
  const { status, error } = spawnSync(program, args, { stdio: ["ignore", 2, 2] });
  if (status === 0) return;
  const cause = `\`${[program, ...args].join(" ")}\` failed${error ? `: ${error.message}` : ""}`;
  stop(hint ? `${cause}; ${hint}` : cause);
}

/** What a program prints, or undefined if it is missing or fails. */
export function output(program, args) {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}
