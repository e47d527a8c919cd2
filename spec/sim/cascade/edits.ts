import fs from "node:fs";
import path from "node:path";

export type Disk = Map<string, { bytes: Buffer; executable: boolean }>;

/** Something that an edit made true of a workspace's disk. */
export interface Fact {
  text: string;
  path?: string;
  /** A line that the edit added. */
  line?: string;
  holds(disk: Disk): boolean;
}

/** mulberry32 */
export function seeded(seed: number) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (limit: number) => Math.floor(next() * limit);
  return {
    below,
    chance: (odds: number) => next() < odds,
    pick: <Item>(items: Item[]) => items[below(items.length)],
  };
}

export type Random = ReturnType<typeof seeded>;

export function readDisk(root: string): Disk {
  const disk: Disk = new Map();
  const walk = (folder: string) => {
    for (const entry of fs.readdirSync(path.join(root, folder), { withFileTypes: true })) {
      const name = path.join(folder, entry.name);
      const file = path.join(root, name);
      if (entry.isDirectory() && name !== ".jj") walk(name);
      if (entry.isFile())
        disk.set(name, { bytes: fs.readFileSync(file), executable: !!(fs.statSync(file).mode & 0o100) });
    }
  };
  walk("");
  return disk;
}

export function changedPaths(before: Disk, after: Disk): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((name) => {
    const [a, b] = [before.get(name), after.get(name)];
    return !a || !b || !a.bytes.equals(b.bytes) || a.executable !== b.executable;
  });
}

const MARKER = /^(<{7}|\|{7}|={7}|>{7}|%{7}|\+{7}|-{7}|\\{7})/;
export const hasMarkers = (bytes: Buffer) => /^<{7}/m.test(bytes.toString("latin1"));

/** Keeps every side's lines. */
export function resolveConflicts(root: string) {
  for (const [name, { bytes }] of readDisk(root)) {
    if (!hasMarkers(bytes)) continue;
    const lines = bytes
      .toString()
      .split("\n")
      .filter((line) => !MARKER.test(line));
    fs.writeFileSync(
      path.join(root, name),
      `${[...new Set(lines.map((line) => line.replace(/^[-+ ]/, "")))].filter(Boolean).join("\n")}\n`,
    );
  }
}

const lineFact = (line: string): Fact => ({
  text: `some file has the line ${line}`,
  line,
  holds: (disk) => [...disk.values()].some(({ bytes }) => bytes.includes(line)),
});

/**
 * Makes one random edit and gives what it made true. A thread adds lines to any text file, but deletes,
 * renames and replaces only files that it made itself.
 */
export function randomEdit(random: Random, root: string, owner: string, serial: number): Fact[] {
  const disk = readDisk(root);
  const at = (name: string) => path.join(root, name);
  const names = [...disk.keys()].filter((name) => !hasMarkers(disk.get(name)!.bytes)).sort();
  const own = (ending: string) =>
    random.pick(names.filter((name) => path.basename(name).startsWith(`${owner}-`) && name.endsWith(ending)));
  const fresh = (ending: string) =>
    `${random.pick(["", "src/", "src/deep dir/"])}${owner}-${serial}${ending}`;
  const write = (name: string, contents: string | Buffer) => {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), contents);
  };
  const line = `<${owner}.${serial}>`;
  const gone = (name: string): Fact => ({
    text: `${name} is gone`,
    path: name,
    holds: (now) => !now.has(name),
  });
  const [text, script, binary] = [own(".txt"), own(".sh"), own(".bin")];
  const kind = random.pick([
    "add",
    "add",
    "change",
    "change",
    "change",
    "delete",
    "rename",
    "mode",
    "binary",
  ]);

  if (kind === "change") {
    const name = random.pick(names.filter((each) => each.endsWith(".txt")));
    const lines = disk.get(name)!.bytes.toString().split("\n");
    lines.splice(random.below(lines.length), 0, line);
    write(name, lines.join("\n"));
    return [lineFact(line)];
  }
  if (kind === "delete" && text) {
    fs.rmSync(at(text));
    return [gone(text)];
  }
  if (kind === "rename" && text) {
    const name = fresh(".txt");
    write(name, "");
    fs.renameSync(at(text), at(name));
    return [gone(text), { text: `${name} exists`, path: name, holds: (now) => now.has(name) }];
  }
  if (kind === "mode") {
    const name = script ?? fresh(".sh");
    const executable = !disk.get(name)?.executable;
    if (!script) write(name, "true\n");
    fs.chmodSync(at(name), executable ? 0o755 : 0o644);
    return [
      {
        text: `${name} has executable=${executable}`,
        path: name,
        holds: (now) => now.get(name)?.executable === executable,
      },
    ];
  }
  if (kind === "binary") {
    const name = binary ?? fresh(".bin");
    const bytes = Buffer.from([0, 255, ...Array.from({ length: 30 }, () => random.below(256))]);
    write(name, bytes);
    return [
      { text: `${name} has its bytes`, path: name, holds: (now) => !!now.get(name)?.bytes.equals(bytes) },
    ];
  }
  write(fresh(".txt"), `${line}\n`);
  return [lineFact(line)];
}
