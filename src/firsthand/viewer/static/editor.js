// The bar above the timeline, with the corrections to the chosen interaction, visit or action.

import { actionControls, addAction } from "./actions.js";
import { $, button, colourDot, element, fill } from "./dom.js";
import { pickIdentity } from "./gallery.js";
import { correct } from "./memory.js";
import { formatTime, parseTime } from "./numbers.js";
import { showToast } from "./popups.js";
import { chooseSpan, confidenceText, findSpan, kindOf, labelOf, on, SPAN_NOUNS, state } from "./state.js";

const HINT = "Click a bar to correct it. Drag on an empty lane to add one. Scroll to zoom.";
let drawnKey;

function isActionChosen() {
  return state.span.kind === "action";
}

/** Returns the argument that names the chosen span, such as {visit: 3}. */
function chosenArgument() {
  return { [SPAN_NOUNS[state.span.kind]]: state.span.id };
}

/** Changes the chosen span's `start_s`, `end_s` or `hand`. */
export function adjustChosen(changes) {
  return correct(isActionChosen() ? "change_action" : "adjust", { ...chosenArgument(), ...changes });
}

/** Deletes the chosen span. */
export function deleteChosen() {
  return correct(isActionChosen() ? "delete_action" : "delete", chosenArgument());
}

/** Cuts the chosen span in two at the playhead. The second half of an action needs a label. */
export function cutChosen() {
  const { start, end } = state.span;
  if (!isActionChosen()) correct("cut", { ...chosenArgument(), at_s: state.time });
  else if (start < state.time && state.time < end) addAction(state.time, end);
  else showToast("move the playhead into the bar first", { isError: true });
}

/** Gives the chosen interaction to the other hand. */
export function swapHand() {
  if (state.span.kind !== "object") return;
  adjustChosen({ hand: state.span.track === "left" ? "right" : "left" });
}

/** Asks which identity some spans belong to, and moves them to it. */
export async function reassign(kind, spanIds) {
  const owner = await pickIdentity(kind, `Which ${kind} is it?`, { canBeNew: true });
  if (owner === null) return;
  await correct("split", { [`${SPAN_NOUNS[kind]}s`]: spanIds, to: owner || undefined });
}

/** Asks for the chosen span's right identity, or puts the cursor in an action's label. */
export function reassignChosen() {
  if (isActionChosen()) $("#editor input").select();
  else reassign(state.span.kind, [state.span.id]);
}

/** Asks for an owner, and adds a span to a track between two times. */
export async function addSpan(track, start, end) {
  if (track === "action") {
    addAction(start, end);
    return;
  }
  const kind = kindOf(track);
  const recording = state.recording.id;
  const prompt = `Add ${formatTime(start)} to ${formatTime(end)}: which ${kind}?`;
  const owner = await pickIdentity(kind, prompt, { canBeNew: true });
  if (owner === null) return;
  const hand = kind === "object" ? track : undefined;
  const id = await correct("add", { recording, start_s: start, end_s: end, hand, to: owner || undefined });
  const added = findSpan(kind, id);
  if (added) chooseSpan(added);
}

function timeField(span, edge, title) {
  const field = element("input", { value: formatTime(span[edge], 2), "aria-label": title });
  field.onchange = () => {
    const time = parseTime(field.value);
    field.value = formatTime(span[edge], 2); // until the memory has taken the new time
    if (Number.isFinite(time) && time >= 0) adjustChosen({ [`${edge}_s`]: time });
    else showToast("that is not a time, such as 75.5 or 1:15.5", { isError: true });
  };
  return field;
}

function controlsFor(span) {
  const { kind, owner } = span;
  const controls = [];
  if (kind === "action") controls.push(...actionControls(span));
  else controls.push(element("b.cut", {}, colourDot(kind, owner), labelOf(kind, owner)));
  controls.push(timeField(span, "start", "Start"), timeField(span, "end", "End"));
  if (kind === "object") controls.push(button("Other hand", swapHand, "", "Give it to the other hand (H)"));
  if (kind !== "action") {
    controls.push(button(`Other ${kind}`, reassignChosen, "", `Give it to another ${kind}, or to a new one (O)`));
  }
  controls.push(button("Cut", cutChosen, "", "Cut it in two at the playhead (C)"));
  controls.push(button("Delete", deleteChosen, ".danger", `Delete this ${SPAN_NOUNS[kind]} (Delete)`));
  if (confidenceText(span)) controls.push(element("span.dim.cut", {}, confidenceText(span)));
  return controls;
}

on("choice memory spans", () => {
  const { span } = state;
  // Drawing the same span again would wipe out what is being typed.
  const key = span ? JSON.stringify([span, labelOf(span.kind, span.owner)]) : "";
  if (key === drawnKey) return;
  drawnKey = key;
  fill($("#editor"), span ? controlsFor(span) : element("span.dim", {}, HINT));
});
