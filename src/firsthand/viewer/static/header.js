// The top bar: the recording and its details, the work in progress, and undo.

import { $, button, element, fill } from "./dom.js";
import { correct, openRecording } from "./memory.js";
import { formatTime, parseTime } from "./numbers.js";
import { closeDialog, showDialog, showToast } from "./popups.js";
import { on, state } from "./state.js";

const REMOVAL_WARNING =
  "All that the memory holds of it is removed, pictures included. This cannot be undone. The video itself stays.";
const FORGETTING_WARNING =
  "All that the memory holds of this time is removed, and it is black and silent here and in every export. " +
  "This cannot be undone. The video itself stays.";

const recordingMenu = $("#recordings");
let shownFault;

function showDetailsDialog() {
  const { recording } = state;
  const tagField = element("input", { value: recording.tags.join(", "), placeholder: "participant=P01, morning" });
  const startedAt = recording.started_at?.replace("T", " ") ?? "";
  const startField = element("input", { value: startedAt, placeholder: "2026-05-01 14:03" });
  const tagsBefore = tagField.value;

  async function save() {
    closeDialog();
    if (tagField.value !== tagsBefore) {
      const tags = tagField.value.split(",").filter((tag) => tag.trim());
      await correct("set_tags", { recording: recording.id, tags });
    }
    if (startField.value !== startedAt) {
      await correct("set_start", { recording: recording.id, started_at: startField.value });
    }
  }

  const body = [
    element("p.dim", {}, recording.files[0]),
    element("label", {}, "Tags, with commas between", tagField),
    element("label", {}, "Started at", startField),
  ];
  const removeButton = button("Remove…", () => showRemovalDialog(recording), ".danger");
  const forgetButton = button("Forget a part…", () => showForgettingDialog(recording), ".danger");
  showDialog(recording.name, body, forgetButton, removeButton, button("Save", save, ".primary"));
}

/** Asks which time to forget. It begins with the chosen bar's times, or else at the playhead. */
function showForgettingDialog(recording) {
  const startField = element("input", { value: formatTime(state.span?.start ?? state.time, 2) });
  const endField = element("input", { value: state.span ? formatTime(state.span.end, 2) : "", placeholder: "1:15.5" });
  const fault = element("p.danger", { role: "alert" });

  async function forget() {
    const start = parseTime(startField.value);
    const end = parseTime(endField.value);
    if (!(startField.value.trim() && start >= 0 && end > start)) {
      fill(fault, "Give a start and a later end, such as 75.5 or 1:15.5.");
      return;
    }
    closeDialog();
    await correct("forget", { recording: recording.id, start_s: start, end_s: end });
    showToast(`${formatTime(start)} to ${formatTime(end)} is forgotten`);
  }

  const body = [
    element("label", {}, "From", startField),
    element("label", {}, "To", endField),
    element("p", {}, FORGETTING_WARNING),
    fault,
  ];
  showDialog(`Forget a part of ${recording.name}?`, body, button("Forget for good", forget, ".danger"));
}

function showRemovalDialog(recording) {
  async function remove() {
    closeDialog();
    await correct("delete_recording", { recording: recording.id });
    showToast("The recording is removed");
  }

  const warning = element("p", {}, REMOVAL_WARNING);
  showDialog(`Remove ${recording.name}?`, warning, button("Remove for good", remove, ".danger"));
}

function recordingOption(recording) {
  const facts = [recording.name, formatTime(recording.duration_s, 0), ...recording.tags];
  const isGrowing = state.memory.indexing || state.memory.live?.recording === recording.id;
  if (!recording.complete && !isGrowing) facts.push("incomplete");
  return element("option", { value: recording.id }, facts.filter(Boolean).join(" · "));
}

function drawMemory() {
  const { name, recordings, undo } = state.memory;
  const isEmpty = recordings.length === 0;
  const isMenuInUse = document.activeElement === recordingMenu;
  if (!isMenuInUse) fill(recordingMenu, recordings.map(recordingOption));
  recordingMenu.hidden = isEmpty;
  $("#about").hidden = isEmpty;
  $("#export").disabled = isEmpty;
  $("#undo").disabled = !undo;
  $("#undo").title = undo ? `Undo: ${undo} (Ctrl+Z)` : "";
  document.title = `${name} · firsthand`;
}

function drawLatestTask(tasks) {
  const latest = Object.entries(tasks).at(-1);
  $("#task").hidden = !latest;
  if (!latest) return;
  const [label, [done, total]] = latest;
  if (total) {
    $("#task span").textContent = `${label} ${Math.floor((100 * done) / total)}%`;
    $("#task progress").value = done / total;
  } else {
    $("#task span").textContent = label;
    $("#task progress").removeAttribute("value");
  }
}

recordingMenu.onchange = () => {
  recordingMenu.blur();
  openRecording(Number(recordingMenu.value));
};
$("#about").onclick = showDetailsDialog;
$("#undo").onclick = () => correct("undo");

on("memory", drawMemory);
on("memory recording", () => {
  recordingMenu.value = state.recording?.id;
});
on("status", ({ tasks, fault }) => {
  drawLatestTask(tasks);
  if (fault && fault !== shownFault) {
    shownFault = fault;
    showDialog("Indexing did not finish", element("p", {}, fault));
  }
});
