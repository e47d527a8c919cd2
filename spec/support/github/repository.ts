import { execFileSync } from "node:child_process";
import fs from "node:fs";

export type MergeMethod = "squash" | "rebase" | "merge";

export interface Comment {
  id: string;
  author: string;
  body: string;
  createdAt: string;
}

export interface Pull {
  id: string;
  number: number;
  target: Repository;
  source: Repository;
  base: string;
  branch: string;
  title: string;
  body: string;
  draft: boolean;
  state: "OPEN" | "CLOSED" | "MERGED";
  /** These two follow the branches only while the pull request is open. */
  head: string;
  baseCommit: string;
  mergeCommit: string | null;
  comments: Comment[];
  reviews: (Comment & { state: string })[];
  threads: { path: string; line: number; comments: Comment[] }[];
}

/** What GitHub reports as an error of type UNPROCESSABLE. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly type = "UNPROCESSABLE",
  ) {
    super(message);
  }
}

/** One repository on the stand-in: a real bare repo, and the pull requests against it. */
export class Repository {
  readonly id: string;
  readonly pulls: Pull[] = [];
  /** The checks' roll-up, by commit. */
  readonly checks = new Map<string, "SUCCESS" | "FAILURE" | "PENDING">();
  readonly forks: Repository[] = [];
  parent: Repository | null = null;
  permission = "WRITE";
  #branches = new Map<string, string>();
  readonly #ranges = new Map<string, string[]>();

  constructor(
    readonly slug: string,
    readonly path: string,
    readonly defaultBranch: string,
    readonly env: Record<string, string>,
  ) {
    this.id = `R_${slug}`;
    fs.mkdirSync(path, { recursive: true });
    this.git("init", "-q", "--bare", "-b", defaultBranch);
    this.git("config", "core.logAllRefUpdates", "true");
    this.git("config", "core.quotePath", "false");
  }

  get url(): string {
    return `git@github.com:${this.slug}.git`;
  }

  git(...args: string[]): string {
    return this.#git(args);
  }

  #git(args: string[], input = "", env = {}): string {
    const options = { cwd: this.path, env: { ...this.env, ...env }, input, stdio: "pipe" } as const;
    return execFileSync("git", args, options).toString().trim();
  }

  /** Takes in what was pushed since the last look, as GitHub does on each push. */
  refresh() {
    const rows = this.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads");
    this.#branches = new Map(rows ? rows.split("\n").map((row) => row.split(" ") as [string, string]) : []);
    for (const pull of this.pulls.filter(({ state }) => state === "OPEN")) {
      if (pull.source !== this) pull.source.refresh();
      const [head, baseCommit] = [pull.source.known(pull.branch), this.known(pull.base)];
      if (!head || !baseCommit) {
        pull.state = "CLOSED";
        continue;
      }
      if (head !== pull.head) this.#setHead(pull, head);
      // A base that comes to hold the head merges the pull request, whoever pushed it.
      if (this.range(baseCommit, head).length === 0) {
        const merged = baseCommit !== pull.baseCommit;
        Object.assign(pull, merged ? { state: "MERGED", mergeCommit: head } : { state: "CLOSED" });
      } else pull.baseCommit = baseCommit;
    }
  }

  #setHead(pull: Pull, head: string) {
    const ref = `refs/pull/${pull.number}/head`;
    if (pull.source === this) this.git("update-ref", ref, head);
    else this.git("fetch", "-q", pull.source.path, `+${head}:${ref}`);
    pull.head = head;
  }

  /** Where a branch was at the last refresh. */
  known(branch: string): string | undefined {
    return this.#branches.get(branch);
  }

  tip(branch: string): string | undefined {
    this.refresh();
    return this.known(branch);
  }

  /** The commits of `head` that `base` lacks, oldest first. */
  range(base: string, head: string): string[] {
    const range = `${base}..${head}`;
    if (!this.#ranges.has(range)) this.#ranges.set(range, lines(this.git("rev-list", "--reverse", range)));
    return this.#ranges.get(range)!;
  }

  /** The latest pull request from that branch. */
  pull(branch: string): Pull {
    this.refresh();
    const pull = this.pulls.findLast((each) => each.branch === branch);
    if (!pull) throw new Error(`No pull request from ${branch}`);
    return pull;
  }

  /** The "Files changed" tab: a three-dot diff. */
  files(branch: string): string[] {
    const { baseCommit, head } = this.pull(branch);
    return lines(this.git("diff", "--name-only", `${baseCommit}...${head}`));
  }

  subjects(branch: string): string[] {
    const { baseCommit, head } = this.pull(branch);
    return lines(this.git("log", "--reverse", "--format=%s", `${baseCommit}..${head}`));
  }

  /** Every commit that the branch has been at, oldest first. */
  history(branch: string): string[] {
    return this.tip(branch) ? lines(this.git("reflog", "--format=%H", `refs/heads/${branch}`)).reverse() : [];
  }

  open(draft: Pick<Pull, "source" | "base" | "branch" | "title" | "body" | "draft">): Pull {
    const { source, base, branch, title, body } = draft;
    const [head, baseCommit] = [source.tip(branch), this.known(base)];
    if (!title.trim()) throw new Refusal("Title can't be blank");
    if ([...title].length > 256) throw new Refusal("Title is too long (maximum is 256 characters)");
    if ([...body].length > 65_536) throw new Refusal("Body is too long (maximum is 65536 characters)");
    if (!head) throw new Refusal("Head sha can't be blank, Head ref must be a branch");
    if (!baseCommit) throw new Refusal("Base sha can't be blank, Base ref must be a branch");
    this.#refuseTwin(source, branch, base);
    const number = this.pulls.length + 1;
    const pull: Pull = {
      ...draft,
      ...{ id: `PR_${this.slug}_${number}`, number, target: this, state: "OPEN", head, baseCommit },
      ...{ mergeCommit: null, comments: [], reviews: [], threads: [] },
    };
    this.#setHead(pull, head);
    if (this.range(baseCommit, head).length === 0)
      throw new Refusal(`No commits between ${base} and ${branch}`);
    this.pulls.push(pull);
    return pull;
  }

  // Only the same head and base clash: a second pull request to another base is allowed.
  #refuseTwin(source: Repository, branch: string, base: string) {
    if (
      this.pulls.some(
        (p) => p.state === "OPEN" && p.source === source && p.branch === branch && p.base === base,
      )
    )
      throw new Refusal(`A pull request already exists for ${source.slug.split("/")[0]}:${branch}.`);
  }

  retarget(pull: Pull, base: string) {
    if (base === pull.base) return;
    if (pull.state !== "OPEN") throw new Refusal("Cannot change the base branch of a closed pull request.");
    const baseCommit = this.known(base);
    if (!baseCommit) throw new Refusal(`Proposed base branch '${base}' was not found`);
    if (this.range(baseCommit, pull.head).length === 0)
      throw new Refusal(
        `There are no new commits between base branch '${base}' and head branch '${pull.branch}'`,
      );
    this.#refuseTwin(pull.source, pull.branch, base);
    Object.assign(pull, { base, baseCommit });
  }

  reopen(pull: Pull) {
    const head = pull.source.tip(pull.branch);
    const forced = !head || pull.source.range(head, pull.head).length > 0;
    if (pull.state === "MERGED" || forced || !this.known(pull.base))
      throw new Refusal("Could not open the pull request.");
    pull.state = "OPEN";
  }

  /** A commit by someone else, on top of the branch unless `onto` says otherwise. */
  commit(branch: string, message: string, files: Record<string, string>, onto = this.tip(branch)!): string {
    const env = { GIT_INDEX_FILE: `${this.path}/scratch-index`, ...identity("Reviewer") };
    this.#git(["read-tree", onto], "", env);
    for (const [name, text] of Object.entries(files)) {
      const blob = this.#git(["hash-object", "-w", "--stdin"], text);
      this.#git(["update-index", "--add", "--cacheinfo", "100644", blob, name], "", env);
    }
    const commit = this.#git(["commit-tree", this.#git(["write-tree"], "", env), "-p", onto], message, env);
    this.setBranch(branch, commit);
    return commit;
  }

  /** The "Update branch" button, which merges the base into the head. */
  updateBranch(branch: string): string {
    const { head, base, baseCommit } = this.pull(branch);
    const args = ["commit-tree", this.#mergeTree(head, baseCommit), "-p", head, "-p", baseCommit];
    const commit = this.#git(args, `Merge branch '${base}' into ${branch}`, identity("Reviewer"));
    this.setBranch(branch, commit);
    return commit;
  }

  setBranch(branch: string, commit: string | null) {
    this.git("update-ref", ...(commit ? [`refs/heads/${branch}`, commit] : ["-d", `refs/heads/${branch}`]));
    this.refresh();
  }

  /**
   * Deleting the branch with the merge ("automatically delete head branches") retargets the pull requests
   * stacked on it. Deleting it afterwards through the API, as `gh pr merge -d` does, closes them.
   */
  merge(
    branch: string,
    method: MergeMethod,
    fate: "kept" | "deleted with the merge" | "deleted after" = "kept",
  ) {
    const pull = this.pull(branch);
    if (pull.state !== "OPEN") throw new Refusal("Pull Request is not mergeable");
    if (pull.draft) throw new Refusal("Pull Request is still a draft");
    const write = (tree: string, parents: string[], message: string) =>
      this.#git(["commit-tree", tree, ...parents.flatMap((p) => ["-p", p])], message, identity("GitHub"));
    let tip = pull.baseCommit;
    if (method === "rebase") {
      // GitHub always writes new commits, even where it could fast-forward.
      for (const commit of this.range(tip, pull.head)) {
        const tree = this.#mergeTree(`--merge-base=${commit}^`, tip, commit);
        tip = write(tree, [tip], this.git("log", "-1", "--format=%B", commit));
      }
    } else {
      const parents = method === "merge" ? [tip, pull.head] : [tip];
      tip = write(this.#mergeTree(tip, pull.head), parents, `${pull.title} (#${pull.number})`);
    }
    Object.assign(pull, { state: "MERGED", mergeCommit: tip });
    this.setBranch(pull.base, tip);
    if (fate === "deleted with the merge") {
      for (const child of this.pulls.filter((p) => p.state === "OPEN" && p.base === branch))
        child.base = pull.base;
    }
    if (fate !== "kept") pull.source.setBranch(branch, null);
    return tip;
  }

  #mergeTree(...args: string[]): string {
    try {
      return this.git("merge-tree", "--write-tree", ...args);
    } catch {
      throw new Refusal("Pull Request has merge conflicts");
    }
  }
}

const lines = (text: string) => text.split("\n").filter(Boolean);

const identity = (name: string) => ({
  GIT_AUTHOR_NAME: name,
  GIT_COMMITTER_NAME: name,
  GIT_AUTHOR_EMAIL: `${name.toLowerCase()}@example.com`,
  GIT_COMMITTER_EMAIL: `${name.toLowerCase()}@example.com`,
});
