// npm run bench -- [--many-threads | --many-files] [area…] [-t row]
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";

const size = process.argv.find((word) => /^--many-(threads|files)$/.test(word))?.slice(2) ?? "usual";
const filters = process.argv.slice(2).filter((word) => word !== `--${size}`);
const folder = fs.mkdtempSync(`${os.tmpdir()}/kiki-bench-`);
const rowsFile = `${folder}/rows.jsonl`;
fs.writeFileSync(rowsFile, "");

const { status } = spawnSync("node_modules/.bin/vitest", ["run", "--mode", "bench", ...filters], {
  stdio: ["ignore", 2, 2],
  env: { ...process.env, BENCH_ROWS: rowsFile, BENCH_SIZE: size },
});
const rows = fs.readFileSync(rowsFile, "utf8").split("\n").filter(Boolean).map(JSON.parse);
fs.rmSync(folder, { recursive: true });

const figure = (value) => String(Number(value.toPrecision(3)));
const outcome = (row) => (row.baseline ? row.value / row.baseline.value : row.value);
const isMissed = (row) => row.target !== undefined && !(outcome(row) <= row.target);

function cells(row) {
  const { what, value, unit, baseline, target } = row;
  return [
    what,
    `${figure(value)} ${unit}`,
    baseline ? `${baseline.what}: ${figure(baseline.value)} ${unit}` : "",
    baseline ? `${outcome(row).toFixed(2)}×` : "",
    target === undefined ? "" : `≤ ${target}${baseline ? "×" : ` ${unit}`}${isMissed(row) ? " MISSED" : ""}`,
  ];
}

const table = [["What", "kiki", "Baseline", "Ratio", "Target"], Array(5).fill("---"), ...rows.map(cells)];
const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
const machine = `${os.availableParallelism()} × ${os.cpus()[0]?.model}, ${os.type()}, Node ${process.version}`;
console.log(`\nSize: ${size}; ${machine}\n`);
for (const row of table)
  console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`);
process.exit(status !== 0 || rows.some(isMissed) ? 1 : 0);
