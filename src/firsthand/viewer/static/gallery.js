// The galleries of objects and places. They also show a search's matches, and serve to pick one for a correction.

import { $, button, dot, el, fill, isPressed, lasting, paged, picture, press } from "./dom.js";
import { post } from "./server.js";
import { choose, correct, emit, labelOf, on, pictureOf, state } from "./state.js";

const list = $("#gallery");
let tab = "object";
let found = null; // a search, as {title, preview, matches}; matches are null while it runs
let marked = []; // cards gathered for a merge
let cards = new Map(); // kept between drawings, so that pictures do not flicker

export const currentKind = () => state.picking?.kind ?? tab;

export function showFound(search) {
  found = search;
  if (search && !state.picking) choose(null);
  draw(true);
}

/** Resolves to an id, to 0 for a new one, or to null if the user thinks better of it. */
export function pick(kind, title, { canBeNew = false, except } = {}) {
  state.picking?.resolve(null);
  const { promise, resolve } = Promise.withResolvers();
  const finish = (id) => ((state.picking = null), emit("choice"), resolve(id));
  state.picking = { kind, title, canBeNew, except, resolve: finish };
  clearSearch();
  emit("choice");
  return promise;
}

export function clearSearch() {
  [found, marked, $("#words").value] = [null, [], ""];
  draw(true);
}

const suggestionFor = (thing) => !thing.name && state.suggestions.get(`${thing.kind} ${thing.id}`);

function things(kind) {
  const all = state.things[kind];
  if (found) return (found.matches ?? []).filter(([id]) => all.has(id)).map(([id, score]) => ({ ...all.get(id), score }));
  const typed = $("#words").value.trim().toLowerCase();
  const isHere = (one) => !isPressed($("#only-here")) || `,${one.recordings},`.includes(`,${state.recording?.id},`);
  const fits = (one) => `${labelOf(kind, one.id)} ${suggestionFor(one) || ""}`.toLowerCase().includes(typed);
  return [...all.values()].filter((one) => isHere(one) && fits(one));
}

function clicked({ kind, id }, event) {
  if (state.picking) return state.picking.resolve(id);
  if (!(event.ctrlKey || event.metaKey || event.shiftKey || marked.length)) return (choose({ kind, id }), emit("jump"));
  marked = marked.includes(id) ? marked.filter((one) => one !== id) : [...marked, id];
  draw();
}

function card(thing) {
  const [suggestion, src] = [suggestionFor(thing), pictureOf(thing.kind, thing.id)];
  if (!cards.has(src)) cards.set(src, el("button.card", {}, picture(src), el("b"), el("small.cut")));
  const node = Object.assign(cards.get(src), { onclick: (event) => clicked(thing, event) });
  const name = suggestion ? el("i", {}, `${suggestion}?`) : labelOf(thing.kind, thing.id);
  node.title = suggestion ? `${thing.kind} ${thing.id}, with a suggested name` : name;
  fill(node.children[1], dot(thing.kind, thing.id), name);
  fill(node.children[2], thing.score < 1 ? `score ${thing.score.toFixed(2)}` : `${thing.times}× · ${lasting(thing.seconds)}`);
  press(node, marked.includes(thing.id));
  return node;
}

function banner(kind) {
  const { picking } = state;
  const line = (text, ...buttons) => [el("span.gap", {}, text), ...buttons];
  if (picking) {
    const fresh = picking.canBeNew && button(`New ${kind}`, () => picking.resolve(0), ".primary");
    return line(picking.title, fresh, button("Cancel", () => picking.resolve(null), ".quiet"));
  }
  if (marked.length) {
    const merge = () => correct("merge", { [`${kind}s`]: marked.splice(0) });
    return line(`${marked.length} chosen`, marked.length > 1 && button("Merge", merge, ".primary"), button("Cancel", clearSearch, ".quiet"));
  }
  return found ? [found.preview && picture(found.preview), ...line(found.title, button("Clear", clearSearch, ".quiet"))] : [];
}

function whyEmpty(kind) {
  if (found) return found.matches ? "No match: the memory holds nothing like it." : "Searching…";
  if ($("#words").value.trim()) return `No such name.${state.memory.words ? " Press Enter to search by looks." : ""}`;
  return state.memory.indexing ? `The ${kind}s appear here as the video is indexed.` : `No ${kind}s were found.`;
}

export function draw(fromTop = false) {
  if (!state.memory) return;
  const kind = currentKind();
  $("#browse").hidden = Boolean(state.thing && !state.picking);
  for (const node of document.querySelectorAll("#browse .tab")) {
    press(node, node.dataset.kind === kind);
    node.lastChild.textContent = state.things[node.dataset.kind].size.toLocaleString();
  }
  $("#suggest").hidden = !state.memory.words;
  $("#only-here").hidden = state.memory.recordings.length < 2;
  $("#banner").hidden = !fill($("#banner"), banner(kind)).childElementCount;
  if ($("#browse").hidden) return;
  const [shown, top] = [things(kind).filter((one) => one.id !== state.picking?.except), fromTop ? 0 : list.scrollTop];
  paged(list, shown, card, fromTop ? 0 : list.childElementCount);
  if (!shown.length) fill(list, el("p.empty", {}, whyEmpty(kind)));
  list.scrollTop = top;
}

for (const node of document.querySelectorAll("#browse .tab")) {
  node.onclick = () => ((tab = node.dataset.kind), clearSearch());
}
$("#only-here").onclick = ({ target }) => (press(target, !isPressed(target)), draw(true));
$("#suggest").onclick = async ({ target }) => {
  target.disabled = true;
  const rows = await post("api/suggest").finally(() => (target.disabled = false));
  state.suggestions = new Map(rows.map(([kind, id, name]) => [`${kind} ${id}`, name]));
  draw();
};
on("memory choice recording", () => draw());
on("memory", () => cards.size > 5000 && (cards = new Map()));
