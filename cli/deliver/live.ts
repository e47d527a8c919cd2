import { setTimeout as sleep } from "node:timers/promises";
import type { DeliveryStatus } from "../../lib/model/deliver/status.ts";
import { singleFlight } from "../../lib/model/single-flight.ts";
import { briefNote, runHeader, runLines } from "../../lib/view/delivery.ts";
import { lineText } from "../../lib/view/line.ts";
import { paint } from "../../lib/view/theme.ts";
import type { Client } from "../../wire/client.ts";
import { subscribe } from "../../wire/subscription.ts";
import { endProgress, remark } from "../output.ts";

const TICK_MS = 1000;
/** Changes come in bursts, and each look costs as much as the run is long. */
const FRAME_MS = 100;

interface Display {
  show(run: DeliveryStatus): void;
  clear(): void;
}

/** Redraws the graph in place. One that is taller than the terminal shows only the briefs under way. */
function redrawn(stream: NodeJS.WriteStream): Display {
  let height = 0;
  let tick: NodeJS.Timeout | undefined;
  const erase = () => (height ? `\x1b[${height}A\r\x1b[J` : "");
  const show = (run: DeliveryStatus) => {
    const [columns, rows] = [(stream.columns || 80) - 1, (stream.rows || 24) - 1];
    let lines = runLines(run, Date.now(), columns);
    if (lines.length > rows) {
      const briefs = run.briefs.filter(({ state }) => state !== "waiting" && state !== "shipped");
      lines = [runHeader(run), ...runLines({ ...run, briefs }, Date.now(), columns).slice(1, rows)];
    }
    stream.write(erase() + paint(lines, { color: !process.env.NO_COLOR, columns }));
    height = lines.length;
    clearTimeout(tick);
    tick = setTimeout(show, TICK_MS, run);
  };
  const clear = () => {
    clearTimeout(tick);
    stream.write(erase());
    height = 0;
  };
  return { show, clear };
}

/** One line for each change. */
function logged(): Display {
  const said = new Map<string, string>();
  const say = (subject: string, text: string) => {
    if (said.get(subject) !== text) remark(text);
    said.set(subject, text);
  };
  const show = (run: DeliveryStatus) => {
    say("", lineText(runHeader({ ...run, briefs: [] })) + (run.waiting ? `  ${run.waiting}` : ""));
    for (const brief of run.briefs.filter(({ state }) => state !== "waiting")) {
      say(brief.id, `  ${brief.id}  ${brief.state}  ${briefNote(brief)}`.trimEnd());
    }
  };
  return { show, clear() {} };
}

/** Shows the run's progress on stderr, through daemon restarts, until `isAtRest` says that it is over. */
export async function watchRun(first: DeliveryStatus, isAtRest: (run: DeliveryStatus) => boolean) {
  if (isAtRest(first)) return first;
  endProgress();
  const display = process.stderr.isTTY && process.env.TERM !== "dumb" ? redrawn(process.stderr) : logged();
  const done = new AbortController();
  let latest = first;
  let client: Client;

  const refresh = singleFlight(async () => {
    if (done.signal.aborted) return;
    latest = await client.call("deliver.status", { run: first.id });
    if (isAtRest(latest)) return done.abort();
    display.show(latest);
    await sleep(FRAME_MS);
  });

  const leave = () => {
    display.clear();
    remark(
      `Delivery ${first.id} goes on. \`kk deliver status\` shows it, and \`kk deliver cancel\` stops it.`,
    );
    process.exit(130);
  };
  process.once("SIGINT", leave);
  try {
    await subscribe(
      {
        // A call that fails with its connection is made again on the next.
        on: { "delivery.changed": ({ deliveryId }) => deliveryId === first.id && refresh().catch(() => {}) },
        onConnect: (connected) => {
          client = connected;
          return refresh();
        },
        onDisconnect: () => display.show({ ...latest, waiting: "Waiting for the daemon." }),
      },
      done.signal,
    );
    return latest;
  } finally {
    display.clear();
    process.off("SIGINT", leave);
  }
}
