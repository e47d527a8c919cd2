import { enterSession, type SessionAddress } from "../cli/enter.ts";
import { KikiError } from "../lib/model/errors.ts";
import type { Listing } from "../wire/methods/summaries.ts";
import { effectRunner } from "./effects.ts";
import { Link } from "./link.ts";
import { programFor } from "./open.ts";
import { Previews } from "./previews.ts";
import type { Paragraphs } from "./state.ts";
import { Tasks } from "./tasks.ts";
import { Transcripts } from "./transcripts.ts";
import { drawOverlay } from "./views/overlay.ts";

export interface OverlayOptions {
  /** For `kk demo`. Its latest narration is the preview, until the user picks another. */
  onStart?(narrate: (narration: Paragraphs) => void): void;
}

/** `listing` is every repo's threads, closed ones too. Returns when the user leaves. */
export async function runOverlay(listing: Listing, { onStart }: OverlayOptions = {}): Promise<void> {
  const program = programFor(listing, "overlay", drawOverlay);
  program.start({ type: "summaries", ...listing });
  if (onStart) program.change((state) => ({ ...state, previewKind: "demo" }));
  onStart?.((narration) => program.change((state) => ({ ...state, narration })));

  const link = new Link(program, { interactive: true });
  const tasks = new Tasks(program, link);
  const transcripts = new Transcripts(program, link, tasks);
  const previews = new Previews(program, link);
  let destination: SessionAddress | undefined;
  const leaveFor = (address: SessionAddress) => {
    destination = address;
    program.end();
  };
  const run = effectRunner({ program, link, tasks, transcripts, leaveFor });
  program.onEffect = (effect) =>
    void run(effect).catch((error) => tasks.fail(error, { title: "That failed" }));
  program.onFrame = () => previews.sync();

  const listPlans = async () => {
    const plans = await link.client.call("approval.list", {});
    program.change((state) => ({ ...state, plans }));
  };
  // What cannot be had is left out: an agent may not list plans, and a lost connection is made again.
  const ifPossible = (work: Promise<void>) =>
    work.catch((error) => {
      if (!(error instanceof KikiError)) throw error;
    });
  await link
    .run({
      on: {
        "approvals.changed": () => ifPossible(listPlans()),
        "cascade.materialized": ({ threadId, to, conflicted }) => {
          if (!conflicted) program.send({ type: "caught-up", threadId, to });
        },
        "transcript.changed": ({ threadId }) => transcripts.fetchNew(threadId),
        "delivery.changed": () => program.state.view?.refresh?.(),
      },
      async onConnect() {
        program.state.view?.refresh?.();
        await Promise.all([listPlans(), transcripts.reconnect()].map(ifPossible));
      },
    })
    .finally(() => program.end());
  if (destination) enterSession(destination);
}
