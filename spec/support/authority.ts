// Who may call what, written from the manual and not from the method table.

/** A request runs at once, leaves a plan that waits for the user, or is refused. */
export type Fate = "runs" | "waits" | "refused";

export const CALLERS = [
  "the user, in the main checkout",
  "the user, in the thread",
  "the thread's agent",
  "another thread's agent",
  "another repo's agent",
  "a stranger",
] as const;

type Fates = [Fate, Fate, Fate, Fate, Fate];

const ANYONE: Fates = ["runs", "runs", "runs", "runs", "runs"];
const SUMMARY: Fates = ["runs", "runs", "runs", "runs", "waits"];
const OWN_THREAD: Fates = ["runs", "runs", "runs", "waits", "waits"];
const PRIVATE: Fates = ["waits", "runs", "runs", "waits", "waits"];
const PROPOSED: Fates = ["runs", "runs", "waits", "waits", "waits"];
const APPROVED: Fates = ["waits", "waits", "waits", "waits", "waits"];
const USER_ONLY: Fates = ["runs", "runs", "refused", "refused", "refused"];

export interface Rule {
  /** In the order of `CALLERS`. A stranger is always refused. */
  fates: Fates;
  /** Besides `thread`, which every method that takes one is given. */
  args?: object;
  /** What the planner says when, as in this test, there is nothing to plan. */
  nothingToPlan?: RegExp;
}

const run = { run: "none" };

export const RULES: Record<string, Rule> = {
  "daemon.status": { fates: ANYONE },
  "daemon.stop": { fates: PROPOSED },
  // An agent's kk may be the first of a new version.
  "daemon.replace": { fates: ANYONE },
  subscribe: { fates: ANYONE, args: { events: [] } },
  "approval.list": { fates: USER_ONLY },
  "approval.confirm": { fates: USER_ONLY, args: { id: "none", digest: "" } },
  "approval.decline": { fates: USER_ONLY, args: { id: "none" } },

  // These name no repo, so an agent reads its own wherever it stands.
  "threads.list": { fates: ANYONE },
  "log.stack": { fates: ANYONE },
  "log.revset": { fates: ANYONE, args: { revset: "@" } },
  "thread.summary": { fates: SUMMARY },
  "repair.list": { fates: SUMMARY },

  "thread.status": { fates: OWN_THREAD },
  "thread.diff": { fates: OWN_THREAD },
  "thread.comments": { fates: OWN_THREAD },
  "thread.sync": { fates: OWN_THREAD },
  "agent.hook": {
    fates: ["refused", "refused", "runs", "refused", "refused"],
    args: { run: "0", hook: "0" },
  },

  "thread.audit": { fates: PRIVATE },
  "transcript.read": { fates: PRIVATE },
  "transcript.open": { fates: ["waits", "runs", "refused", "refused", "refused"] },
  "transcript.page": { fates: USER_ONLY, args: { ticket: "none" } },

  "repo.init": { fates: PROPOSED, args: { root: "/nowhere" } },
  "config.show": { fates: PROPOSED },
  "config.set": { fates: PROPOSED, args: { key: "ui.theme", value: "soft-light", layer: "user" } },
  "doctor.github": { fates: PROPOSED },
  "thread.create": {
    fates: PROPOSED,
    args: { name: "target", harness: "shell", prompt: "A-PRIVATE-PROMPT" },
  },
  "thread.switch": { fates: PROPOSED },
  "thread.reopen": { fates: PROPOSED },
  "thread.rename": { fates: PROPOSED, args: { name: "sibling" } },
  "thread.syncTrunk": { fates: PROPOSED },
  "thread.detach": { fates: PROPOSED },
  "thread.follow": { fates: PROPOSED, args: { parent: "target" } },
  "thread.describe": { fates: PROPOSED },
  "repair.listAll": { fates: PROPOSED },
  "repair.apply": { fates: PROPOSED, args: { plan: "restart-session" }, nothingToPlan: /restart-session/ },
  "agent.send": { fates: PROPOSED, args: { text: "A-PRIVATE-PROMPT" } },
  "publish.drafts": { fates: USER_ONLY },
  "publish.keepText": { fates: USER_ONLY, args: { title: "Title", body: "" } },
  "deliver.start": { fates: PROPOSED, args: { from: "manifest", manifest: "/nowhere" } },
  "deliver.resume": { fates: PROPOSED, args: run },
  "deliver.cancel": { fates: PROPOSED, args: run },
  "deliver.status": { fates: PROPOSED, args: run },
  "deliver.list": { fates: PROPOSED },
  "deliver.brief": { fates: PROPOSED, args: { ...run, brief: "none" } },

  "repo.unregister": { fates: APPROVED, args: { repo: "spare" } },
  "audit.log": { fates: APPROVED },
  "thread.close": { fates: APPROVED },
  "thread.destroy": { fates: APPROVED },
  "thread.land": { fates: APPROVED },
  "agent.interrupt": { fates: APPROVED, args: { text: "A-PRIVATE-PROMPT" } },
  "thread.publish": { fates: APPROVED },
  "pr.closeWithThread": { fates: APPROVED },
  "thread.remoteUpdate": { fates: APPROVED, nothingToPlan: /waits for no remote update/ },
  // Nothing here has merged, so the user has nothing to approve.
  "threads.closeMerged": { fates: PROPOSED },
  "deliver.approve": {
    fates: ["waits", "waits", "refused", "refused", "refused"],
    args: run,
    nothingToPlan: /deliver/,
  },
};
