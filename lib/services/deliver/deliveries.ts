import type { deliverMethods } from "../../../wire/methods/deliver.ts";
import { type Delivery, deliveryStatus } from "../../model/deliver/delivery.ts";
import { workOf } from "../../model/deliver/flow.ts";
import { KikiError } from "../../model/errors.ts";
import type { Repo } from "../../model/repo.ts";
import { plainText } from "../../model/text.ts";
import { type Handlers, planned } from "../handler.ts";
import type { World } from "../world.ts";
import { Conductor, type PlanData } from "./conductor.ts";
import type { DeliveryApi } from "./contract.ts";
import { land, resumeLandings } from "./land.ts";
import { newDelivery } from "./start.ts";

const LISTED_RUNS = 10;
const RETIRE_AFTER_MS = 60_000;

type Asking = { repo: Repo; args: { repo?: string | undefined; run?: string | undefined } };

/** The delivery actor's logic. It ends itself once it has had nothing to do for a while. */
export function deliveries(world: World): { api: DeliveryApi; handlers: Handlers<typeof deliverMethods> } {
  const loaded = new Map<string, Promise<Conductor>>();
  const conductors = new Set<Conductor>();
  let starting: Promise<unknown> = Promise.resolve();

  // Asked again up to the last moment, since a run may begin after the timer has fired.
  const isIdle = () => ![...conductors].some((each) => each.isBusy);
  const idle = setTimeout(() => {
    idle.refresh();
    world.retire(isIdle);
  }, RETIRE_AFTER_MS);

  function conductorOf(repo: Repo, delivery: Delivery): Promise<Conductor> {
    const load = async () => {
      const conductor = new Conductor(
        world,
        repo,
        delivery,
        await world.repoDb(repo.id).deliveryJobs(delivery.id),
      );
      conductors.add(conductor);
      return conductor;
    };
    const key = `${repo.id} ${delivery.id}`;
    const conductor = loaded.get(key) ?? load();
    loaded.set(key, conductor);
    return conductor;
  }

  async function goOn(repo: Repo): Promise<void> {
    for (const delivery of await world.repoDb(repo.id).deliveries()) {
      const work = workOf(delivery.flow.stage);
      if (work && delivery.planId === null) (await conductorOf(repo, delivery)).begin(work);
    }
    resumeLandings(world, repo.id).catch((error) => world.log("resuming kk land", error));
  }
  const resumed = world.userDb
    .repos()
    .then((repos) =>
      Promise.all(repos.map((repo) => goOn(repo).catch((error) => world.log("resuming deliveries", error)))),
    );

  async function repoOf({ repo, args }: Asking): Promise<Repo> {
    idle.refresh();
    await resumed;
    return args.repo ? world.repo(args.repo) : repo;
  }

  async function named(call: Asking): Promise<Conductor> {
    const repo = await repoOf(call);
    const all = await world.repoDb(repo.id).deliveries();
    const wanted = call.args.run;
    const delivery = all.find(({ id, name }) => wanted === undefined || id === wanted || name === wanted);
    if (delivery) return conductorOf(repo, delivery);
    if (all.length === 0)
      throw new KikiError("failed", `${repo.name} has no delivery`, "start one with `kk deliver epic.md`");
    const known = all.slice(0, LISTED_RUNS).map(({ id, name }) => `${id} (${name})`);
    throw new KikiError(
      "failed",
      `no delivery is named ${plainText(wanted ?? "")}`,
      `name one of: ${known.join(", ")}`,
    );
  }

  const statusOf = ({ delivery, jobs }: Conductor) => deliveryStatus(delivery, jobs);

  const start: Handlers<typeof deliverMethods>["deliver.start"] = (call) => {
    const begin = async () => {
      const repo = await repoOf(call);
      const { delivery, jobs, replaces } = await newDelivery({ ...call, repo });
      for (const older of replaces) await (await conductorOf(repo, older)).cancel();
      await world.coordinator.rememberEnvironment(delivery.id, call.env);
      const conductor = await conductorOf(repo, delivery);
      if (call.args.attended) conductor.attendedAt = Date.now();
      await conductor.save({}, jobs);
      const facts = { hasEpic: delivery.epic !== null, hasApproved: delivery.extends !== null };
      await conductor.dispatch({ type: "start", from: call.args.from, ...facts });
      return statusOf(conductor);
    };
    // One at a time, so that two cannot choose one target.
    const started = starting.then(begin);
    starting = started.catch(() => {});
    return started;
  };

  return {
    api: { wake() {} },
    handlers: {
      "deliver.start": start,
      "deliver.approve": planned<(typeof deliverMethods)["deliver.approve"], PlanData>({
        plan: async (call) => (await named(call)).plan(),
        async run(call, data) {
          const conductor = await named(call);
          await conductor.approve(data as PlanData);
          return statusOf(conductor);
        },
      }),
      async "deliver.resume"(call) {
        const conductor = await named(call);
        await world.coordinator.rememberEnvironment(conductor.delivery.id, call.env);
        if (call.args.attended) conductor.attendedAt = Date.now();
        await conductor.resume(!call.args.review);
        return statusOf(conductor);
      },
      async "deliver.cancel"(call) {
        const conductor = await named(call);
        await conductor.cancel();
        return statusOf(conductor);
      },
      "deliver.status": async (call) => statusOf(await named(call)),
      async "deliver.list"(call) {
        const repo = await repoOf(call);
        const latest = (await world.repoDb(repo.id).deliveries()).slice(0, LISTED_RUNS);
        return Promise.all(latest.map(async (delivery) => statusOf(await conductorOf(repo, delivery))));
      },
      async "deliver.brief"(call) {
        const { db, delivery, jobs } = await named(call);
        const gateCommand = jobs.find(({ brief }) => brief.id === call.args.brief)?.brief.gate ?? null;
        return { gateCommand, lastGate: await db.lastGateRun(delivery.id, call.args.brief) };
      },
      "thread.land": land,
    },
  };
}
