// Exports, which the browser saves as downloads.

import { $, element } from "./dom.js";
import { closeDialog, showDialog } from "./popups.js";
import { send } from "./requests.js";
import { state } from "./state.js";

const WHOLE_MEMORY_FORMATS = ["report", "csv", "json"];
const FILE_NAME = /filename(?:\*=utf-8''(?<encoded>.+)|="(?<plain>.+)")/;
const KEEP_BLOB_MS = 60_000;

/** Exports with a `format`, and perhaps a `recording` or an `object`, and has the browser save the file. */
export async function download(values) {
  const response = await send("api/export", values);
  const { encoded, plain } = FILE_NAME.exec(response.headers.get("Content-Disposition")).groups;
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_BLOB_MS);
}

/** Offers each format. Clips are left to an object's own panel. */
export function showExportDialog() {
  const formats = state.memory.formats.filter(([format]) => format !== "clips");
  showDialog("Export", formats.map(formatButton));
}

function formatButton([format, description]) {
  const isWholeMemory = WHOLE_MEMORY_FORMATS.includes(format);

  function onclick() {
    closeDialog();
    download({ format, recording: isWholeMemory ? undefined : state.recording?.id });
  }

  const caption = element("small", {}, format);
  if (state.memory.recordings.length > 1) caption.append(isWholeMemory ? " · all recordings" : " · this recording");
  return element("button.choice", { onclick, "data-format": format }, description, caption);
}

$("#export").onclick = showExportDialog;
