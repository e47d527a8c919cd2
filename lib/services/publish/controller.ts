import type { publishMethods } from "../../../wire/methods/publish.ts";
import type { ThreadContext } from "../controller-contract.ts";
import type { Handlers } from "../handler.ts";
import type { PublishPart } from "./contract.ts";
import { describeThread } from "./describe.ts";

export function publishPart(context: ThreadContext): PublishPart {
  // One run at a time, so that no revision is asked about twice.
  let latest: Promise<unknown> = Promise.resolve();
  const describe: typeof describeThread = (...args) => {
    const result = latest.then(() => describeThread(...args));
    latest = result.catch(() => {});
    return result;
  };

  const handlers: Handlers<Pick<typeof publishMethods, "thread.describe">> = {
    "thread.describe": ({ env, signal, progress }) =>
      describe(context, { env, asked: true, signal, progress }),
  };
  return {
    handlers,
    steps: {
      async describeIfQuiet() {
        const env = await context.world.coordinator.environment(context.threadId);
        if (env) await describe(context, { env, asked: false });
      },
    },
  };
}
