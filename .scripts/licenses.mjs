import fs from "node:fs";

/** The notices of the libraries that these source files belong to, which must travel with the bundles. */
export function licenses(inputs) {
  const folders = new Set(
    inputs.flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
    const file = fs.readdirSync(folder).find((it) => /^licen[cs]e/i.test(it));
    return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(`${folder}/${file}`, "utf8").trim() : ""}\n`;
  });
  return notices.join(`\n${"-".repeat(72)}\n\n`);
}
