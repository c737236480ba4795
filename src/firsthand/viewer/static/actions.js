// The lane of actions: labelling, correcting, and learning the rest from what is labelled.

import { $, button, colourDot, disabledDuring, element } from "./dom.js";
import { correct, refresh } from "./memory.js";
import { formatTime } from "./numbers.js";
import { closeDialog, showDialog } from "./popups.js";
import { post } from "./requests.js";
import { chooseSpan, findSpan, on, state } from "./state.js";

const FEWEST_LABELS_TO_LEARN = 2;

/** Asks for a label, and adds an action with it between two times. */
export function addAction(start, end) {
  const recording = state.recording.id;
  const field = labelField({ placeholder: "A new label" });

  async function addWithLabel(label) {
    closeDialog();
    const id = await correct("add_action", { recording, start_s: start, end_s: end, label });
    const added = findSpan("action", id);
    if (added) chooseSpan(added);
  }

  function onsubmit(event) {
    event.preventDefault();
    addWithLabel(field.value);
  }

  const labelButton = (label) => button([colourDot("action", label), label], () => addWithLabel(label));
  const body = [
    element("form", { onsubmit }, field),
    element("div.row.wrapped", {}, state.memory.labels.map(labelButton)),
  ];
  showDialog(`Which action is ${formatTime(start)} to ${formatTime(end)}?`, body, button("Mark", onsubmit, ".primary"));
}

/** Keeps the chosen action as a label, if it is a prediction. */
export function confirmAction() {
  if (state.span?.predicted) correct("change_action", { action: state.span.id });
}

/** Returns the editor's controls for an action: its label, and Confirm for a prediction. */
export function actionControls(action) {
  const field = labelField({ value: action.owner });
  field.onchange = () => correct("change_action", { action: action.id, label: field.value });
  field.setAttribute("list", "labels");
  const options = state.memory.labels.map((label) => element("option", { value: label }));
  const controls = [field, element("datalist", { id: "labels" }, options)];
  if (action.predicted) {
    controls.push(button("Confirm", confirmAction, ".primary", "Keep this prediction, and learn from it (Y)"));
  }
  return controls;
}

function labelField(properties) {
  return element("input.wide", { "aria-label": "Action", autocomplete: "off", ...properties });
}

function describeTraining({ held_out: score, caveat }) {
  if (!score) return `${caveat}.`;
  return (
    `On labels that it had not seen, ${score.accuracy.toFixed(0)}% of the time was right; ` +
    `always guessing the commonest gives ${score.baseline.accuracy.toFixed(0)}%.`
  );
}

$("#learn").onclick = async () => {
  const training = await disabledDuring($("#learn"), post("api/learn"));
  await refresh();
  const advice = " Predictions are outlined. Correct or confirm some, and learn again.";
  showDialog("The rest is predicted", element("p", {}, describeTraining(training), advice));
};

on("memory", () => {
  $("#learn").hidden = state.memory.labels.length < FEWEST_LABELS_TO_LEARN;
});
