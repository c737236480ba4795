// Drawing the timeline: a ruler, the lanes, and a strip that shows the whole recording. Sizes are in CSS pixels.

import { clearedContext, oncePerFrame } from "./canvas.js";
import { colourOf, DARK_TEXT, themeColour } from "./colours.js";
import { $ } from "./dom.js";
import { clamp, formatTime } from "./numbers.js";
import { labelOf, pictureOf, state, TRACKS, videoLength } from "./state.js";

export const GUTTER_WIDTH = 92; // left of the lanes, for their titles
export const RULER_HEIGHT = 24;
export const LANE_HEIGHT = 38;
export const STRIP_TOP = 180;
const LANES_HEIGHT = Object.keys(TRACKS).length * LANE_HEIGHT;
const MARGIN = 16;
const TOOTH_DEPTH = 5; // of a torn edge
const TORN_EDGE_STEPS = 6;
const DOUBTFUL_DASHES = [4, 3];
const OUT_OF_VIEW_COLOUR = "#46536a4d";
const HATCH_SPACING = 7;
const LEAST_TICK_SPACING = 80;
const SHORTEST_VIEW_S = 2;
const TICK_STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const THEME_NAMES = ["page", "line", "dim", "text", "accent", ...Object.keys(TRACKS)];
const THEME = Object.fromEntries(THEME_NAMES.map((name) => [name, themeColour(name)]));

const images = new Map(); // by address

/** The timeline's canvas. */
export const canvas = $("#timeline");

/** The `seconds` from `start` that the lanes show in their `width`, and the `draft` of a span that is being dragged. */
export const view = { start: 0, seconds: 1, width: 1, draft: null };

/** Draws the timeline at the screen's next frame. */
export const redraw = oncePerFrame(draw);

/** Returns the x on the canvas of a time in seconds. */
export function xOf(time) {
  return GUTTER_WIDTH + ((time - view.start) / view.seconds) * view.width;
}

/** Returns the time in seconds at an x on the canvas. */
export function timeOf(x) {
  return view.start + ((x - GUTTER_WIDTH) / view.width) * view.seconds;
}

/** Shows `seconds` of the recording from `start`, as nearly as its length allows. */
export function setView(start, seconds = view.seconds) {
  const longest = videoLength() || 1;
  view.seconds = clamp(seconds, Math.min(SHORTEST_VIEW_S, longest), longest);
  view.start = clamp(start, 0, Math.max(videoLength() - view.seconds, 0));
  redraw();
}

/** Multiplies the seconds in view by `factor`. `fixedTime`, or else the playhead, stays where it is. */
export function zoom(factor, fixedTime = clamp(state.time, view.start, view.start + view.seconds)) {
  const seconds = clamp(view.seconds * factor, SHORTEST_VIEW_S, Math.max(videoLength(), SHORTEST_VIEW_S));
  setView(fixedTime - ((fixedTime - view.start) * seconds) / view.seconds, seconds);
}

/** Shows the whole recording. */
export function zoomToFit() {
  setView(0, videoLength());
}

/** Returns the `top` and the `height` of a span's bar within its lane. */
export function rowOf(span) {
  const { row = 0, rowCount = 1 } = span;
  const rowHeight = (LANE_HEIGHT - 6) / rowCount;
  const gap = rowCount > 1 ? 1 : 0;
  return { top: laneTop(span.track) + 3 + row * rowHeight, height: rowHeight - gap };
}

function laneTop(track) {
  return RULER_HEIGHT + Object.keys(TRACKS).indexOf(track) * LANE_HEIGHT;
}

/** Returns the picture of a span's identity, or null until it has loaded. */
function imageOf(span) {
  const src = pictureOf(span.kind, span.owner);
  if (!images.has(src)) {
    const image = new Image();
    image.onload = redraw;
    image.src = src;
    images.set(src, image);
  }
  const image = images.get(src);
  return image.naturalWidth ? image : null;
}

function drawRuler(context) {
  const isWideEnough = (seconds) => (seconds / view.seconds) * view.width > LEAST_TICK_SPACING;
  const step = TICK_STEPS_S.find(isWideEnough) ?? view.seconds;
  for (let tick = Math.ceil(view.start / step); tick * step <= view.start + view.seconds; tick++) {
    const x = Math.round(xOf(tick * step));
    context.fillStyle = THEME.line;
    context.fillRect(x, 6, 1, RULER_HEIGHT + LANES_HEIGHT - 6);
    context.fillStyle = THEME.dim;
    context.fillText(formatTime(tick * step, step < 1 ? 1 : 0), x + 5, 12);
  }
}

/** Traces the outline of an interaction, with a torn edge where its start or its end was not seen. */
function traceTornBar(context, span, { left, top, width, height }) {
  const inset = (step, isTorn) => (isTorn && step % 2 ? Math.min(TOOTH_DEPTH, width / 3) : 0);
  const yOf = (step) => top + (height * step) / TORN_EDGE_STEPS;
  for (let step = 0; step <= TORN_EDGE_STEPS; step++) {
    context.lineTo(left + width - inset(step, span.endNote), yOf(step));
  }
  for (let step = TORN_EDGE_STEPS; step >= 0; step--) {
    context.lineTo(left + inset(step, span.startNote), yOf(step));
  }
  context.closePath();
}

function isPale(span) {
  return span.predicted || span.isDoubtful;
}

/** Paints a bar in the context's fill colour, and leaves its outline as the context's path. */
function drawBar(context, span, bar) {
  context.beginPath();
  if (span.startNote || span.endNote) traceTornBar(context, span, bar);
  else context.roundRect(bar.left, bar.top, bar.width, bar.height, 5);

  if (isPale(span)) {
    const alpha = context.globalAlpha;
    context.globalAlpha = alpha * 0.22;
    context.fill();
    context.globalAlpha = alpha;
    context.strokeStyle = context.fillStyle;
    context.lineWidth = 1.5;
    context.setLineDash(span.isDoubtful ? DOUBTFUL_DASHES : []);
    context.stroke();
    context.setLineDash([]);
  } else {
    context.fill();
  }
  if (span === state.span || span.isDraft) {
    context.strokeStyle = "#fff";
    context.lineWidth = 3;
    context.stroke();
  }
}

/** Draws the owner's picture and name, as far as the bar has room for them. */
function drawBarLabel(context, span, { left, right, top, width, height }) {
  let x = Math.max(left, GUTTER_WIDTH) + 3;
  if (span.startNote) x += TOOTH_DEPTH;

  const showsPicture = span.kind !== "action" && height > 24 && width > 36;
  const image = showsPicture ? imageOf(span) : null;
  if (image) {
    const cropSide = Math.min(image.width, image.height);
    const cropLeft = (image.width - cropSide) / 2;
    const cropTop = (image.height - cropSide) / 2;
    const side = height - 6;
    context.drawImage(image, cropLeft, cropTop, cropSide, cropSide, x, top + 3, side, side);
    x += side;
  }

  const label = labelOf(span.kind, span.owner);
  const neededWidth = Math.min(context.measureText(label).width + 8, 90);
  context.fillStyle = isPale(span) ? THEME.text : DARK_TEXT;
  if (right - x > neededWidth) context.fillText(label, x + 6, top + height / 2 + 0.5);
}

function drawSpan(context, span, left, right) {
  const { top, height } = rowOf(span);
  const width = Math.max(right - left - 1, 1);
  const isDimmed = state.identity?.kind === span.kind && state.identity.id !== span.owner && !span.isDraft;
  context.globalAlpha = isDimmed ? 0.38 : 1;
  context.fillStyle = span.owner ? colourOf(span.kind, span.owner) : THEME.accent;
  if (width < 8 && span !== state.span) {
    if (span.isDoubtful) context.globalAlpha *= 0.45;
    context.fillRect(left, top, width, height);
    return;
  }
  const bar = { left, right, top, width, height };
  context.save();
  drawBar(context, span, bar);
  if (width > 30 && height > 12 && span.owner) {
    context.clip();
    drawBarLabel(context, span, bar);
  }
  context.restore();
}

function drawLane(context, spans) {
  let lastPixel = -1;
  for (const span of spans) {
    if (span.start > view.start + view.seconds) break;
    if (span.end < view.start || span === view.draft?.original) continue;
    const left = Math.max(xOf(span.start), 0);
    const right = Math.min(xOf(span.end), GUTTER_WIDTH + view.width + 20);
    const isPaintedAlready = right - left < 1 && Math.floor(left) === lastPixel;
    const isOfChosen = state.identity?.kind === span.kind && state.identity.id === span.owner;
    if (isPaintedAlready && !isOfChosen) continue;
    lastPixel = Math.floor(left);
    drawSpan(context, span, left, right);
  }
  context.globalAlpha = 1;
}

function drawStripBar(context, colour, offset, width) {
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(GUTTER_WIDTH + offset, STRIP_TOP + 3, width, 8, 4);
  context.fill();
}

/** Draws the whole recording as a scroll bar, with the part that is in view and the playhead. */
function drawStrip(context) {
  const pixelsPerSecond = view.width / (videoLength() || 1);
  const thumbOffset = Math.min(view.start * pixelsPerSecond, view.width - 12);
  const thumbWidth = clamp(view.seconds * pixelsPerSecond, 12, view.width);
  drawStripBar(context, THEME.page, 0, view.width);
  drawStripBar(context, "#46536a", thumbOffset, thumbWidth);
  context.fillStyle = THEME.text;
  context.fillRect(GUTTER_WIDTH + state.time * pixelsPerSecond - 1, STRIP_TOP + 1, 2, 12);
}

function drawEmptyLanes(context) {
  for (const [track, title] of Object.entries(TRACKS)) {
    context.fillStyle = THEME[track];
    context.fillText(title, MARGIN, laneTop(track) + LANE_HEIGHT / 2);
    context.fillStyle = THEME.page;
    context.fillRect(GUTTER_WIDTH, laneTop(track) + 1, view.width, LANE_HEIGHT - 2);
  }
}

/** Returns the `left` and the `width` of the part of a time that is in view. The width is not positive if none is. */
function extentOf(start, end) {
  const left = Math.max(xOf(start), GUTTER_WIDTH);
  return { left, width: Math.min(xOf(end), GUTTER_WIDTH + view.width) - left };
}

function shadeOutOfView(context) {
  for (const { track, start, end } of state.outOfView) {
    const { left, width } = extentOf(start, end);
    if (width <= 0) continue;
    context.fillStyle = OUT_OF_VIEW_COLOUR;
    context.fillRect(left, laneTop(track) + 1, width, LANE_HEIGHT - 2);
    context.fillStyle = THEME.dim;
    if (width > 84) context.fillText("out of view", left + 8, laneTop(track) + LANE_HEIGHT / 2);
  }
}

/** Hatches the time without a picture, across all lanes. */
function hatchGaps(context) {
  for (const [start, end] of state.recording.gaps) {
    const { left, width } = extentOf(start, end);
    if (width <= 0) continue;
    context.save();
    context.beginPath();
    context.rect(left, RULER_HEIGHT, width, LANES_HEIGHT);
    context.clip();
    context.beginPath();
    for (let x = left; x < left + width + LANES_HEIGHT; x += HATCH_SPACING) {
      context.moveTo(x, RULER_HEIGHT);
      context.lineTo(x - LANES_HEIGHT, RULER_HEIGHT + LANES_HEIGHT);
    }
    context.strokeStyle = "#46536a";
    context.stroke();
    context.restore();
  }
}

function shadeUnindexedTime(context) {
  context.fillStyle = "#46536a66";
  context.fillRect(xOf(state.recording.duration_s), RULER_HEIGHT, view.width + GUTTER_WIDTH, LANES_HEIGHT);
}

function drawPlayhead(context) {
  context.fillStyle = "#fff";
  context.fillRect(xOf(state.time) - 1, 2, 2, RULER_HEIGHT + LANES_HEIGHT);
}

function draw() {
  const context = clearedContext(canvas);
  view.width = canvas.clientWidth - GUTTER_WIDTH - MARGIN;
  drawEmptyLanes(context);
  if (!state.recording) return;
  drawStrip(context);

  context.save();
  context.beginPath();
  context.rect(GUTTER_WIDTH - 1, 0, view.width + 2, STRIP_TOP);
  context.clip();
  drawRuler(context);
  shadeOutOfView(context);
  hatchGaps(context);
  for (const spans of Object.values(state.lanes)) drawLane(context, spans);
  if (view.draft) drawSpan(context, view.draft, xOf(view.draft.start), xOf(view.draft.end));
  shadeUnindexedTime(context);
  drawPlayhead(context);
  context.restore();

  // The tests read these to find a time on the canvas.
  canvas.dataset.start = view.start;
  canvas.dataset.seconds = view.seconds;
}
