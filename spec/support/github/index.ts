import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { text } from "node:stream/consumers";
import type { Sandbox } from "../box.ts";
import type { Folder } from "../folder.ts";
import { answer, newComment } from "./graph.ts";
import { type Pull, Repository } from "./repository.ts";

export type { MergeMethod, Pull } from "./repository.ts";
export { Repository };

export interface LoggedRequest {
  /** The GraphQL operation's name, or a REST request's method and path. */
  name: string;
  body: string;
}

/**
 * A stand-in for GitHub. The real gh reaches it through a Unix socket, and git through a script in place of
 * ssh, so nothing leaves the machine. Every query is checked against GitHub's published schema.
 */
export class GitHub {
  readonly requests: LoggedRequest[] = [];
  readonly repositories: Repository[] = [];
  /** The only one that it takes. */
  token = "made-up-token";
  /** While set, every request meets the secondary rate limit, and is told to wait this long. */
  retryAfterSeconds = 0;
  /** Until then every request is over the rate limit. */
  rateLimitedUntilMs = 0;
  /** Runs before a request takes effect, and again before its reply. "drop" cuts the connection there. */
  intercept?: (request: LoggedRequest, moment: "before" | "after") => unknown;
  readonly #faults: string[] = [];
  readonly #root: string;

  private constructor(readonly box: Sandbox) {
    this.#root = `${box.root}/github`;
  }

  /** Call it before the sandbox's first `kk`, which hands its environment to the daemon. */
  static async start(box: Sandbox): Promise<GitHub> {
    const github = new GitHub(box);
    const root = github.#root;
    fs.mkdirSync(root);
    const server = http.createServer((request, response) =>
      github.#serve(request, response).catch((error) => {
        github.#faults.push(String(error.stack));
        response.destroy();
      }),
    );
    await once(server.listen(`${root}/api.sock`), "listening");
    box.write(".config/gh/config.yml", `version: "1"\nhttp_unix_socket: ${root}/api.sock\n`);
    const ssh = box.program(
      "ssh-to-github",
      `[ -e ${root}/offline ] && { echo "ssh: Could not resolve hostname github.com" >&2; exit 255; }
for command; do :; done
cd ${root} && exec sh -c "git \${command#git-}"`,
    );
    Object.assign(box.env, {
      ...{ GH_TOKEN: github.token, GH_NO_UPDATE_NOTIFIER: "1", DO_NOT_TRACK: "1" },
      ...{ GIT_SSH_COMMAND: ssh, GIT_SSH_VARIANT: "simple" },
    });
    box.defer(() => {
      server.close().closeAllConnections();
      if (github.#faults.length > 0)
        throw new Error(`The stand-in for GitHub met:\n${github.#faults.join("\n")}`);
    });
    return github;
  }

  set offline(offline: boolean) {
    if (offline) fs.writeFileSync(`${this.#root}/offline`, "");
    else fs.rmSync(`${this.#root}/offline`, { force: true });
  }

  get offline(): boolean {
    return fs.existsSync(`${this.#root}/offline`);
  }

  /** Makes a repository with the checkout's trunk, and adds it as a remote. */
  async host(
    checkout: Folder,
    { owner = "acme", remote = "origin", trunk = "main" } = {},
  ): Promise<Repository> {
    const slug = `${owner}/${checkout.path.split("/").at(-1)}`;
    const repository = new Repository(slug, `${this.#root}/${slug}.git`, trunk, this.box.env);
    this.repositories.push(repository);
    await checkout.jj("git", "remote", "add", remote, repository.url);
    await checkout.jj("bookmark", "track", trunk, "--remote", remote);
    await checkout.jj("git", "push", "--remote", remote, "--bookmark", trunk);
    return repository;
  }

  /** Hosts the checkout as `upstream`, which the user may only read, and their fork of it as `origin`. */
  async hostFork(checkout: Folder): Promise<{ upstream: Repository; fork: Repository }> {
    const upstream = await this.host(checkout, { remote: "upstream" });
    const fork = await this.host(checkout, { owner: "tester" });
    Object.assign(upstream, { permission: "READ" }).forks.push(fork);
    return { upstream, fork: Object.assign(fork, { parent: upstream }) };
  }

  /** A reviewer comments on the pull request, on a line of it, or with a verdict. */
  say(pull: Pull, body: string, about?: { path: string; line: number } | "APPROVED" | "CHANGES_REQUESTED") {
    const comment = newComment("reviewer", body);
    if (typeof about === "string") pull.reviews.push({ ...comment, state: about });
    else if (about) pull.threads.push({ ...about, comments: [comment] });
    else pull.comments.push(comment);
  }

  count(name: string): number {
    return this.requests.filter((request) => request.name === name).length;
  }

  async #serve(request: http.IncomingMessage, response: http.ServerResponse) {
    const body = await text(request).catch(() => null);
    if (body === null || this.offline) return void response.destroy();
    const { query, variables } = request.url === "/graphql" ? JSON.parse(body) : { query: "", variables: {} };
    const name = /^\s*(?:query|mutation) (\w+)/.exec(query)?.[1] ?? `${request.method} ${request.url}`;
    const logged = { name, body };
    this.requests.push(logged);
    const reply = (status: number, json?: unknown, headers = {}) =>
      void response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(json));

    if (!request.headers.authorization?.endsWith(` ${this.token}`))
      return reply(401, { message: "Bad credentials" });
    if (this.retryAfterSeconds > 0) {
      const message = "You have exceeded a secondary rate limit.";
      return reply(403, { message }, { "retry-after": this.retryAfterSeconds });
    }
    if (Date.now() < this.rateLimitedUntilMs) {
      const headers = {
        "x-ratelimit-remaining": 0,
        "x-ratelimit-reset": Math.ceil(this.rateLimitedUntilMs / 1000),
      };
      return reply(200, { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] }, headers);
    }
    if ((await this.intercept?.(logged, "before")) === "drop") return void response.destroy();
    for (const repository of this.repositories) repository.refresh();

    const [, slug, branch] = /^DELETE \/repos\/(.+?)\/git\/refs\/heads(?:\/|%2F)(.+)$/.exec(name) ?? [];
    if (branch) {
      this.repositories.find((each) => each.slug === slug)?.setBranch(decodeURIComponent(branch), null);
      return reply(204);
    }
    if (!query) return reply(404, { message: "Not Found" });
    const result = await answer(this.repositories, query, variables);
    if (result.invalid && name.startsWith("Kiki"))
      this.#faults.push(`${name}: ${JSON.stringify(result.body.errors)}`);
    if ((await this.intercept?.(logged, "after")) === "drop") return void response.destroy();
    reply(200, result.body);
  }
}
