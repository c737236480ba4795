// The panel of the chosen object or place: its name, its history, and the other questions about it.

import { momentOf, resultPicture, showsPlace } from "./answer.js";
import { $, button, element, fill, fillInPages, picture, setPressed } from "./dom.js";
import { download } from "./downloads.js";
import { reassign } from "./editor.js";
import { pickIdentity } from "./gallery.js";
import { correct, openRecording } from "./memory.js";
import { formatCount, formatDuration, formatTime, formatWallClock } from "./numbers.js";
import { seek } from "./player.js";
import { get } from "./requests.js";
import { choose, chooseSpan, findRecording, findSpan, labelOf, on, pictureOf, SPAN_NOUNS, state } from "./state.js";

// The library's name of each question, with the title of its tab.
const QUESTIONS = {
  object: {
    when: "History",
    where: "Where",
    with: "With",
    taken: "Taken",
    left: "Put down",
    before: "Before",
    after: "After",
  },
  place: { when: "Visits", "used-at": "Used here" },
};
const UNSEEN_EDGE_TITLES = { taken: "Not seen being taken", left: "Not seen being put down" };

const panel = $("#detail");
let question = "when";
let drawn = null; // what the panel shows, as {kind, id, question, version}
let pendingResults = Promise.resolve([]);

/** Puts the cursor in the chosen identity's name. */
export function focusName() {
  $("#name")?.select();
}

/** Asks which other identity is the same as the chosen one, and merges the two. */
export async function mergeChosen() {
  const { kind, id } = state.identity;
  const otherId = await pickIdentity(kind, `Which ${kind} is the same as ${labelOf(kind, id)}?`, { except: id });
  if (otherId) await correct("merge", { [`${kind}s`]: [id, otherId] });
}

function spanIdOf(result) {
  return result[SPAN_NOUNS[state.identity.kind]];
}

async function goTo(result) {
  const { kind } = state.identity;
  const spanId = spanIdOf(result);
  const time = momentOf(question, result);
  if (result.recording !== state.recording?.id) await openRecording(result.recording);
  if (question === "when") {
    const span = findSpan(kind, spanId);
    if (span) chooseSpan(span);
  }
  seek(time);
}

/** Returns the notes on the cut-off edges that bear on the question. */
function edgeNotes(result) {
  const notesByQuestion = {
    when: [result.start_note, result.end_note],
    taken: [result.start_note],
    left: [result.end_note],
  };
  return (notesByQuestion[question] ?? []).filter(Boolean);
}

/** Returns the words of a result's row: a title, a line of facts, and notes. */
function describeResult(result) {
  const times = `${formatTime(result.start_s)} – ${formatTime(result.end_s)}`;
  const place = result.place ? labelOf("place", result.place) : null;
  const notes = edgeNotes(result);
  const isEdgeUnseen = notes.length > 0 && question in UNSEEN_EDGE_TITLES;

  let title;
  if (question === "when") title = times;
  else if (isEdgeUnseen) title = UNSEEN_EDGE_TITLES[question];
  else if (showsPlace(question, result)) title = place || "place not known";
  else title = labelOf("object", result.object);

  const facts = [];
  if (question !== "when") facts.push(times);
  if (result.hand) facts.push(`${result.hand} hand`);
  if (isEdgeUnseen || !showsPlace(question, result)) facts.push(place);
  if (result.started_at) facts.push(formatWallClock(result.started_at));
  if (state.memory.recordings.length > 1) facts.push(findRecording(result.recording)?.name);
  return { title, facts: facts.filter(Boolean).join(" · "), notes };
}

/** Makes a result's row. In the history it has a check box, which calls `onTick(spanId, isTicked)`. */
function resultRow(result, onTick) {
  const { title, facts, notes } = describeResult(result);
  const noteLines = notes.map((note) => element("small.note", {}, note));
  const text = element("span", {}, element("b", {}, title), element("small.cut", {}, facts), noteLines);
  const link = element("button", { onclick: () => goTo(result), title: facts }, resultPicture(question, result), text);
  if (question !== "when") return element("div.result", {}, link);

  const spanId = spanIdOf(result);
  link.dataset.span = spanId;
  const checkBox = element("input", { type: "checkbox", "aria-label": "Choose to split off" });
  checkBox.onchange = () => onTick(spanId, checkBox.checked);
  return element("div.result", {}, link, checkBox);
}

function heading(identity) {
  const { kind, id } = identity;
  const rename = (name) => correct("rename", { [kind]: id, name });
  const nameField = element("input", {
    id: "name",
    value: identity.name ?? "",
    placeholder: labelOf(kind, id),
    title: "Rename (N)",
    autocomplete: "off",
    "aria-label": "Name",
  });
  nameField.onchange = () => rename(nameField.value);
  const facts = `${formatCount(identity.spanCount, SPAN_NOUNS[kind])} · ${formatDuration(identity.seconds)} · id ${id}`;
  const title = element("div.title", {}, nameField, element("small", {}, facts));
  for (const guess of identity.guesses ?? []) title.append(button(`Call it “${guess}”`, () => rename(guess)));
  return element("div.row", {}, picture(pictureOf(kind, id), ".portrait"), title);
}

function questionTab([name, title]) {
  const tab = button(title, () => showQuestion(name), ".tab");
  setPressed(tab, name === question);
  return tab;
}

function showQuestion(name) {
  question = name;
  draw();
}

function toolbar({ kind, id }, splitButton) {
  const buttons = [
    button("‹ All", () => choose(null), ".quiet", "Back (Esc)"),
    element("span.gap"),
    button("Merge", mergeChosen, ".quiet", `Merge with another ${kind} (M)`),
    splitButton,
  ];
  if (kind === "object") {
    const saveClips = () => download({ format: "clips", object: id });
    buttons.push(button("Clips", saveClips, ".quiet", "Save each time that it is handled as a video"));
  }
  const remove = () => correct("delete", { [kind]: id });
  buttons.push(button("Delete", remove, ".quiet.danger", `Delete this ${kind} and all its ${SPAN_NOUNS[kind]}s`));
  return element("div.row.actions", {}, buttons);
}

function highlightChosenSpan() {
  panel.querySelector("[aria-current]")?.removeAttribute("aria-current");
  panel.querySelector(`[data-span="${state.span?.id}"]`)?.setAttribute("aria-current", "true");
}

/** Fills the panel, and its list once the question is answered. */
async function drawIdentity(identity) {
  const { kind, id } = identity;
  const drawing = { kind, id, question, version: state.memory.version };
  drawn = drawing;

  const tickedIds = new Set();
  const splitHint = `Move the ticked ${SPAN_NOUNS[kind]}s to another ${kind}`;
  const splitButton = button("Split off", () => reassign(kind, [...tickedIds]), ".quiet", splitHint);
  splitButton.disabled = true;

  function onTick(spanId, isTicked) {
    if (isTicked) tickedIds.add(spanId);
    else tickedIds.delete(spanId);
    splitButton.disabled = tickedIds.size === 0;
  }

  const tabs = element("nav", {}, Object.entries(QUESTIONS[kind]).map(questionTab));
  const list = element("div.results");
  fill(panel, toolbar(identity, splitButton), heading(identity), tabs, list);

  pendingResults = get("api/ask", { question, [kind]: id }).then((answer) => answer.results);
  const results = await pendingResults;
  if (drawn !== drawing) return;
  fillInPages(list, results, (result) => resultRow(result, onTick));
  if (!results.length) fill(list, element("p.empty", {}, "Nothing found."));
}

async function draw() {
  const identity = state.identities[state.identity?.kind]?.get(state.identity.id);
  panel.hidden = !identity || Boolean(state.picking);
  if (!identity) {
    drawn = null;
    return;
  }
  const isSameIdentity = drawn?.kind === identity.kind && drawn.id === identity.id;
  const isUpToDate = isSameIdentity && drawn.question === question && drawn.version === state.memory.version;
  // Indexing changes the file all the time, which must not wipe out a name as it is typed.
  const isBeingNamed = isSameIdentity && state.memory.indexing && document.activeElement.id === "name";
  if (!isSameIdentity) question = "when";
  if (!isUpToDate && !isBeingNamed) await drawIdentity(identity);
  highlightChosenSpan();
}

async function goToFirstResult() {
  const chosen = state.identity;
  const results = await pendingResults;
  const first = results.find((result) => result.recording === state.recording?.id) ?? results[0];
  if (first && chosen === state.identity) await goTo(first);
}

on("choice memory", draw);
on("card", goToFirstResult);
