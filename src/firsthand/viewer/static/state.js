// What the page knows, and the events by which its parts follow it: memory, spans, choice, time and status.

import { toast } from "./dom.js";
import { get, post } from "./server.js";

export const TRACKS = { left: "Left hand", right: "Right hand", place: "Place", action: "Action" };
export const SPAN = { object: "interaction", place: "visit", action: "action" };

export const state = {
  memory: null,
  things: { object: new Map(), place: new Map() },
  suggestions: new Map(),
  recording: null,
  lanes: { left: [], right: [], place: [], action: [] },
  time: 0,
  playing: false,
  following: false, // a live recording
  thing: null, // the chosen object or place, as {kind, id}
  span: null, // the chosen interaction, visit or action; an action's owner is its label
  picking: null, // while a correction waits for a click in the gallery
};

const bus = new EventTarget();
export const emit = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));
export function on(names, listener) {
  for (const name of names.split(" ")) bus.addEventListener(name, (event) => listener(event.detail));
}

export const kindOf = (track) => (track === "left" || track === "right" ? "object" : track);
export const labelOf = (kind, id) => (kind === "action" ? id : (state.things[kind].get(id)?.name ?? (id ? `${kind} ${id}` : `new ${kind}`)));
export const pictureOf = (kind, id) => `pictures/${kind}/${id}#${state.things[kind].get(id)?.seconds}`;
export const spansNow = (track) => state.lanes[track].filter((one) => one.start <= state.time && state.time < one.end);
export const findSpan = (kind, id) => Object.values(state.lanes).flat().find((one) => one.kind === kind && one.id === id);

/** The whole video's length, of which only a part may be indexed yet. */
export function length() {
  const last = state.recording?.parts.at(-1);
  return last ? Math.max(state.recording.duration_s, last.offset_s + last.duration_s) : 0;
}

export function choose(thing, span = null) {
  Object.assign(state, { thing, span });
  emit("choice");
}

const thingOf = (span) => (span.kind === "action" ? null : { kind: span.kind, id: span.owner });
export const chooseSpan = (span) => span.id && choose(thingOf(span), span);

/** Each call waits for the one before, so that no older answer overwrites a newer one. */
function inTurn() {
  let last = Promise.resolve();
  return (work) => (last = last.then(work, work));
}

const [reading, correcting] = [inTurn(), inTurn()];
export const openRecording = (id) => reading(() => readRecording(id));
export const refresh = (recording) => reading(() => readMemory(recording));

async function readRecording(id) {
  const recording = state.memory.recordings.find((one) => one.id === id) ?? state.memory.recordings[0] ?? null;
  const rows = recording ? await get(`api/recordings/${recording.id}/spans`) : [];
  const isOther = recording?.id !== state.recording?.id || String(recording?.files) !== String(state.recording?.files);
  state.recording = recording;
  state.lanes = { left: [], right: [], place: [], action: [] };
  for (const [id, track, start, end, owner, predicted, startNote, endNote] of rows) {
    state.lanes[track].push({ id, track, start, end, owner, predicted, startNote, endNote, kind: kindOf(track) });
  }
  const { live } = state.memory;
  for (const [track, start, end, owner, box] of live?.recording === recording?.id && live ? live.spans : []) {
    state.lanes[track].push({ id: 0, track, start, end: box === false ? end : live.time_s + 0.01, owner, box, kind: kindOf(track) });
    state.lanes[track].sort((a, b) => a.start - b.start);
  }
  Object.values(state.lanes).forEach(stack);
  state.span = (state.span && findSpan(state.span.kind, state.span.id)) ?? null;
  if (isOther) emit("recording");
  emit("spans");
}

/** Things held at once share their lane: each gets a `row` of `rows`. */
function stack(spans) {
  let [group, ends] = [[], []];
  const close = () => group.forEach((one) => (one.rows = ends.length));
  for (const span of spans) {
    if (ends.every((end) => end <= span.start)) {
      close();
      [group, ends] = [[], []];
    }
    const free = ends.findIndex((end) => end <= span.start);
    span.row = free < 0 ? ends.length : free;
    ends[span.row] = span.end;
    group.push(span);
  }
  close();
}

async function readMemory(recording) {
  const memory = await get("api/overview");
  state.memory = memory;
  for (const [kind, rows] of Object.entries(memory.totals)) {
    const things = rows.map(([id, name, times, seconds, recordings]) => ({ kind, id, name, times, seconds, recordings }));
    state.things[kind] = new Map(things.map((one) => [one.id, one]));
  }
  const newest = memory.indexing ? memory.recordings.at(-1)?.id : null;
  await readRecording(recording || state.recording?.id || memory.focus || newest);
  if (state.span) state.thing = thingOf(state.span);
  if (state.thing && !state.things[state.thing.kind].has(state.thing.id)) state.thing = null;
  emit("memory");
  emit("status", memory);
}

/** The page then shows what the file holds, whether it worked or not. */
export function correct(method, values) {
  return correcting(async () => {
    const shownVersion = state.memory.version;
    const result = await post(`api/correct/${method}`, values).finally(refresh).catch((error) => {
      const wasStale = state.memory.version !== shownVersion;
      throw wasStale ? new Error(`${error.message}. The memory was changed elsewhere, and the page now shows it as it is.`) : error;
    });
    if (method === "undo") toast(result ? `Undone: ${result}` : "Nothing to undo");
    else if (!/^set_|recording$/.test(method)) toast(state.memory.undo);
    return result;
  });
}
