// The top bar: the recording, the work in progress, undo and exports.

import { $, button, clock, closeDialog, dialog, el, fill, toast } from "./dom.js";
import { send } from "./server.js";
import { correct, on, openRecording, state } from "./state.js";

const WHOLE_MEMORY = ["report", "csv", "json"];

export async function download(values) {
  const response = await send("api/export", values);
  const [, encoded, plain] = /filename(?:\*=utf-8''(.+)|="(.+)")/.exec(response.headers.get("Content-Disposition"));
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function exportDialog() {
  const choices = state.memory.formats.filter(([format]) => format !== "clips").map(([format, description]) => {
    const isWhole = WHOLE_MEMORY.includes(format);
    const onclick = () => (closeDialog(), download({ format, recording: isWhole ? undefined : state.recording?.id }));
    const scope = state.memory.recordings.length > 1 && (isWhole ? " · all recordings" : " · this recording");
    return el("button.choice", { onclick, "data-format": format }, description, el("small", {}, format, scope));
  });
  dialog("Export", choices);
}

function aboutDialog() {
  const { id: recording, name, tags, files, started_at } = state.recording;
  const tagField = el("input", { value: tags.join(", "), placeholder: "participant=P01, morning" });
  const startField = el("input", { value: started_at?.replace("T", " ") ?? "", placeholder: "2026-05-01 14:03" });
  const [tagsBefore, startBefore] = [tagField.value, startField.value];
  const save = async () => {
    closeDialog();
    if (tagField.value !== tagsBefore) await correct("set_tags", { recording, tags: tagField.value.split(",").filter((tag) => tag.trim()) });
    if (startField.value !== startBefore) await correct("set_start", { recording, started_at: startField.value });
  };
  const remove = async () => (closeDialog(), await correct("delete_recording", { recording }), toast("The recording is removed"));
  const warning = "All that the memory holds of it is removed, pictures included. This cannot be undone. The video itself stays.";
  const confirm = () => dialog(`Remove ${name}?`, el("p", {}, warning), button("Remove for good", remove, ".danger"));
  const body = [el("p.dim", {}, files[0]), el("label", {}, "Tags, with commas between", tagField), el("label", {}, "Started at", startField)];
  dialog(name, body, button("Remove…", confirm, ".danger"), button("Save", save, ".primary"));
}

$("#recordings").onchange = ({ target }) => (target.blur(), openRecording(Number(target.value)));
$("#about").onclick = aboutDialog;
$("#export").onclick = exportDialog;
$("#undo").onclick = () => correct("undo");

on("memory", () => {
  const { name, recordings, undo, indexing } = state.memory;
  const describe = (one) => [one.name, clock(one.duration_s, 0), ...one.tags, !one.complete && !indexing && state.memory.live?.recording !== one.id && "incomplete"];
  if (document.activeElement !== $("#recordings")) fill($("#recordings"), recordings.map((one) => el("option", { value: one.id }, describe(one).filter(Boolean).join(" · "))));
  $("#recordings").hidden = $("#about").hidden = $("#export").disabled = !recordings.length;
  Object.assign($("#undo"), { disabled: !undo, title: undo ? `Undo: ${undo} (Ctrl+Z)` : "" });
  document.title = `${name} · firsthand`;
});
on("memory recording", () => ($("#recordings").value = state.recording?.id));

let toldFault;
on("status", ({ tasks, fault }) => {
  const [label, [done, total]] = Object.entries(tasks).at(-1) ?? [null, []];
  $("#task").hidden = !label;
  $("#task span").textContent = total ? `${label} ${Math.floor((100 * done) / total)}%` : label;
  if (total) $("#task progress").value = done / total;
  else $("#task progress").removeAttribute("value");
  if (fault && fault !== toldFault) dialog("Indexing did not finish", el("p", {}, (toldFault = fault)));
});
