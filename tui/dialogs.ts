import { isOpen } from "../lib/model/thread.ts";
import { flatten, forest } from "../lib/view/forest.ts";
import { cycle, edit, fieldText } from "./field.ts";
import { scrollBy } from "./keymap.ts";
import { clamp } from "./screen/canvas.ts";
import type { Input } from "./screen/input.ts";
import { type Dialog, DRAFT_FIELDS, type Draft, type State, type Step } from "./state.ts";
import { placeCard } from "./views/card.ts";
import { cardOf } from "./views/dialogs.ts";

/** An open card takes every input. */
export function updateDialog(state: State, dialog: Dialog, input: Input): Step {
  const key = input.type === "key" ? input.key : "";
  const show = (next: Dialog | null): State => ({ ...state, dialog: next });
  const typing = dialog.kind === "new" || dialog.kind === "send";
  const dismissed = key === "esc" || key === "ctrl-c" || (key === "q" && !typing);

  if ("top" in dialog) {
    const { visibleRows, hiddenRows } = placeCard(state, cardOf(state, dialog));
    const by = input.type === "wheel" ? input.by : scrollBy(key, visibleRows);
    if (by) return [show({ ...dialog, top: clamp(dialog.top + by, 0, hiddenRows) })];
  }
  switch (dialog.kind) {
    case "approval":
      if (key === "enter") return [show(null), { type: "answer", answer: "approve" }];
      if (dialog.waiting && key === "x") return [show(null), { type: "answer", answer: "decline" }];
      return dismissed
        ? [show(null), { type: "answer", answer: dialog.waiting ? "later" : "decline" }]
        : [state];
    case "notice":
      return [dismissed || key === "enter" ? show(dialog.back) : state];
    case "help":
      return [dismissed || key === "?" || key === "enter" ? show(null) : state];
    case "busy":
      return [dismissed ? show(null) : state];
    case "plans": {
      if (dismissed) return [show(null)];
      const by = input.type === "wheel" ? Math.sign(input.by) : (scrollBy(key, 10) ?? 0);
      const index = clamp(dialog.index + by, 0, state.plans.length - 1);
      const plan = state.plans[index];
      return key === "enter" && plan ? [show(null), { type: "review", plan }] : [show({ ...dialog, index })];
    }
    case "send":
      if (dismissed) return [show(null)];
      if (key === "enter" && fieldText(dialog.text).trim())
        return [show(null), { type: "send", letter: dialog }];
      return [show({ ...dialog, text: edit(dialog.text, input, true) ?? dialog.text })];
    case "new":
      if (dismissed) return [show(null)];
      if (key === "enter") return [show(null), { type: "create", draft: dialog }];
      return [show(editDraft(state, dialog, input, key))];
  }
}

function editDraft(state: State, draft: Draft, input: Input, key: string): Draft {
  const step = { tab: 1, down: 1, "shift-tab": -1, up: -1 }[key];
  if (step) return { ...draft, focus: cycle(DRAFT_FIELDS, draft.focus, step) };
  const { focus } = draft;
  if (focus === "name" || focus === "prompt") {
    return { ...draft, [focus]: edit(draft[focus], input, focus === "prompt") ?? draft[focus] };
  }
  const by = { space: 1, right: 1, l: 1, left: -1, h: -1 }[key];
  if (!by) return draft;
  if (focus === "sidebar") return { ...draft, sidebar: !draft.sidebar };
  if (focus === "harness") return { ...draft, harness: cycle(state.setting.harnesses, draft.harness, by) };
  const open = state.threads.filter((thread) => thread.repoId === draft.repoId && isOpen(thread));
  return {
    ...draft,
    follows: cycle([null, ...flatten(forest(open)).map(({ id }) => id)], draft.follows, by),
  };
}
