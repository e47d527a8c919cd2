import { catalog } from "../../cli/catalog.ts";

/** Every command, as the build finds them. */
export const COMMANDS = catalog(Object.values(import.meta.glob("../../cli/commands/*.ts", { eager: true })));

export const DOCUMENTED = COMMANDS.filter(({ help }) => help);
