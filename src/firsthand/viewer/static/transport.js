// The bar under the video.

import { $, clock, el, fill, isPressed, press, wallClock } from "./dom.js";
import { play, setSound, setSpeed } from "./player.js";
import { TRACKS, emit, labelOf, length, on, spansNow, state } from "./state.js";

export const toggleBoxes = () => (press($("#boxes"), !isPressed($("#boxes"))), emit("time"));

$("#play").onclick = () => play();
$("#boxes").onclick = toggleBoxes;
$("#speed").onchange = ({ target }) => (setSpeed(Number(target.value)), target.blur());
$("#sound").onclick = ({ target }) => (press(target, !isPressed(target)), setSound(isPressed(target)));

let said;
on("time spans", () => {
  const part = state.recording?.parts.findLast((one) => one.offset_s <= state.time);
  $("#play").ariaLabel = state.playing ? "Pause" : "Play";
  $("#time").textContent = clock(state.time);
  $("#length").textContent = `/ ${clock(length(), 0)}`;
  $("#wall").textContent = part?.started_at ? `· ${wallClock(part.started_at, state.time - part.offset_s)}` : "";
  const now = Object.keys(TRACKS).map((track) => [track, spansNow(track).map((one) => labelOf(one.kind, one.owner)).join(", ")]);
  if (String(now) === said) return;
  said = String(now);
  fill($("#now"), now.map(([track, text]) => text && el(`span.cut.${track}`, { title: TRACKS[track] }, text)));
});
