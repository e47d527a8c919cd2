import { KikiError } from "../lib/model/errors.ts";
import type { Client, ConnectOptions } from "../wire/client.ts";
import { type Subscriber, subscribe } from "../wire/subscription.ts";
import type { Program } from "./program.ts";

/** Keeps a program's summaries current, through restarts of the daemon. */
export class Link {
  private connection: Client | undefined;
  private connected: () => void = () => {};
  private readonly firstConnection = new Promise<void>((resolve) => {
    this.connected = resolve;
  });

  constructor(
    private readonly program: Program,
    private readonly options: ConnectOptions,
  ) {}

  get client(): Client {
    if (this.connection) return this.connection;
    throw new KikiError("unavailable", "the daemon is not running", "run `kk daemon start`");
  }

  /** A key may come before the first connection does. */
  async ready(): Promise<Client> {
    await this.firstConnection;
    return this.client;
  }

  /** Runs until the program ends. */
  run(more: Partial<Pick<Subscriber, "on" | "onConnect">> = {}): Promise<void> {
    const { program } = this;
    const list = async () => {
      const { repos, threads } = await this.client.call("threads.list", { all: true, allRepos: true });
      program.send({ type: "summaries", repos, threads });
    };
    const on: Subscriber["on"] = {
      summaries({ repoId, repo, threads }) {
        const { state } = program;
        program.send({
          type: "summaries",
          repos: [...state.repos.filter(({ id }) => id !== repoId), repo],
          threads: [...state.threads.filter((thread) => thread.repoId !== repoId), ...threads],
        });
      },
      // If this fails the connection has gone, and the next one lists again.
      "repos.changed": () => void list().catch(() => {}),
      ...more.on,
    };
    const onConnect = async (client: Client) => {
      this.connection = client;
      this.connected();
      await list();
      program.change((state) => ({ ...state, connected: true }));
      await more.onConnect?.(client);
    };
    const onDisconnect = () => {
      this.connection = undefined;
      program.change((state) => ({ ...state, connected: false }));
    };
    return subscribe({ ...this.options, on, onConnect, onDisconnect }, program.signal);
  }
}
