// Starts the page, follows the memory file, and keeps the place in the address for a reload.

import { toast } from "./dom.js";
import "./keys.js";
import "./live.js";
import "./overlay.js";
import { seek } from "./player.js";
import { get } from "./server.js";
import { choose, emit, on, refresh, state } from "./state.js";
import "./timeline.js";

const POLL_MS = 500;

window.addEventListener("unhandledrejection", (event) => {
  if (event.reason?.constructor === Error) event.preventDefault(); // a refusal, not a fault of the page
  toast(event.reason?.message ?? String(event.reason), true);
});

function remember() {
  if (!state.recording) return;
  const place = { recording: state.recording.id, t: state.time.toFixed(2), ...(state.thing && { [state.thing.kind]: state.thing.id }) };
  const hash = `#${new URLSearchParams(place)}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

async function poll() {
  try {
    const [status, before] = [await get("api/status"), state.memory];
    emit("status", status);
    if (status.version !== before.version || status.indexing !== before.indexing || before.live) {
      await refresh();
      // The video that was given is shown as soon as it is there.
      const added = before.indexing && state.memory.recordings.find(({ id }) => !before.recordings.some((one) => one.id === id));
      if (added) await refresh(added.id);
    }
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

const wanted = new URLSearchParams(location.hash.slice(1));
await refresh(Number(wanted.get("recording")));
if (!state.memory.live) seek(Number(wanted.get("t")) || 0);
const kind = ["object", "place"].find((one) => state.things[one].has(Number(wanted.get(one))));
if (kind) choose({ kind, id: Number(wanted.get(kind)) });
on("choice recording", remember);
setInterval(remember, 500);
setTimeout(poll, POLL_MS);
