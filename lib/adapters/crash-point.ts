/** A daemon started with `KKD_CRASH_AT=<name>` dies here as if killed, which is how recovery is tested. */
export function crashPoint(name: string): void {
  if (process.env.KKD_CRASH_AT === name) process.kill(process.pid, "SIGKILL");
}
