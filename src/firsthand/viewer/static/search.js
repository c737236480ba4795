// Searching by words, by a photo, or by a box on the frame, and asking in a sentence.

import { answerElements } from "./answer.js";
import { $ } from "./dom.js";
import { clearSearch, galleryKind, showSearch } from "./gallery.js";
import { post, request, withQuery } from "./requests.js";
import { choose, state } from "./state.js";

let latestSearch;

/** Shows a search at once, and its matches when they come, unless another search has begun by then. */
async function runSearch(title, pendingMatches, preview) {
  const search = { title, preview, matches: null };
  latestSearch = search;
  showSearch(search);
  try {
    search.matches = await pendingMatches;
    if (search === latestSearch) showSearch(search);
  } catch (error) {
    if (search === latestSearch) clearSearch();
    throw error;
  }
}

/** Searches for what a box, [x0, y0, x1, y1] in 0..1, shows on the frame under the playhead. */
export function searchByBox(box) {
  const values = { kind: galleryKind(), recording: state.recording.id, time_s: state.time, box };
  return runSearch("Like the box", post("api/search", values));
}

/** Answers the text if it is a sentence, and otherwise searches for what it describes. */
async function askOrSearch(text) {
  const search = { title: text, matches: null };
  latestSearch = search;
  showSearch(search);
  const answer = state.picking ? null : await post("api/sentence", { text }).catch(asRefusal);
  if (search !== latestSearch) return;
  if (answer) showSearch({ title: text, answer: answerElements(answer) });
  else await runSearch(`Like “${text}”`, post("api/search", { kind: galleryKind(), text }));
}

function asRefusal(error) {
  return { refused: error.message };
}

function searchByPhoto(file) {
  if (!file) return;
  const upload = request(withQuery("api/search", { kind: galleryKind() }), { method: "POST", body: file });
  const pendingMatches = upload.then((response) => response.json());
  runSearch("Like the photo", pendingMatches, URL.createObjectURL(file));
}

function showDropTarget(isShown) {
  document.body.classList.toggle("dropping", isShown);
}

$("#words").oninput = () => {
  latestSearch = null;
  if (!state.picking) choose(null);
  showSearch(null);
};
$("#search").onsubmit = (event) => {
  event.preventDefault();
  const text = $("#words").value.trim();
  if (text) askOrSearch(text);
};

$("#choose").onclick = () => $("#photo").click();
$("#photo").onchange = () => {
  const [file] = $("#photo").files;
  $("#photo").value = ""; // so that the same file can be chosen again
  searchByPhoto(file);
};

document.ondragover = (event) => {
  event.preventDefault();
  showDropTarget(event.dataTransfer.types.includes("Files"));
};
document.ondragleave = () => showDropTarget(false);
document.ondrop = (event) => {
  event.preventDefault();
  showDropTarget(false);
  searchByPhoto(event.dataTransfer.files[0]);
};
document.onpaste = (event) => searchByPhoto(event.clipboardData.files[0]);
