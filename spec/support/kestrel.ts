import fs from "node:fs";
import Database from "better-sqlite3";
import { installAgents } from "./agents.ts";
import { GitHub } from "./github/index.ts";
import { watchClosely } from "./publishing.ts";
import { type Sandbox, sandbox } from "./sandbox.ts";

/** It is in every prompt and in what the agents say, and must never reach GitHub. */
export const CONFIDENTIAL = "CODENAME-OSPREY";

export const NAV_HOST = "app/NavHost.kt";
export const FOOTER = "components/Footer.tsx";

export const navHost = (login: string, ...tabs: string[]) =>
  `${login}\n\n// Tabs\n\n${tabs.map((tab) => `composable("${tab}")\n`).join("")}`;

/** A shell command that writes the file. */
export const writing = (file: string, text: string) =>
  `mkdir -p "$(dirname ${file})" && printf %s '${text}' > ${file}`;

/** A developer with Claude Code, gh and three repos on GitHub, of which kiki knows none yet. */
export async function kestrel() {
  const box = sandbox();
  const github = await GitHub.start(box);
  const notifications = watchClosely(box, '[cascade]\non_conflict = "pause"\n[ui]\ntoast_ttl_ms = 600000\n');
  const hosted = async (name: string, files: Record<string, string>) => {
    const repo = await box.repo(name, { files });
    return Object.assign(repo, { remote: await github.host(repo) });
  };
  const [mobile, docs, www] = await Promise.all([
    hosted("kestrel-mobile", { "ios/Tabs.swift": "// Discover, Library, Profile\n" }),
    hosted("kestrel-docs", { "ios.md": "# First run on iOS\n" }),
    hosted("kestrel-www", { [FOOTER]: "<footer>© 2025 Kestrel</footer>\n" }),
  ]);
  const model = await installAgents(box, { trusted: [mobile, docs, www] });
  box.env.EDITOR = box.program("edit", `echo "$1" >> ${box.root}/edited; sed -i.old '1s/^Add /Ship /' "$1"`);
  const editorRuns = () => box.read(`${box.root}/edited`).trim().split("\n").length;
  return { box, github, notifications, model, mobile, docs, www, editorRuns };
}

/** The rows of a query, over every repo's database. */
export function stored(box: Sandbox, query: string): unknown[] {
  return fs.readdirSync(`${box.kikiHome}/repos`).flatMap((id) => {
    const db = new Database(`${box.kikiHome}/repos/${id}/state.db`, { readonly: true });
    try {
      return db.prepare(query).all();
    } finally {
      db.close();
    }
  });
}
