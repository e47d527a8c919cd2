import fs from "node:fs";
import path from "node:path";

/** Makes an entry for each file of cli/commands, and `command:all` for help and mistyped commands. */
export const commandEntries = (commands) => ({
  name: "command-entries",
  setup(build) {
    build.onResolve({ filter: /^command:/ }, ({ path: id }) => ({
      path: id.slice("command:".length),
      namespace: "command",
    }));
    build.onLoad({ filter: /./, namespace: "command" }, ({ path: name }) => {
      const files = name === "all" ? commands : [name];
      const contents = [
        'import { main } from "./cli/main.ts";',
        ...files.map((file, index) => `import * as m${index} from "./cli/commands/${file}.ts";`),
        `const modules = [${files.map((_, index) => `m${index}`)}];`,
        "export const run = (argv, withAll) => main(modules, argv, withAll);",
      ].join("\n");
      return { contents, resolveDir: process.cwd(), loader: "ts" };
    });
  },
});

/** msgpackr's Node entry looks for a native add-on and loads node:stream; its plain one is enough. */
export const leanMsgpackr = {
  name: "lean-msgpackr",
  setup(build) {
    build.onResolve({ filter: /^msgpackr(\/(un)?pack)?$/ }, ({ path: name }) => ({
      path: path.resolve(`node_modules/msgpackr/${name.split("/")[1] ?? "index"}.js`),
    }));
  },
};

/** Rewrites one file of a library, and fails the build if a new version no longer matches. */
function rewrite(build, filter, edits) {
  build.onLoad({ filter }, ({ path: file }) => {
    let contents = fs.readFileSync(file, "utf8");
    for (const [from, to] of edits) {
      const edited = contents.replace(from, to);
      if (edited === contents) throw new Error(`${file} no longer holds ${from}`);
      contents = edited;
    }
    return { contents, loader: "js" };
  });
}

/** terminal-kit loads its parts by computed paths. These edits spell out the ones that kiki uses. */
export const staticTerminalKit = {
  name: "static-terminal-kit",
  setup(build) {
    rewrite(build, /terminal-kit\/lib\/termkit\.js$/, [
      [/if \( process\.browser[^}]*}/, ""],
      ["require( 'lazyness' )( require )", "require( 'lazyness' )"],
      [/lazy\.requireProperty\( termkit , 'tty' , (.*) \)/, "termkit.tty = require( $1 )"],
      ["lazy.requireProperties", "lazy.properties"],
      // kiki draws with its own buffer, so the widgets, images and colour maths stay out.
      [/^\t\w+: '[^']+' ,?$/gm, ""],
    ]);
    rewrite(build, /terminal-kit\/lib\/Terminal\.js$/, [
      [/^\tterm\.palette = new .*$/m, ""],
      [/^notChainable\..* = require\(.*$/gm, ""],
      [
        /'\.\/termconfig\/' \+ term\.termconfigFile/g,
        "'./termconfig/' + term.termconfigFile.slice(0, -3) + '.js'",
      ],
    ]);
  },
};

/**
 * Merely loading clipanion opens stdin and asks the terminal for its colours, which loads a dozen of
 * Node's modules. kk uses neither. Its ES modules also let the bundler drop what kk does not call.
 */
export const leanClipanion = {
  name: "lean-clipanion",
  setup(build) {
    build.onResolve({ filter: /^clipanion$/ }, () => ({
      path: path.resolve("node_modules/clipanion/lib/advanced/index.mjs"),
    }));
    build.onResolve({ filter: /^\.\.\/platform$/ }, ({ resolveDir }) => ({
      path: path.resolve(resolveDir, "../platform/browser.mjs"),
    }));
    rewrite(build, /clipanion\/lib\/advanced\/Cli\.mjs$/, [[/^ +std(in|err): process\.std\w+,$/gm, ""]]);
    rewrite(build, /clipanion\/lib\/advanced\/Command\.mjs$/, [["import('typanion')", "{}"]]);
  },
};
