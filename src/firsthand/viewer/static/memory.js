// Reading the memory into the page's state, and sending corrections to it.

import { showToast } from "./popups.js";
import { get, post } from "./requests.js";
import { emit, findRecording, findSpan, identityOf, kindOf, state } from "./state.js";

const WITHOUT_UNDO = ["set_tags", "set_start", "delete_recording", "forget"];

// Each call waits for the one before, so that no older answer overwrites a newer one.
const queueRead = makeQueue();
const queueCorrection = makeQueue();

function makeQueue() {
  let last = Promise.resolve();
  return (work) => {
    last = last.then(work, work);
    return last;
  };
}

/** Opens a recording, or the first if there is none with this id. */
export function openRecording(id) {
  return queueRead(() => readRecording(id));
}

/** Reads the memory again. The open recording stays open, unless another id is given. */
export function refresh(recordingId) {
  return queueRead(() => readMemory(recordingId));
}

/** Calls a correction of the library and returns its result. Even if it fails, the page then shows the file. */
export function correct(method, values) {
  return queueCorrection(async () => {
    const shownVersion = state.memory.version;
    let result;
    try {
      result = await post(`api/correct/${method}`, values).finally(refresh);
    } catch (error) {
      if (state.memory.version === shownVersion) throw error;
      throw new Error(`${error.message}. The memory was changed elsewhere, and the page now shows it as it is.`);
    }
    if (method === "undo") showToast(result ? `Undone: ${result}` : "Nothing to undo");
    else if (!WITHOUT_UNDO.includes(method)) showToast(state.memory.undo);
    return result;
  });
}

async function readMemory(recordingId) {
  const memory = await get("api/overview");
  state.memory = memory;
  for (const [kind, rows] of Object.entries(memory.totals)) {
    state.identities[kind] = new Map();
    for (const [id, name, spanCount, seconds, recordings] of rows) {
      state.identities[kind].set(id, { kind, id, name, spanCount, seconds, recordings });
    }
  }
  for (const [kind, id, guessedLabel, guesses] of memory.guesses) {
    Object.assign(state.identities[kind].get(id), { guessedLabel, guesses });
  }
  const beingIndexed = memory.indexing ? memory.recordings.at(-1)?.id : null;
  await readRecording(recordingId || state.recording?.id || memory.focus || beingIndexed);

  if (state.span) state.identity = identityOf(state.span);
  if (state.identity && !state.identities[state.identity.kind].has(state.identity.id)) state.identity = null;
  emit("memory");
  emit("status", memory);
}

async function readRecording(id) {
  const recording = findRecording(id) ?? state.memory.recordings[0] ?? null;
  const getRows = (name) => (recording ? get(`api/recordings/${recording.id}/${name}`) : []);
  const [rows, absences] = await Promise.all([getRows("spans"), getRows("out-of-view")]);
  const hasOtherId = recording?.id !== state.recording?.id;
  const hasOtherFiles = String(recording?.files) !== String(state.recording?.files);
  // The player must let go of the video that it has loaded.
  const hasForgottenMore = String(recording?.forgotten) !== String(state.recording?.forgotten);

  state.recording = recording;
  state.lanes = { left: [], right: [], place: [], action: [] };
  for (const [id, track, start, end, owner, predicted, startNote, endNote, confidence, isDoubtful] of rows) {
    const doubts = { predicted, startNote, endNote, confidence, isDoubtful };
    state.lanes[track].push({ id, track, kind: kindOf(track), start, end, owner, ...doubts });
  }
  state.outOfView = absences.map(([track, start, end]) => ({ track, start, end }));
  const { live } = state.memory;
  if (live && live.recording === recording?.id) addLiveSpans(live);
  Object.values(state.lanes).forEach(assignRows);
  if (state.span) state.span = findSpan(state.span.kind, state.span.id) ?? null;

  if (hasOtherId || hasOtherFiles || hasForgottenMore) emit("recording");
  emit("spans");
}

/** Adds the spans that the file does not hold yet. The `box` of one that is over is false. */
function addLiveSpans(live) {
  for (const [track, start, lastSeen, owner, box] of live.spans) {
    const end = box === false ? lastSeen : live.time_s + 0.01;
    state.lanes[track].push({ id: 0, track, kind: kindOf(track), start, end, owner, box });
    state.lanes[track].sort((first, second) => first.start - second.start);
  }
}

/** Lets spans that overlap share their lane: each gets a `row`, and the `rowCount` of its group. */
function assignRows(spans) {
  let group = [];
  let rowEnds = [];

  function closeGroup() {
    for (const span of group) span.rowCount = rowEnds.length;
    group = [];
    rowEnds = [];
  }

  for (const span of spans) {
    if (rowEnds.every((end) => end <= span.start)) closeGroup();
    const freeRow = rowEnds.findIndex((end) => end <= span.start);
    span.row = freeRow < 0 ? rowEnds.length : freeRow;
    rowEnds[span.row] = span.end;
    group.push(span);
  }
  closeGroup();
}
