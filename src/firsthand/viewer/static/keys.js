// Keyboard control, and the list that explains it.

import { confirmAction } from "./actions.js";
import { focusName, merge } from "./detail.js";
import { $, dialog, el } from "./dom.js";
import { addSpan, adjust, cut, reassign, remove, swapHand } from "./editor.js";
import { clearSearch } from "./gallery.js";
import { exportDialog } from "./header.js";
import { play, seek } from "./player.js";
import { choose, chooseSpan, correct, length, state } from "./state.js";
import { look, zoom } from "./timeline-view.js";
import { toggleBoxes } from "./transport.js";

function step(direction) {
  const spans = Object.values(state.lanes).flat().filter((one) => one.id).sort((a, b) => a.start - b.start);
  const isAtChosen = state.span && Math.abs(state.span.start - state.time) < 0.01;
  const beyond = direction > 0 ? spans.find((one) => one.start >= state.time) : spans.findLast((one) => one.start < state.time);
  const span = isAtChosen ? spans[spans.indexOf(state.span) + direction] : beyond;
  if (span) (chooseSpan(span), seek(span.start));
}

function back() {
  if (state.picking) state.picking.resolve(null);
  else if (state.thing || state.span) choose(null);
  else clearSearch();
}

const withSpan = (action) => () => state.span && action();
const adding = (track) => () => state.recording && addSpan(track, state.time, Math.min(state.time + 2, length()));

const KEYS = [
  ["Space", "Play or pause", { " ": () => play() }],
  ["← →", "One second back or on; ten with Shift", {
    arrowleft: (event) => seek(state.time - (event.shiftKey ? 10 : 1)),
    arrowright: (event) => seek(state.time + (event.shiftKey ? 10 : 1)),
  }],
  [", .", "A thirtieth of a second back or on", { ",": () => seek(state.time - 1 / 30), ".": () => seek(state.time + 1 / 30) }],
  ["↑ ↓", "The previous or the next bar", { arrowup: () => step(-1), arrowdown: () => step(1) }],
  ["+ − 0", "Zoom in, out, or to all", { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: () => look(0, length()) }],
  ["[ ]", "Move the bar's start or end to the playhead", {
    "[": withSpan(() => adjust({ start_s: state.time })),
    "]": withSpan(() => adjust({ end_s: state.time })),
  }],
  ["C H O", "Cut the bar; other hand; other object or place", { c: withSpan(cut), h: withSpan(swapHand), o: withSpan(reassign) }],
  ["Delete", "Delete the bar", { delete: withSpan(remove), backspace: withSpan(remove) }],
  ["L R P A", "Add a bar: left hand, right hand, place or action", { l: adding("left"), r: adding("right"), p: adding("place"), a: adding("action") }],
  ["Y", "Confirm a predicted action", { y: confirmAction }],
  ["N M", "Name or merge the object or place", { n: focusName, m: () => state.thing && merge() }],
  ["Ctrl+Z", "Undo", { "ctrl+z": () => correct("undo") }],
  ["/ B E", "Search; boxes on or off; export", { "/": () => $("#words").select(), b: toggleBoxes, e: exportDialog }],
  ["Esc", "Back", { escape: back }],
  ["Drag on the video", "Search for what is in the box"],
  ["Drag a bar's edge", "Move the boundary of the chosen bar"],
  ["Shift+drag a lane", "Add a bar over another"],
  ["Ctrl+click cards", "Gather objects or places to merge"],
];
const help = () => dialog("Keys and gestures", el("dl", {}, KEYS.flatMap(([keys, text]) => [el("dt", {}, keys), el("dd", {}, text)])));
const ACTIONS = Object.assign({ "?": help }, ...KEYS.map(([, , actions]) => actions));

$("#help").onclick = help;
// After a click, Space should play, and not press the same button again.
document.addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur());
document.onkeydown = (event) => {
  const { target, key } = event;
  if ($("#dialog").open || !state.memory) return;
  if (target.matches("input:not([type=checkbox]), select")) return void (["Enter", "Escape"].includes(key) && setTimeout(() => target.blur()));
  if (key === " " && target.matches("button, input")) return;
  const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const action = ACTIONS[(isCommand ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "") + key.toLowerCase()];
  if (!action || (event.altKey && key.startsWith("Arrow"))) return;
  event.preventDefault();
  action(event);
};
