// The short message at the top of the page, and the dialog.

import { $, button, element, fill } from "./dom.js";

const MESSAGE_MS = 2500;
const ERROR_MS = 7000;
let toastTimer;

/** Shows a message for a few seconds. */
export function showToast(text, { isError = false } = {}) {
  const toast = $("#toast");
  fill(toast, text.charAt(0).toUpperCase() + text.slice(1));
  toast.className = isError ? "danger" : "";
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, isError ? ERROR_MS : MESSAGE_MS);
}

function hideToast() {
  $("#toast").hidden = true;
}

/** Opens the dialog, with a Close button before the given buttons. */
export function showDialog(title, body, ...buttons) {
  const buttonRow = element("div.row", {}, element("span.gap"), button("Close", closeDialog), buttons);
  fill($("#dialog"), element("h2", {}, title), body, buttonRow);
  $("#dialog").showModal();
}

/** Closes the dialog. */
export function closeDialog() {
  $("#dialog").close();
}
