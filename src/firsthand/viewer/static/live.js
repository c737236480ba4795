// Following a recording that `firsthand watch` is still making.

import { $, setPressed } from "./dom.js";
import { openRecording } from "./memory.js";
import { showLiveFrame } from "./player.js";
import { on, state } from "./state.js";

let knownLiveId; // a live recording is followed when it first appears, and after that only on request

async function follow() {
  const { live } = state.memory;
  if (state.recording?.id !== live.recording) await openRecording(live.recording);
  showLiveFrame(live.time_s);
}

$("#live").onclick = follow;

on("time", () => setPressed($("#live"), state.following));
on("memory", () => {
  const { live } = state.memory;
  $("#live").hidden = !live;
  if (!live) state.following = false;
  else if (state.following || live.recording !== knownLiveId) follow();
  knownLiveId = live?.recording;
});
