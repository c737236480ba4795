// One object or place: its name, its history, and the other questions about it.

import { $, button, clock, count, el, fill, lasting, paged, picture, press, wallClock } from "./dom.js";
import { reassign } from "./editor.js";
import { pick } from "./gallery.js";
import { download } from "./header.js";
import { seek } from "./player.js";
import { get, url } from "./server.js";
import { SPAN, choose, chooseSpan, correct, findSpan, labelOf, on, openRecording, pictureOf, state } from "./state.js";

const QUESTIONS = {
  object: { when: "History", where: "Where", with: "With", taken: "Taken", left: "Put down", before: "Before", after: "After" },
  place: { when: "Visits", "used-at": "Used here" },
};
const ABOUT_PLACES = ["where", "taken", "left"];
const UNSEEN_EDGE = { taken: "Not seen being taken", left: "Not seen being put down" };
const panel = $("#detail");
let question = "when";
let drawn;
let history = Promise.resolve([]);

export const focusName = () => $("#name")?.select();

export async function merge() {
  const { kind, id } = state.thing;
  const other = await pick(kind, `Which ${kind} is the same as ${labelOf(kind, id)}?`, { except: id });
  if (other) await correct("merge", { [`${kind}s`]: [id, other] });
}

const momentOf = (result) => (question === "left" ? Math.max(result.end_s - 0.3, result.start_s) : result.start_s);

async function goTo(result) {
  const [{ kind }, time] = [state.thing, momentOf(result)];
  if (result.recording !== state.recording?.id) await openRecording(result.recording);
  const span = question === "when" && findSpan(kind, result[SPAN[kind]]);
  if (span) chooseSpan(span);
  seek(time);
}

function resultRow(result, ticked, onTick) {
  const { kind } = state.thing;
  const showsPlace = !result.interaction || ABOUT_PLACES.includes(question);
  const sceneS = ["taken", "left"].includes(question) ? momentOf(result) : (result.start_s + result.end_s) / 2;
  const src = showsPlace ? url(`api/recordings/${result.recording}/scene`, { time_s: sceneS }) : `pictures/interaction/${result.interaction}`;
  const [times, place] = [`${clock(result.start_s)} – ${clock(result.end_s)}`, result.place && labelOf("place", result.place)];
  const notes = [question !== "left" && result.start_note, question !== "taken" && result.end_note].filter(Boolean);
  const unseenEdge = notes.length > 0 && UNSEEN_EDGE[question];
  const answer = unseenEdge || (question !== "when" && (showsPlace ? place || "place not known" : labelOf("object", result.object)));
  const recording = state.memory.recordings.length > 1 && state.memory.recordings.find((one) => one.id === result.recording)?.name;
  const facts = [answer && times, result.hand && `${result.hand} hand`, (!showsPlace || unseenEdge) && place, result.started_at && wallClock(result.started_at), recording];
  const text = facts.filter(Boolean).join(" · ");
  const id = result[SPAN[kind]];
  const noteLines = unseenEdge || question === "when" ? notes.map((note) => el("small.note", {}, note)) : [];
  const go = el("button", { onclick: () => goTo(result), title: text, "data-span": question === "when" ? id : "" }, picture(src), el("span", {}, el("b", {}, answer || times), el("small.cut", {}, text), noteLines));
  const onchange = ({ target }) => (target.checked ? ticked.add(id) : ticked.delete(id), onTick());
  return el("div.result", {}, go, question === "when" && el("input", { type: "checkbox", "aria-label": "Choose to split off", onchange }));
}

function heading(thing) {
  const { kind, id } = thing;
  const rename = (name) => correct("rename", { [kind]: id, name });
  const suggestion = !thing.name && state.suggestions.get(`${kind} ${id}`);
  const name = el("input", { id: "name", value: thing.name ?? "", placeholder: `${kind} ${id}`, title: "Rename (N)", autocomplete: "off", "aria-label": "Name" });
  name.onchange = () => rename(name.value);
  const facts = el("small", {}, `${count(thing.times, SPAN[kind])} · ${lasting(thing.seconds)} · id ${id}`);
  const offer = suggestion && button(`Use the suggestion “${suggestion}”`, () => rename(suggestion));
  return el("div.row", {}, picture(pictureOf(kind, id), ".portrait"), el("div.title", {}, name, facts, offer));
}

function markChosen() {
  panel.querySelector("[aria-current]")?.removeAttribute("aria-current");
  panel.querySelector(`[data-span="${state.span?.id}"]`)?.setAttribute("aria-current", "true");
}

async function draw() {
  const thing = state.thing && state.things[state.thing.kind].get(state.thing.id);
  panel.hidden = !thing || Boolean(state.picking);
  if (!thing) return void (drawn = null);
  const { kind, id } = thing;
  if (!drawn?.startsWith(`${kind} ${id} `)) question = "when";
  const now = (drawn === `${kind} ${id} ${question} ${state.memory.version}` ? null : `${kind} ${id} ${question} ${state.memory.version}`);
  if (!now || (document.activeElement.id === "name" && drawn?.startsWith(`${kind} ${id} `) && state.memory.indexing)) return markChosen();
  drawn = now;
  const [ticked, results] = [new Set(), el("div.results")];
  const splitOff = Object.assign(button("Split off", () => reassign(kind, [...ticked]), ".quiet", `Move the ticked ${SPAN[kind]}s to another ${kind}`), { disabled: true });
  const tabs = Object.entries(QUESTIONS[kind]).map(([name, title]) => {
    const tab = button(title, () => ((question = name), draw()), ".tab");
    press(tab, name === question);
    return tab;
  });
  const actions = [
    button("‹ All", () => choose(null), ".quiet", "Back (Esc)"),
    el("span.gap"),
    button("Merge", merge, ".quiet", `Merge with another ${kind} (M)`),
    splitOff,
    kind === "object" && button("Clips", () => download({ format: "clips", object: id }), ".quiet", "Save each time that it is handled as a video"),
    button("Delete", () => correct("delete", { [kind]: id }), ".quiet.danger", `Delete this ${kind} and all its ${SPAN[kind]}s`),
  ];
  fill(panel, el("div.row.actions", {}, actions), heading(thing), el("nav", {}, tabs), results);
  history = get("api/ask", { question, [kind]: id }).then((answer) => answer.results);
  const found = await history;
  if (drawn !== now) return;
  paged(results, found, (result) => resultRow(result, ticked, () => (splitOff.disabled = !ticked.size)));
  if (!found.length) fill(results, el("p.empty", {}, "Nothing found."));
  markChosen();
}

on("choice memory", draw);
on("jump", async () => {
  const [chosen, results] = [state.thing, await history];
  const first = results.find((one) => one.recording === state.recording?.id) ?? results[0];
  if (first && chosen === state.thing) await goTo(first);
});
