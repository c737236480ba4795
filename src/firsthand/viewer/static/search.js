// Searching by words, by a photo, or by a box on the frame.

import { $ } from "./dom.js";
import { clearSearch, currentKind, showFound } from "./gallery.js";
import { post, request, url } from "./server.js";
import { choose, state } from "./state.js";

let latest;
async function run(title, asking, preview) {
  const search = (latest = { title, preview, matches: null });
  showFound(search);
  try {
    search.matches = await asking;
    if (search === latest) showFound(search);
  } catch (error) {
    if (search === latest) clearSearch();
    throw error;
  }
}

export function searchBox(box) {
  const values = { kind: currentKind(), recording: state.recording.id, time_s: state.time, box };
  return run("Like the box", post("api/search", values));
}

function searchPhoto(file) {
  if (!file) return;
  const sent = request(url("api/search", { kind: currentKind() }), { method: "POST", body: file });
  return run("Like the photo", sent.then((response) => response.json()), URL.createObjectURL(file));
}

$("#words").oninput = () => {
  latest = null;
  if (!state.picking) choose(null);
  showFound(null);
};
$("#search").onsubmit = (event) => {
  event.preventDefault();
  const text = $("#words").value.trim();
  if (text) return run(`Like “${text}”`, post("api/search", { kind: currentKind(), text }));
};
$("#choose").onclick = () => $("#photo").click();
$("#photo").onchange = async ({ target }) => {
  const [file] = target.files;
  target.value = "";
  await searchPhoto(file);
};

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  return searchPhoto(event.dataTransfer.files[0]);
};
document.onpaste = (event) => searchPhoto(event.clipboardData.files[0]);
