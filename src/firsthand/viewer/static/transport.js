// The bar under the video: the player's controls, the time, and what is going on at that time.

import { $, element, fill, isPressed, togglePressed } from "./dom.js";
import { formatTime, formatWallClock } from "./numbers.js";
import { setSound, setSpeed, togglePlaying } from "./player.js";
import { emit, labelOf, on, spansNow, state, TRACKS, videoLength } from "./state.js";

let drawnLabelsKey;

/** Shows or hides the boxes over the video. */
export function toggleBoxes() {
  togglePressed($("#boxes"));
  emit("time");
}

function drawTime() {
  $("#play").ariaLabel = state.playing ? "Pause" : "Play";
  $("#time").textContent = formatTime(state.time);
  $("#length").textContent = `/ ${formatTime(videoLength(), 0)}`;
  const part = state.recording?.parts.findLast((part) => part.offset_s <= state.time);
  $("#wall").textContent = part?.started_at ? `· ${formatWallClock(part.started_at, state.time - part.offset_s)}` : "";
}

function drawLabelsNow() {
  const labels = [];
  for (const track of Object.keys(TRACKS)) {
    const owners = spansNow(track).map((span) => labelOf(span.kind, span.owner));
    if (owners.length) labels.push({ track, text: owners.join(", ") });
  }
  const key = JSON.stringify(labels);
  if (key === drawnLabelsKey) return;
  drawnLabelsKey = key;
  const nodes = labels.map(({ track, text }) => element(`span.cut.${track}`, { title: TRACKS[track] }, text));
  fill($("#now"), nodes);
}

$("#play").onclick = togglePlaying;
$("#boxes").onclick = toggleBoxes;
$("#speed").onchange = () => {
  setSpeed(Number($("#speed").value));
  $("#speed").blur();
};
$("#sound").onclick = () => {
  togglePressed($("#sound"));
  setSound(isPressed($("#sound")));
};

on("time spans", drawTime);
on("time spans", drawLabelsNow);
