import { loadConfig } from "../lib/config/load.ts";
import { SETTINGS } from "../lib/config/schema.ts";
import { KikiError } from "../lib/model/errors.ts";
import { NO_COLORS, THEMES } from "../lib/view/theme.ts";
import { currentHome } from "../wire/identity.ts";
import type { Listing } from "../wire/methods/summaries.ts";
import { Program, type ProgramOptions } from "./program.ts";
import type { Setting } from "./state.ts";

/** A program for the place that the listing was asked from. */
export function programFor(
  listing: Listing,
  surface: Setting["surface"],
  draw: ProgramOptions["draw"],
): Program {
  const repo = listing.repos.find(({ id }) => id === listing.repoId);
  if (!repo)
    throw new KikiError("failed", "this directory is not in a repo that kiki knows", "run `kk init`");
  const { ui, agent } = loadConfig({ home: currentHome(), repo, env: process.env }).config;
  return new Program({
    draw,
    theme: process.env.NO_COLOR ? NO_COLORS : THEMES[ui.theme],
    mouse: ui.mouse_enabled,
    setting: {
      surface,
      repoId: repo.id,
      currentId: listing.threadId,
      home: process.env.HOME,
      toastMs: ui.toast_ttl_ms,
      harnesses: SETTINGS["agent.default_harness"].type.choices ?? [],
      defaultHarness: agent.default_harness,
      defaultSidebar: ui.persistent_sidebar,
    },
  });
}
