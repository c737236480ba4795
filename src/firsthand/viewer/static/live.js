// Following a recording that `firsthand watch` is still making.

import { $, press } from "./dom.js";
import { showLive } from "./player.js";
import { on, openRecording, state } from "./state.js";

let joined;

async function follow() {
  const { live } = state.memory;
  if (state.recording?.id !== live.recording) await openRecording(live.recording);
  showLive(live.time_s);
}

$("#live").onclick = follow;
on("time", () => press($("#live"), state.following));
on("memory", () => {
  const { live } = state.memory;
  $("#live").hidden = !live;
  if (live && (state.following || joined !== live.recording)) follow();
  else if (!live) state.following = false;
  joined = live?.recording;
});
