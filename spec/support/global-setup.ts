import { execFileSync } from "node:child_process";

export default function build() {
  execFileSync(".scripts/build", { stdio: "inherit" });
}
