// The galleries of objects and places. They also show a search's matches, and let a correction pick an identity.

import {
  $,
  button,
  colourDot,
  disabledDuring,
  element,
  fill,
  fillInPages,
  isPressed,
  picture,
  setPressed,
  togglePressed,
} from "./dom.js";
import { correct, refresh } from "./memory.js";
import { formatDuration } from "./numbers.js";
import { post } from "./requests.js";
import { choose, emit, labelOf, on, pictureOf, state } from "./state.js";

const NEW_IDENTITY = 0;
const MOST_CACHED_CARDS = 5000;

const list = $("#gallery");
const tabs = document.querySelectorAll("#browse .tab");
const cardCache = new Map(); // by the picture's address, so that pictures do not flicker between drawings
let tabKind = "object";
let search = null; // as {title, preview, matches}, with null matches while it runs, or as {title, answer}
let idsToMerge = [];

/** Returns the kind that the gallery shows: "object" or "place". */
export function galleryKind() {
  return state.picking?.kind ?? tabKind;
}

/** Shows a search in the gallery, or all identities again with null. */
export function showSearch(newSearch) {
  search = newSearch;
  if (search && !state.picking) choose(null);
  draw({ fromTop: true });
}

/** Forgets the search, its words, and the cards that were gathered for a merge. */
export function clearSearch() {
  search = null;
  idsToMerge = [];
  $("#words").value = "";
  draw({ fromTop: true });
}

/** Lets the user click a card. Resolves to its id, to 0 for a new identity, or to null if they cancel. */
export function pickIdentity(kind, title, { canBeNew = false, except } = {}) {
  state.picking?.finish(null);
  const { promise, resolve } = Promise.withResolvers();

  function finish(id) {
    state.picking = null;
    emit("choice");
    resolve(id);
  }

  state.picking = { kind, title, canBeNew, except, finish };
  clearSearch();
  emit("choice");
  return promise;
}

/** Returns the search's matches, or else the identities that fit the typed words and the Here toggle. */
function shownIdentities(kind) {
  const identities = state.identities[kind];
  if (search) {
    const matches = (search.matches ?? []).filter(([id]) => identities.has(id));
    return matches.map(([id, score]) => ({ ...identities.get(id), score }));
  }
  const typed = $("#words").value.trim().toLowerCase();
  const named = [...identities.values()].filter((identity) => namesOf(identity).includes(typed));
  return isPressed($("#only-here")) ? named.filter(isInOpenRecording) : named;
}

function namesOf(identity) {
  return labelOf(identity.kind, identity.id).toLowerCase();
}

function isInOpenRecording(identity) {
  return identity.recordings.split(",").includes(String(state.recording?.id));
}

function onCardClick({ kind, id }, event) {
  const isGathering = event.ctrlKey || event.metaKey || event.shiftKey || idsToMerge.length > 0;
  if (state.picking) {
    state.picking.finish(id);
  } else if (isGathering) {
    if (idsToMerge.includes(id)) idsToMerge = idsToMerge.filter((otherId) => otherId !== id);
    else idsToMerge.push(id);
    draw();
  } else {
    choose({ kind, id });
    emit("card");
  }
}

function cardFor(identity) {
  const { kind, id } = identity;
  const src = pictureOf(kind, id);
  if (!cardCache.has(src)) {
    cardCache.set(src, element("button.card", {}, picture(src), element("b"), element("small.cut")));
  }
  const card = cardCache.get(src);
  const [, nameLine, factsLine] = card.children;
  const name = identity.guessedLabel ? element("i", {}, identity.guessedLabel) : labelOf(kind, id);
  card.title = identity.guessedLabel ? `${kind} ${id}, with a guessed name` : name;
  card.onclick = (event) => onCardClick(identity, event);
  fill(nameLine, colourDot(kind, id), name);
  if (identity.score < 1) fill(factsLine, `score ${identity.score.toFixed(2)}`);
  else fill(factsLine, `${identity.spanCount}× · ${formatDuration(identity.seconds)}`);
  setPressed(card, idsToMerge.includes(id));
  return card;
}

function mergeGathered(kind) {
  const ids = idsToMerge;
  idsToMerge = [];
  return correct("merge", { [`${kind}s`]: ids });
}

/** Returns the contents of the line above the cards, which says what they are being shown for. */
function bannerContents(kind) {
  const { picking } = state;
  const contents = [];
  if (picking) {
    contents.push(element("span.gap", {}, picking.title));
    if (picking.canBeNew) contents.push(button(`New ${kind}`, () => picking.finish(NEW_IDENTITY), ".primary"));
    contents.push(button("Cancel", () => picking.finish(null), ".quiet"));
  } else if (idsToMerge.length) {
    contents.push(element("span.gap", {}, `${idsToMerge.length} chosen`));
    if (idsToMerge.length > 1) contents.push(button("Merge", () => mergeGathered(kind), ".primary"));
    contents.push(button("Cancel", clearSearch, ".quiet"));
  } else if (search) {
    if (search.preview) contents.push(picture(search.preview));
    contents.push(element("span.gap", {}, search.title), button("Clear", clearSearch, ".quiet"));
  }
  return contents;
}

function whyEmpty(kind) {
  if (search) return search.matches ? "No match: the memory holds nothing like it." : "Searching…";
  if ($("#words").value.trim()) {
    return "No such name. Press Enter to ask, or to search by looks.";
  }
  return state.memory.indexing ? `The ${kind}s appear here as the video is indexed.` : `No ${kind}s were found.`;
}

function draw({ fromTop = false } = {}) {
  if (!state.memory) return;
  const kind = galleryKind();
  $("#browse").hidden = Boolean(state.identity && !state.picking);
  for (const tab of tabs) {
    setPressed(tab, tab.dataset.kind === kind);
    tab.querySelector("small").textContent = state.identities[tab.dataset.kind].size.toLocaleString();
  }
  $("#only-here").hidden = state.memory.recordings.length < 2;
  fill($("#banner"), bannerContents(kind));
  $("#banner").hidden = !$("#banner").childElementCount;
  list.hidden = Boolean(search?.answer);
  $("#answer").hidden = !list.hidden;
  if (list.hidden && fromTop) fill($("#answer"), search.answer);
  if ($("#browse").hidden || list.hidden) return;

  const identities = shownIdentities(kind).filter((identity) => identity.id !== state.picking?.except);
  const scrollTop = fromTop ? 0 : list.scrollTop;
  fillInPages(list, identities, cardFor, fromTop ? 0 : list.childElementCount);
  if (!identities.length) fill(list, element("p.empty", {}, whyEmpty(kind)));
  list.scrollTop = scrollTop;
}

for (const tab of tabs) {
  tab.onclick = () => {
    tabKind = tab.dataset.kind;
    clearSearch();
  };
}

$("#only-here").onclick = () => {
  togglePressed($("#only-here"));
  draw({ fromTop: true });
};

$("#suggest").onclick = async () => {
  const rows = await disabledDuring($("#suggest"), post("api/suggest"));
  await refresh();
  for (const [kind, id, name] of rows) {
    const identity = state.identities[kind].get(id); // a read-only memory cannot keep its guesses
    if (identity && !identity.guessedLabel) Object.assign(identity, { guessedLabel: `${name}?`, guesses: [name] });
  }
  draw();
};

on("memory choice recording", () => draw());
on("memory", () => {
  if (cardCache.size > MOST_CACHED_CARDS) cardCache.clear();
});
