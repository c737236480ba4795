// The lane of actions: marking, correcting, and learning the rest from what is marked.

import { $, button, clock, closeDialog, dialog, dot, el } from "./dom.js";
import { post } from "./server.js";
import { chooseSpan, correct, findSpan, on, refresh, state } from "./state.js";

const knownLabels = () => el("datalist", { id: "labels" }, state.memory.labels.map((value) => el("option", { value })));
const labelField = (more) => el("input.wide", { "aria-label": "Action", autocomplete: "off", ...more });

function withLabels(field) {
  field.setAttribute("list", "labels");
  return [field, knownLabels()];
}

export function markAction(start_s, end_s) {
  const recording = state.recording.id;
  const mark = async (label) => {
    closeDialog();
    const added = findSpan("action", await correct("add_action", { recording, start_s, end_s, label }));
    if (added) chooseSpan(added);
  };
  const field = labelField({ placeholder: "A new label" });
  const onsubmit = (event) => (event.preventDefault(), mark(field.value));
  const known = state.memory.labels.map((label) => button([dot("action", label), label], () => mark(label)));
  const body = [el("form", { onsubmit }, field), el("div.row.wrapped", {}, known)];
  dialog(`Which action is ${clock(start_s)} to ${clock(end_s)}?`, body, button("Mark", onsubmit, ".primary"));
}

export const confirmAction = () => state.span?.predicted && correct("change_action", { action: state.span.id });

export const actionTools = (span) => [
  ...withLabels(labelField({ value: span.owner, onchange: ({ target }) => correct("change_action", { action: span.id, label: target.value }) })),
  span.predicted && button("Confirm", confirmAction, ".primary", "Keep this prediction, and learn from it (Y)"),
];

$("#learn").onclick = async ({ target }) => {
  target.disabled = true;
  const { held_out: score, caveat } = await post("api/learn").finally(() => (target.disabled = false));
  await refresh();
  const told = score && `On labels that it had not seen, ${score.accuracy.toFixed(0)}% of the time was right; always guessing the commonest gives ${score.baseline.accuracy.toFixed(0)}%.`;
  dialog("The rest is predicted", el("p", {}, told ?? `${caveat}.`, " Predictions are outlined. Correct or confirm some, and learn again."));
};
on("memory", () => ($("#learn").hidden = state.memory.labels.length < 2));
