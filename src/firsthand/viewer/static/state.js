// What the page knows, and the events by which its parts follow it.
//
// An identity is an object or a place. A span is an interaction, a visit or an action, with times in seconds.
// A span's `owner` is the id of its identity, or an action's label.
//
// Events: "memory" (read again), "recording" (another is open), "spans" (the lanes were read again),
// "choice" (of an identity or a span), "card" (the choice was made in the gallery), "time" (the playhead moved)
// and "status" (of the work in progress).

/** The title of each track, in the order of the timeline's lanes. */
export const TRACKS = { left: "Left hand", right: "Right hand", place: "Place", action: "Action" };

/** The library's word for a span of each kind. */
export const SPAN_NOUNS = { object: "interaction", place: "visit", action: "action" };

/** All that more than one part of the page needs to know. */
export const state = {
  memory: null, // the server's overview
  identities: { object: new Map(), place: new Map() }, // by id
  recording: null,
  lanes: { left: [], right: [], place: [], action: [] }, // the recording's spans, in order of their starts
  outOfView: [], // the recording's times in which a hand is not in the picture, as {track, start, end}
  time: 0,
  playing: false,
  following: false, // whether the playhead keeps to the end of a live recording
  identity: null, // the chosen identity, as {kind, id}
  span: null, // the chosen span
  picking: null, // set while a correction waits for a click in the gallery
};

const events = new EventTarget();

/** Tells the listeners of an event that it has happened. */
export function emit(name, detail) {
  events.dispatchEvent(new CustomEvent(name, { detail }));
}

/** Calls `listener` with the detail of each of the named events. Spaces separate the names. */
export function on(names, listener) {
  for (const name of names.split(" ")) events.addEventListener(name, (event) => listener(event.detail));
}

/** Returns the kind of a track's spans: "object", "place" or "action". */
export function kindOf(track) {
  return track === "left" || track === "right" ? "object" : track;
}

/** Returns what to call a span's owner: its name, a guess such as "mug?", or else its kind and id. */
export function labelOf(kind, owner) {
  if (kind === "action") return owner;
  if (!owner) return `new ${kind}`;
  const identity = state.identities[kind].get(owner);
  return identity?.name ?? identity?.guessedLabel ?? `${kind} ${owner}`;
}

/** Returns an interaction's confidence in words, or null for another span and for one that a user drew. */
export function confidenceText(span) {
  if (!(span.confidence < 1)) return null;
  return `${span.isDoubtful ? "Doubtful: " : ""}${Math.round(100 * span.confidence)}% confidence`;
}

/** Returns the address of an identity's picture. It changes when the identity's spans do, so the picture reloads. */
export function pictureOf(kind, id) {
  return `pictures/${kind}/${id}#${state.identities[kind].get(id)?.seconds}`;
}

/** Returns the spans of all the lanes of the open recording. */
export function allSpans() {
  return Object.values(state.lanes).flat();
}

/** Returns a track's spans under the playhead. */
export function spansNow(track) {
  return state.lanes[track].filter((span) => span.start <= state.time && state.time < span.end);
}

/** Returns a span of the open recording, or undefined. */
export function findSpan(kind, id) {
  return allSpans().find((span) => span.kind === kind && span.id === id);
}

/** Returns a recording of the memory, or undefined. */
export function findRecording(id) {
  return state.memory.recordings.find((recording) => recording.id === id);
}

/** Returns the seconds of the open recording's whole video, of which only a part may be indexed yet. */
export function videoLength() {
  const lastPart = state.recording?.parts.at(-1);
  if (!lastPart) return 0;
  return Math.max(state.recording.duration_s, lastPart.offset_s + lastPart.duration_s);
}

/** Returns a span's identity as {kind, id}, or null for an action. */
export function identityOf(span) {
  return span.kind === "action" ? null : { kind: span.kind, id: span.owner };
}

/** Chooses an identity, or nothing with null. */
export function choose(identity, span = null) {
  state.identity = identity;
  state.span = span;
  emit("choice");
}

/** Chooses a span and its identity. A live span that is not stored yet has no id, and cannot be chosen. */
export function chooseSpan(span) {
  if (span.id) choose(identityOf(span), span);
}
