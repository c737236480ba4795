// Plays a recording as a chain of pieces: whole files where the browser can, short conversions where it cannot,
// and stored thumbnails where the video is gone. A second element loads the next piece meanwhile.

import { $, clamp } from "./dom.js";
import { get, request, url } from "./server.js";
import { emit, length, on, state } from "./state.js";

const PIECE_S = 6;
const AHEAD_S = 8;
const still = $("#still");
let [active, standby] = document.querySelectorAll("#stage video");
let ways = new Map(); // for each part, how it can be played
let current = null; // the piece on show
let prepared = null; // the one that `standby` loads
let isLoading = false;
let speed = 1;

/** The element that shows the picture, and whether that is the very frame of this moment. */
export const shown = () => (active.hidden ? { node: still, isExact: false } : { node: active, isExact: !isLoading });

export function showLive(time) {
  Object.assign(state, { time, following: true, playing: false });
  active.pause();
  [current, active.hidden, $("#notice").hidden, still.hidden] = [null, true, true, false];
  still.src = url("api/live", { time_s: time });
  emit("time");
}

export function seek(time) {
  state.following = false;
  state.time = clamp(time, 0, Math.max(length() - 0.02, 0));
  emit("time");
  if (covers(current, state.time) && !isLoading) {
    if (current.missing) showStill();
    else active.currentTime = state.time - current.start;
  } else load();
}

export function play(wanted = !state.playing) {
  if (state.following) seek(state.time);
  state.playing = wanted && Boolean(state.recording);
  if (state.playing && state.time > length() - 0.1) seek(0);
  applyPlaying();
  emit("time");
  if (state.playing) tick();
}

export function setSpeed(value) {
  speed = value;
  applyPlaying();
}

export const setSound = (isOn) => (active.muted = standby.muted = !isOn);

const covers = (piece, time) => piece && piece.start <= time && time < piece.end;

function applyPlaying() {
  active.playbackRate = speed;
  if (state.playing && current && !current.missing && !isLoading) active.play().catch(() => {});
  else active.pause();
}

async function pieceAt(time) {
  const { id, parts } = state.recording;
  const index = Math.max(parts.findLastIndex((part) => part.offset_s <= time), 0);
  const [start, end] = [parts[index].offset_s, parts[index + 1]?.offset_s ?? length()];
  if (!ways.has(index)) ways.set(index, get(`api/recordings/${id}/parts/${index}`).catch(({ message }) => ({ missing: message })));
  const way = await ways.get(index);
  if (way.missing) return { index, start, end, missing: way.missing };
  if (way.as_it_is) return { index, start, end, src: `video/${id}/parts/${index}` };
  // The last piece takes the remainder, so that none is too short to hold a frame.
  const last = Math.max(Math.floor((end - start - 1) / PIECE_S), 0);
  const number = Math.min(Math.floor((time - start + 1e-6) / PIECE_S), last);
  const span = { start_s: start + number * PIECE_S, end_s: number === last ? end : start + (number + 1) * PIECE_S };
  return { index, start: span.start_s, end: span.end_s, src: url(`video/${id}/piece`, span), isConverted: true };
}

function prepare(piece) {
  if (prepared?.src === piece.src) return prepared.ready;
  const [video, before] = [standby, prepared?.ready];
  const ready = (async () => {
    await before?.catch(() => {});
    const source = piece.isConverted ? URL.createObjectURL(await (await request(piece.src)).blob()) : piece.src;
    URL.revokeObjectURL(video.src);
    video.src = source;
    await next(video, "loadeddata");
  })();
  prepared = { src: piece.src, ready };
  return ready;
}

function next(video, name) {
  const done = new AbortController();
  return new Promise((resolve, reject) => {
    video.addEventListener(name, resolve, done);
    video.addEventListener("error", () => reject(new Error("this browser cannot play the video")), done);
  }).finally(() => done.abort());
}

/** A file that fails as it is gets converted; one that fails then too is shown by its thumbnails. */
function stepDown(piece, message) {
  ways.set(piece.index, piece.isConverted ? { missing: message } : { as_it_is: false });
  current = prepared = null;
}

/** Only one load runs. It goes on until what it has loaded is what is wanted by then. */
async function load() {
  if (isLoading) return;
  isLoading = true;
  active.pause();
  const slow = setTimeout(() => ((active.hidden = true), showStill()), 300);
  while (state.recording && !state.following && length() && !covers(current, state.time)) {
    const [known, piece] = [ways, await pieceAt(state.time)];
    try {
      if (!piece.missing) {
        await prepare(piece);
        standby.currentTime = clamp(state.time - piece.start, 0, standby.duration);
        await next(standby, "seeked");
        [active, standby, prepared] = [standby, active, null];
      }
      if (known === ways) current = piece;
    } catch ({ message }) {
      if (known === ways) stepDown(piece, message);
    }
  }
  clearTimeout(slow);
  isLoading = false;
  if (state.following) return showLive(state.time);
  const hasVideo = Boolean(current && !current.missing);
  [active.hidden, standby.hidden, still.hidden] = [!hasVideo, true, true];
  $("#notice").hidden = !current?.missing;
  $("#notice").textContent = `Showing thumbnails. ${current?.missing}`;
  if (current?.missing) showStill();
  else if (hasVideo && Math.abs(current.start + active.currentTime - state.time) > 0.01) seek(state.time);
  applyPlaying();
  emit("time");
}

function showStill() {
  const src = url(`api/recordings/${state.recording.id}/scene`, { time_s: Math.round(state.time) });
  if (still.getAttribute("src") !== src) still.src = src;
  still.hidden = false;
}

let frame;
function tick(before = performance.now()) {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame((now) => {
    if (!state.playing) return;
    tick(now);
    if (isLoading || !current) return;
    if (current.missing) state.time += (Math.max(now - before, 0) / 1000) * speed;
    else state.time = active.ended ? current.end : current.start + active.currentTime;
    if (state.time >= length() - 0.02) play(false);
    if (current.missing || state.time >= current.end) seek(state.time);
    else emit("time");
    if (!current.hasLookedAhead && current.end - state.time < AHEAD_S * speed && current.end < length()) lookAhead(current);
  });
}

async function lookAhead(piece) {
  piece.hasLookedAhead = true;
  const coming = await pieceAt(piece.end);
  if (current === piece && !isLoading && !coming.missing) prepare(coming).catch(() => {});
}

for (const video of [active, standby]) {
  video.addEventListener("error", () => {
    if (video !== active || isLoading || !current) return;
    stepDown(current, "this browser cannot play the video");
    load();
  });
}

on("recording", () => {
  [ways, current, prepared] = [new Map(), null, null];
  play(false);
  seek(0);
});
