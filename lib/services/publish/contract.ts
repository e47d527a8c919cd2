import type { Environment } from "../../ports/run.ts";
import type { Part } from "../controller-contract.ts";

export interface PublishSteps {
  /** Writes the descriptions and the name that a quiet thread lacks. */
  describeIfQuiet(): Promise<void>;
}

export type PublishPart = Part<PublishSteps>;

export interface ForgeCheck {
  ok: boolean;
  /** What was found, or what is wrong. */
  text: string;
  hint?: string | undefined;
}

export interface ForgeApi {
  /** Has the repo's pull requests polled, for as long as any needs it. */
  watch(repoId: string): void;
  /** Checks gh, the login and, in a repo, the remote and the right to push. */
  check(repoId: string | null, env: Environment): Promise<ForgeCheck[]>;
}
