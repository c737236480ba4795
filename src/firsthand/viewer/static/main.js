// Starts the page, follows changes to the memory file, and keeps the position in the address for a reload.

import "./header.js";
import "./keys.js";
import "./live.js";
import "./overlay.js";
import "./timeline-gestures.js";

import { refresh } from "./memory.js";
import { seek } from "./player.js";
import { showToast } from "./popups.js";
import { get } from "./requests.js";
import { choose, emit, on, state } from "./state.js";

const POLL_MS = 500;
const SAVE_POSITION_MS = 500;

function showFailure(event) {
  const isRefusal = event.reason?.constructor === Error; // and not a fault of the page, which the console should show
  if (isRefusal) event.preventDefault();
  showToast(event.reason?.message ?? String(event.reason), { isError: true });
}

function savePosition() {
  if (!state.recording) return;
  const position = new URLSearchParams({ recording: state.recording.id, t: state.time.toFixed(2) });
  if (state.identity) position.set(state.identity.kind, state.identity.id);
  const hash = `#${position}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

async function openSavedPosition() {
  const position = new URLSearchParams(location.hash.slice(1));
  const savedNumber = (name) => Number(position.get(name));
  await refresh(savedNumber("recording"));
  if (!state.memory.live) seek(savedNumber("t") || 0);
  const kind = ["object", "place"].find((kind) => state.identities[kind].has(savedNumber(kind)));
  if (kind) choose({ kind, id: savedNumber(kind) });
}

async function followChanges() {
  const status = await get("api/status");
  const before = state.memory;
  emit("status", status);
  const hasChanged = status.version !== before.version || status.indexing !== before.indexing;
  if (!hasChanged && !before.live) return;
  await refresh();
  if (!before.indexing) return;

  // The video that was given is shown as soon as it is in the memory.
  const knownIds = new Set(before.recordings.map((recording) => recording.id));
  const added = state.memory.recordings.find((recording) => !knownIds.has(recording.id));
  if (added) await refresh(added.id);
}

async function poll() {
  try {
    await followChanges();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

window.addEventListener("unhandledrejection", showFailure);
await openSavedPosition();
on("choice recording", savePosition);
setInterval(savePosition, SAVE_POSITION_MS);
setTimeout(poll, POLL_MS);
