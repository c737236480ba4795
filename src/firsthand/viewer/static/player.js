// Plays a recording as a chain of pieces: whole files where the browser can, short conversions where it cannot,
// and stored thumbnails where the video is gone. A second video element loads the next piece meanwhile.
//
// A piece has the number of its `part`, a `start` and an `end` in seconds, and a `src` or else why it is `missing`.

import { $ } from "./dom.js";
import { clamp } from "./numbers.js";
import { get, request, withQuery } from "./requests.js";
import { emit, on, state, videoLength } from "./state.js";

const PIECE_S = 6;
const PRELOAD_S = 8; // of playing time before the next piece is needed
const END_MARGIN_S = 0.02; // the very end of a video has no frame
const SLOW_LOAD_MS = 300; // after which a thumbnail stands in
const CANNOT_PLAY = "this browser cannot play the video";

const still = $("#still");
let [activeVideo, standbyVideo] = document.querySelectorAll("#stage video");
let playbackByPart = new Map(); // how each file of the recording can be played
let currentPiece = null;
let standbyLoad = null; // as {src, ready}
let isLoading = false;
let speed = 1;
let frameRequest;

/** Returns the `node` that shows the picture, and whether it `isExact`: the very frame under the playhead. */
export function shownPicture() {
  if (activeVideo.hidden) return { node: still, isExact: false };
  return { node: activeVideo, isExact: !isLoading };
}

/** Shows the latest frame of the live recording, whose time in seconds is `time`. */
export function showLiveFrame(time) {
  state.time = time;
  state.following = true;
  state.playing = false;
  currentPiece = null;
  activeVideo.pause();
  activeVideo.hidden = true;
  $("#notice").hidden = true;
  still.hidden = false;
  still.src = withQuery("api/live", { time_s: time });
  emit("time");
}

/** Moves the playhead to a time in seconds, and stops following a live recording. */
export function seek(time) {
  state.following = false;
  state.time = clamp(time, 0, Math.max(videoLength() - END_MARGIN_S, 0));
  emit("time");
  if (isLoading || !currentPieceCovers(state.time)) loadAtPlayhead();
  else if (currentPiece.missing) showThumbnail();
  else activeVideo.currentTime = state.time - currentPiece.start;
}

/** Plays or pauses. At the end of the recording, playing begins again from its start. */
export function setPlaying(shouldPlay) {
  if (state.following) seek(state.time);
  state.playing = shouldPlay && Boolean(state.recording);
  if (state.playing && state.time > videoLength() - 0.1) seek(0);
  syncActiveVideo();
  emit("time");
  if (state.playing) requestTick(performance.now());
}

/** Pauses if the video is playing, and plays if it is paused. */
export function togglePlaying() {
  setPlaying(!state.playing);
}

/** Sets the speed, as a multiple of real time. */
export function setSpeed(newSpeed) {
  speed = newSpeed;
  syncActiveVideo();
}

/** Turns the sound on or off. */
export function setSound(isOn) {
  activeVideo.muted = !isOn;
  standbyVideo.muted = !isOn;
}

function currentPieceCovers(time) {
  return currentPiece !== null && currentPiece.start <= time && time < currentPiece.end;
}

function currentPieceHasVideo() {
  return currentPiece !== null && !currentPiece.missing;
}

function syncActiveVideo() {
  activeVideo.playbackRate = speed;
  // A pause that interrupts `play` rejects its promise, which is no fault.
  if (state.playing && currentPieceHasVideo() && !isLoading) activeVideo.play().catch(() => {});
  else activeVideo.pause();
}

function playbackOf(part) {
  if (!playbackByPart.has(part)) {
    const answer = get(`api/recordings/${state.recording.id}/parts/${part}`);
    const playback = answer.catch((error) => ({ missing: error.message }));
    playbackByPart.set(part, playback);
  }
  return playbackByPart.get(part);
}

async function pieceAt(time) {
  const { id, parts } = state.recording;
  const lastBegun = parts.findLastIndex((part) => part.offset_s <= time);
  const part = Math.max(lastBegun, 0);
  const partStart = parts[part].offset_s;
  const partEnd = parts[part + 1]?.offset_s ?? videoLength();
  const playback = await playbackOf(part);
  if (playback.missing) return { part, start: partStart, end: partEnd, missing: playback.missing };
  if (playback.as_it_is) return { part, start: partStart, end: partEnd, src: `video/${id}/parts/${part}` };

  // The last piece takes the remainder, so that none is too short to hold a frame.
  const lastNumber = Math.max(Math.floor((partEnd - partStart - 1) / PIECE_S), 0);
  const number = Math.min(Math.floor((time - partStart + 1e-6) / PIECE_S), lastNumber);
  const start = partStart + number * PIECE_S;
  const end = number === lastNumber ? partEnd : partStart + (number + 1) * PIECE_S;
  const src = withQuery(`video/${id}/piece`, { start_s: start, end_s: end });
  return { part, start, end, src, isConverted: true };
}

/** Resolves at a video element's next event of this name, and rejects if the video fails first. */
function nextEvent(video, name) {
  const listeners = new AbortController();
  const event = new Promise((resolve, reject) => {
    video.addEventListener(name, resolve, { signal: listeners.signal });
    video.addEventListener("error", () => reject(new Error(CANNOT_PLAY)), { signal: listeners.signal });
  });
  return event.finally(() => listeners.abort());
}

async function loadInto(video, piece, earlierLoad) {
  await earlierLoad?.catch(() => {});
  let { src } = piece;
  if (piece.isConverted) {
    const response = await request(piece.src);
    src = URL.createObjectURL(await response.blob());
  }
  URL.revokeObjectURL(video.src);
  video.src = src;
  await nextEvent(video, "loadeddata");
}

/** Loads a piece into the standby video, unless it is there or on its way already. */
function loadStandby(piece) {
  if (standbyLoad?.src !== piece.src) {
    standbyLoad = { src: piece.src, ready: loadInto(standbyVideo, piece, standbyLoad?.ready) };
  }
  return standbyLoad.ready;
}

/** Loads a piece at the playhead's time, and makes its video the active one. */
async function activate(piece) {
  await loadStandby(piece);
  standbyVideo.currentTime = clamp(state.time - piece.start, 0, standbyVideo.duration);
  await nextEvent(standbyVideo, "seeked");
  [activeVideo, standbyVideo] = [standbyVideo, activeVideo];
  standbyLoad = null;
}

/** A file that fails as it is gets converted; one that fails then too is shown by its thumbnails. */
function fallBack(piece, reason) {
  playbackByPart.set(piece.part, piece.isConverted ? { missing: reason } : { as_it_is: false });
  currentPiece = null;
  standbyLoad = null;
}

function needsAnotherPiece() {
  return Boolean(state.recording) && !state.following && videoLength() > 0 && !currentPieceCovers(state.time);
}

async function loadOnePiece() {
  const playbackAtStart = playbackByPart; // which is replaced when another recording is opened
  const piece = await pieceAt(state.time);
  try {
    if (!piece.missing) await activate(piece);
    if (playbackAtStart === playbackByPart) currentPiece = piece;
  } catch (error) {
    if (playbackAtStart === playbackByPart) fallBack(piece, error.message);
  }
}

/** Only one load runs at a time. It goes on until it has the piece where the playhead is by then. */
async function loadAtPlayhead() {
  if (isLoading) return;
  isLoading = true;
  activeVideo.pause();
  const slowTimer = setTimeout(() => {
    activeVideo.hidden = true;
    showThumbnail();
  }, SLOW_LOAD_MS);
  while (needsAnotherPiece()) await loadOnePiece();
  clearTimeout(slowTimer);
  isLoading = false;
  if (state.following) showLiveFrame(state.time);
  else showCurrentPiece();
}

function showCurrentPiece() {
  activeVideo.hidden = !currentPieceHasVideo();
  standbyVideo.hidden = true;
  still.hidden = true;
  $("#notice").hidden = !currentPiece?.missing;
  if (currentPiece?.missing) {
    $("#notice").textContent = `Showing thumbnails. ${currentPiece.missing}`;
    showThumbnail();
  } else if (currentPiece) {
    const shownTime = currentPiece.start + activeVideo.currentTime;
    if (Math.abs(shownTime - state.time) > 0.01) seek(state.time);
  }
  syncActiveVideo();
  emit("time");
}

function showThumbnail() {
  const src = withQuery(`api/recordings/${state.recording.id}/scene`, { time_s: Math.round(state.time) });
  if (still.getAttribute("src") !== src) still.src = src;
  still.hidden = false;
}

/** Moves the playhead on at each of the screen's frames, for as long as the video plays. */
function requestTick(lastTickMs) {
  cancelAnimationFrame(frameRequest);
  frameRequest = requestAnimationFrame((nowMs) => {
    if (!state.playing) return;
    requestTick(nowMs);
    if (currentPiece && !isLoading) advancePlayhead(Math.max(nowMs - lastTickMs, 0) / 1000);
  });
}

function advancePlayhead(elapsedS) {
  const piece = currentPiece;
  if (piece.missing) state.time += elapsedS * speed;
  else if (activeVideo.ended) state.time = piece.end;
  else state.time = piece.start + activeVideo.currentTime;

  if (state.time >= videoLength() - END_MARGIN_S) setPlaying(false);
  if (piece.missing || state.time >= piece.end) seek(state.time);
  else emit("time");

  const endsSoon = piece.end - state.time < PRELOAD_S * speed;
  if (endsSoon && piece.end < videoLength() && !piece.isNextRequested) preloadAfter(piece);
}

async function preloadAfter(piece) {
  piece.isNextRequested = true;
  const nextPiece = await pieceAt(piece.end);
  // A failure is dealt with when the piece is needed.
  if (currentPiece === piece && !isLoading && !nextPiece.missing) loadStandby(nextPiece).catch(() => {});
}

for (const video of [activeVideo, standbyVideo]) {
  video.addEventListener("error", () => {
    if (video !== activeVideo || isLoading || !currentPiece) return;
    fallBack(currentPiece, CANNOT_PLAY);
    loadAtPlayhead();
  });
}

on("recording", () => {
  playbackByPart = new Map();
  currentPiece = null;
  standbyLoad = null;
  setPlaying(false);
  seek(0);
});
