// The boxes over the video, and the box that a user draws to search. A box is [x0, y0, x1, y1] in 0..1.

import { clearedContext, oncePerFrame } from "./canvas.js";
import { DARK_TEXT, themeColour } from "./colours.js";
import { $, isPressed } from "./dom.js";
import { clamp } from "./numbers.js";
import { setPlaying, shownPicture, togglePlaying } from "./player.js";
import { get } from "./requests.js";
import { searchByBox } from "./search.js";
import { chooseSpan, labelOf, on, spansNow, state } from "./state.js";

const WINDOW_S = 20; // boxes are fetched for this much video at a time
const WINDOW_OVERLAP_S = 2;
const LONGEST_STEP_S = 1.1; // a box is not carried across a longer gap, where the object was not seen
const LINGER_S = 0.3; // how long the last box before a gap stays
const TAG_HEIGHT = 20;
const WIDEST_TAG_TEXT = 240;
const SHORTEST_DRAG = 8; // pixels
const HAND_COLOURS = { left: themeColour("left"), right: themeColour("right") };

const canvas = $("#overlay");
const redraw = oncePerFrame(draw);
let boxWindows = new Map(); // by the window's number, each interaction's rows of [time, ...box]
let drawnHolds = []; // as {span, box}
let draggedBox = null;

async function fetchWindow(number) {
  const windows = boxWindows; // which is replaced when the spans change, so that a late answer is dropped
  if (windows.has(number)) return;
  windows.set(number, {});
  const start = Math.max(number * WINDOW_S - WINDOW_OVERLAP_S, 0);
  const end = (number + 1) * WINDOW_S + WINDOW_OVERLAP_S;
  const samplesById = await get(`api/recordings/${state.recording.id}/boxes`, { start_s: start, end_s: end });
  windows.set(number, samplesById);
  redraw();
}

/** Returns the samples that have arrived for a time, and asks for the missing ones and for those that follow. */
function samplesAround(time) {
  const number = Math.floor(time / WINDOW_S);
  fetchWindow(number);
  fetchWindow(number + 1);
  return boxWindows.get(number);
}

/** Returns the box at a time, between the samples on either side of it, or null if the object was not seen. */
function interpolateBox(samples, time) {
  const index = samples.findLastIndex(([sampleTime]) => sampleTime <= time + 1e-3);
  if (index < 0) return null;
  const [timeBefore, ...boxBefore] = samples[index];
  const [timeAfter, ...boxAfter] = samples[index + 1] ?? [Infinity];
  if (timeAfter - timeBefore > LONGEST_STEP_S) return time - timeBefore < LINGER_S ? boxBefore : null;
  const share = (time - timeBefore) / (timeAfter - timeBefore);
  return boxBefore.map((value, edge) => value + (boxAfter[edge] - value) * share);
}

/** Returns the interactions under the playhead that have a box, as {span, box}. */
function holdsNow() {
  const showsBoxes = state.recording && shownPicture().isExact && isPressed($("#boxes"));
  const samplesById = showsBoxes ? samplesAround(state.time) : {};
  const holds = [];
  for (const span of [...spansNow("left"), ...spansNow("right")]) {
    const box = state.following ? span.box : interpolateBox(samplesById[span.id] ?? [], state.time);
    if (box) holds.push({ span, box });
  }
  return holds;
}

/** Returns where the picture lies on the canvas, in CSS pixels. */
function pictureArea() {
  const { node } = shownPicture();
  const naturalWidth = node.videoWidth || node.naturalWidth || 16;
  const naturalHeight = node.videoHeight || node.naturalHeight || 9;
  const scale = Math.min(canvas.clientWidth / naturalWidth, canvas.clientHeight / naturalHeight);
  const width = naturalWidth * scale;
  const height = naturalHeight * scale;
  return new DOMRect((canvas.clientWidth - width) / 2, (canvas.clientHeight - height) / 2, width, height);
}

function inPixels([x0, y0, x1, y1], area) {
  const left = area.left + x0 * area.width;
  const top = area.top + y0 * area.height;
  return new DOMRect(left, top, (x1 - x0) * area.width, (y1 - y0) * area.height);
}

function roundedRectangle(left, top, width, height) {
  const path = new Path2D();
  path.roundRect(left, top, width, height, 4);
  return path;
}

function drawHold(context, area, { span, box }) {
  const outline = inPixels(box, area);
  context.strokeStyle = HAND_COLOURS[span.track];
  context.lineWidth = span === state.span ? 3.5 : 2;
  context.stroke(roundedRectangle(outline.left, outline.top, outline.width, outline.height));

  // The two hands' tags go to opposite corners, since both may hold one object.
  const isLeft = span.track === "left";
  const text = `${isLeft ? "L" : "R"} · ${labelOf("object", span.owner)}`;
  const tagWidth = Math.min(context.measureText(text).width, WIDEST_TAG_TEXT) + 12;
  const cornerLeft = isLeft ? outline.left - 1 : outline.right + 1 - tagWidth;
  const cornerTop = isLeft ? outline.top - 2 - TAG_HEIGHT : outline.bottom + 2;
  const tagLeft = clamp(cornerLeft, area.left, area.right - tagWidth);
  const tagTop = clamp(cornerTop, area.top, area.bottom - TAG_HEIGHT);
  context.fillStyle = HAND_COLOURS[span.track];
  context.fill(roundedRectangle(tagLeft, tagTop, tagWidth, TAG_HEIGHT));
  context.fillStyle = DARK_TEXT;
  context.fillText(text, tagLeft + 6, tagTop + TAG_HEIGHT / 2 + 0.5, WIDEST_TAG_TEXT);
}

function drawDraggedBox(context, area) {
  const outline = inPixels(draggedBox, area);
  context.strokeStyle = "#fff";
  context.lineWidth = 2;
  context.setLineDash([6, 4]);
  context.strokeRect(outline.left, outline.top, outline.width, outline.height);
  context.setLineDash([]);
}

function draw() {
  const context = clearedContext(canvas);
  const area = pictureArea();
  drawnHolds = holdsNow();
  for (const hold of drawnHolds) drawHold(context, area, hold);
  if (draggedBox) drawDraggedBox(context, area);
  canvas.dataset.boxes = drawnHolds.length; // for the tests
}

/** Returns the pointer's {x, y} in 0..1 of the picture. */
function pointOf(event) {
  const area = pictureArea();
  const x = clamp((event.offsetX - area.left) / area.width, 0, 1);
  const y = clamp((event.offsetY - area.top) / area.height, 0, 1);
  return { x, y };
}

function clickAt({ x, y }) {
  const hold = drawnHolds.find(({ box: [x0, y0, x1, y1] }) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
  if (hold) chooseSpan(hold.span);
  else togglePlaying();
}

async function searchDraggedBox() {
  try {
    await searchByBox(draggedBox);
  } finally {
    draggedBox = null;
    redraw();
  }
}

canvas.onpointerdown = (down) => {
  if (!state.recording || down.button !== 0) return;
  const from = pointOf(down);
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = (move) => {
    if (!draggedBox && Math.hypot(move.x - down.x, move.y - down.y) < SHORTEST_DRAG) return;
    const to = pointOf(move);
    draggedBox = [Math.min(from.x, to.x), Math.min(from.y, to.y), Math.max(from.x, to.x), Math.max(from.y, to.y)];
    setPlaying(false);
  };
  canvas.onpointerup = () => {
    canvas.onpointermove = null;
    canvas.onpointerup = null;
    if (draggedBox) searchDraggedBox();
    else clickAt(from);
  };
};

on("spans", () => {
  boxWindows = new Map();
  redraw();
});
on("time choice", redraw);
$("#still").addEventListener("load", redraw);
new ResizeObserver(redraw).observe(canvas);
