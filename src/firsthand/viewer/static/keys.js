// Keyboard control, and the list that explains it.

import { confirmAction } from "./actions.js";
import { focusName, mergeChosen } from "./detail.js";
import { $, element } from "./dom.js";
import { showExportDialog } from "./downloads.js";
import { addSpan, adjustChosen, cutChosen, deleteChosen, reassignChosen, swapHand } from "./editor.js";
import { clearSearch } from "./gallery.js";
import { correct } from "./memory.js";
import { seek, togglePlaying } from "./player.js";
import { showDialog } from "./popups.js";
import { allSpans, choose, chooseSpan, state, videoLength } from "./state.js";
import { zoom, zoomToFit } from "./timeline-drawing.js";
import { toggleBoxes } from "./transport.js";

const NEW_SPAN_S = 2;
const FRAME_S = 1 / 30;

// Each row: the keys as the help shows them, what they do, and the command of each key by its lower-case name.
const SHORTCUTS = [
  ["Space", "Play or pause", { " ": togglePlaying }],
  [
    "← →",
    "One second back or on; ten with Shift",
    {
      arrowleft: (event) => skip(event.shiftKey ? -10 : -1),
      arrowright: (event) => skip(event.shiftKey ? 10 : 1),
    },
  ],
  [", .", "A thirtieth of a second back or on", { ",": () => skip(-FRAME_S), ".": () => skip(FRAME_S) }],
  ["↑ ↓", "The previous or the next bar", { arrowup: () => goToSpan(-1), arrowdown: () => goToSpan(1) }],
  [
    "+ − 0",
    "Zoom in, out, or to all",
    { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: zoomToFit },
  ],
  [
    "[ ]",
    "Move the bar's start or end to the playhead",
    {
      "[": needingSpan(() => adjustChosen({ start_s: state.time })),
      "]": needingSpan(() => adjustChosen({ end_s: state.time })),
    },
  ],
  [
    "C H O",
    "Cut the bar; other hand; other object or place",
    { c: needingSpan(cutChosen), h: needingSpan(swapHand), o: needingSpan(reassignChosen) },
  ],
  ["Delete", "Delete the bar", { delete: needingSpan(deleteChosen), backspace: needingSpan(deleteChosen) }],
  [
    "L R P A",
    "Add a bar: left hand, right hand, place or action",
    {
      l: () => addAtPlayhead("left"),
      r: () => addAtPlayhead("right"),
      p: () => addAtPlayhead("place"),
      a: () => addAtPlayhead("action"),
    },
  ],
  ["Y", "Confirm a predicted action", { y: confirmAction }],
  ["N M", "Name or merge the object or place", { n: focusName, m: mergeIfChosen }],
  ["Ctrl+Z", "Undo", { "ctrl+z": () => correct("undo") }],
  [
    "/ B E",
    "Search; boxes on or off; export",
    { "/": () => $("#words").select(), b: toggleBoxes, e: showExportDialog },
  ],
  ["Esc", "Back", { escape: goBack }],
  ["Drag on the video", "Search for what is in the box"],
  ["Drag a bar's edge", "Move the boundary of the chosen bar"],
  ["Shift+drag a lane", "Add a bar over another"],
  ["Ctrl+click cards", "Gather objects or places to merge"],
];
const COMMANDS = Object.assign({ "?": showHelp }, ...SHORTCUTS.map(([, , commands]) => commands));

function skip(seconds) {
  seek(state.time + seconds);
}

/** Chooses the next span of any lane if `direction` is 1, or the previous if it is -1. */
function goToSpan(direction) {
  const spans = allSpans().filter((span) => span.id);
  spans.sort((first, second) => first.start - second.start);
  const isAtChosen = state.span && Math.abs(state.span.start - state.time) < 0.01;

  let target;
  if (isAtChosen) target = spans[spans.indexOf(state.span) + direction];
  else if (direction > 0) target = spans.find((span) => span.start >= state.time);
  else target = spans.findLast((span) => span.start < state.time);
  if (!target) return;
  chooseSpan(target);
  seek(target.start);
}

function goBack() {
  if (state.picking) state.picking.finish(null);
  else if (state.identity || state.span) choose(null);
  else clearSearch();
}

/** Returns a command that does nothing unless a span is chosen. */
function needingSpan(command) {
  return () => {
    if (state.span) command();
  };
}

function mergeIfChosen() {
  if (state.identity) mergeChosen();
}

function addAtPlayhead(track) {
  if (state.recording) addSpan(track, state.time, Math.min(state.time + NEW_SPAN_S, videoLength()));
}

function showHelp() {
  const rows = SHORTCUTS.flatMap(([keys, text]) => [element("dt", {}, keys), element("dd", {}, text)]);
  showDialog("Keys and gestures", element("dl", {}, rows));
}

/** Returns a key's name in COMMANDS. Windows reports AltGr as Ctrl, though it only types a character. */
function keyName(event) {
  const key = event.key.toLowerCase();
  const hasControl = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!hasControl) return key;
  return event.shiftKey ? `ctrl+shift+${key}` : `ctrl+${key}`;
}

function onKeyDown(event) {
  const { target, key } = event;
  if ($("#dialog").open || !state.memory) return;
  if (target.matches("input:not([type=checkbox]), select")) {
    if (key === "Enter" || key === "Escape") setTimeout(() => target.blur());
    return;
  }
  const pressesControl = key === " " && target.matches("button, input");
  const isBrowserHistory = event.altKey && key.startsWith("Arrow");
  const command = COMMANDS[keyName(event)];
  if (!command || pressesControl || isBrowserHistory) return;
  event.preventDefault();
  command(event);
}

$("#help").onclick = showHelp;
document.onkeydown = onKeyDown;

// After a click, Space should play, and not press the same button again.
document.addEventListener("click", (event) => {
  const isByPointer = event.detail > 0;
  if (isByPointer) event.target.closest("button")?.blur();
});
