// Drawing the timeline: a ruler, the lanes, and a strip that shows the whole recording.

import { $, clamp, clock, colour, css, fresh, perFrame } from "./dom.js";
import { TRACKS, labelOf, length, pictureOf, state } from "./state.js";

export const canvas = $("#timeline");
export const [GUTTER, RULER, LANE, STRIP_TOP] = [92, 24, 38, 180];
const [MARGIN, SHORTEST_VIEW_S, LANES] = [16, 2, Object.keys(TRACKS).length];
const TOOTH = 5; // the depth of a torn edge, in pixels
const STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const INK = Object.fromEntries(["page", "panel", "line", "dim", "text", "accent", ...Object.keys(TRACKS)].map((name) => [name, css(name)]));

export const view = { start: 0, seconds: 1, draft: null, width: 1 };
export const xOf = (time) => GUTTER + ((time - view.start) / view.seconds) * view.width;
export const timeOf = (x) => view.start + ((x - GUTTER) / view.width) * view.seconds;
export const laneTop = (track) => RULER + Object.keys(TRACKS).indexOf(track) * LANE;

export function look(start, seconds = view.seconds) {
  view.seconds = clamp(seconds, Math.min(SHORTEST_VIEW_S, length() || 1), length() || 1);
  view.start = clamp(start, 0, Math.max(length() - view.seconds, 0));
  redraw();
}

export function zoom(factor, about = clamp(state.time, view.start, view.start + view.seconds)) {
  const seconds = clamp(view.seconds * factor, SHORTEST_VIEW_S, Math.max(length(), SHORTEST_VIEW_S));
  look(about - ((about - view.start) * seconds) / view.seconds, seconds);
}

export function rowOf(span) {
  const height = (LANE - 6) / (span.rows ?? 1);
  return [laneTop(span.track) + 3 + (span.row ?? 0) * height, height - (span.rows > 1 ? 1 : 0)];
}

const images = new Map();
function imageOf(span) {
  const src = pictureOf(span.kind, span.owner);
  if (!images.has(src)) images.set(src, Object.assign(new Image(), { onload: redraw, src }));
  return images.get(src).naturalWidth ? images.get(src) : null;
}

function drawRuler(context) {
  const step = STEPS_S.find((one) => (one / view.seconds) * view.width > 80) ?? view.seconds;
  for (let number = Math.ceil(view.start / step); number * step <= view.start + view.seconds; number++) {
    const x = Math.round(xOf(number * step));
    context.fillStyle = INK.line;
    context.fillRect(x, 6, 1, RULER + LANES * LANE - 6);
    context.fillStyle = INK.dim;
    context.fillText(clock(number * step, step < 1 ? 1 : 0), x + 5, 12);
  }
}

/** The outline of a hold, with a torn edge where its start or its end was not seen. */
function traceTorn(context, span, left, top, width, height) {
  const steps = 6;
  const inset = (step, isTorn) => (isTorn && step % 2 ? Math.min(TOOTH, width / 3) : 0);
  for (let step = 0; step <= steps; step++) context.lineTo(left + width - inset(step, span.endNote), top + (height * step) / steps);
  for (let step = steps; step >= 0; step--) context.lineTo(left + inset(step, span.startNote), top + (height * step) / steps);
  context.closePath();
}

function drawSpan(context, span, x0, x1) {
  const [[top, height], width] = [rowOf(span), Math.max(x1 - x0 - 1, 1)];
  const isOther = state.thing?.kind === span.kind && state.thing.id !== span.owner && !span.isDraft;
  context.globalAlpha = isOther ? 0.38 : 1;
  context.fillStyle = span.owner ? colour(span.kind, span.owner) : INK.accent;
  if (width < 8 && span !== state.span) return context.fillRect(x0, top, width, height);
  context.save();
  context.beginPath();
  if (span.startNote || span.endNote) traceTorn(context, span, x0, top, width, height);
  else context.roundRect(x0, top, width, height, 5);
  if (span.predicted) Object.assign(context, { strokeStyle: context.fillStyle, lineWidth: 1.5, globalAlpha: 0.22 });
  context.fill();
  if (span.predicted) Object.assign(context, { globalAlpha: 1 }).stroke();
  if (span === state.span || span.isDraft) Object.assign(context, { strokeStyle: "#fff", lineWidth: 3 }).stroke();
  if (width > 30 && height > 12 && span.owner) {
    context.clip();
    let x = Math.max(x0, GUTTER) + 3 + (span.startNote ? TOOTH : 0);
    const [image, side] = [span.kind !== "action" && height > 24 && width > 36 && imageOf(span), height - 6];
    if (image) {
      const square = Math.min(image.width, image.height);
      context.drawImage(image, (image.width - square) / 2, (image.height - square) / 2, square, square, x, top + 3, side, side);
      x += side;
    }
    context.fillStyle = span.predicted ? INK.text : "#0b1020";
    const label = labelOf(span.kind, span.owner);
    if (x1 - x > Math.min(context.measureText(label).width + 8, 90)) context.fillText(label, x + 6, top + height / 2 + 0.5);
  }
  context.restore();
}

function drawLane(context, spans) {
  let lastX = -1;
  for (const span of spans) {
    if (span.start > view.start + view.seconds) break;
    if (span.end < view.start || span === view.draft?.of) continue;
    const [x0, x1] = [Math.max(xOf(span.start), 0), Math.min(xOf(span.end), GUTTER + view.width + 20)];
    const isChosen = state.thing?.kind === span.kind && state.thing.id === span.owner;
    if (x1 - x0 < 1 && Math.floor(x0) === lastX && !isChosen) continue; // that pixel is painted already
    lastX = Math.floor(x0);
    drawSpan(context, span, x0, x1);
  }
  context.globalAlpha = 1;
}

function drawStrip(context) {
  const scale = view.width / (length() || 1);
  const bar = (fill, x, width) => {
    context.fillStyle = fill;
    context.beginPath();
    context.roundRect(GUTTER + x, STRIP_TOP + 3, width, 8, 4);
    context.fill();
  };
  bar(INK.page, 0, view.width);
  bar("#46536a", Math.min(view.start * scale, view.width - 12), clamp(view.seconds * scale, 12, view.width));
  context.fillStyle = INK.text;
  context.fillRect(GUTTER + state.time * scale - 1, STRIP_TOP + 1, 2, 12);
}

export const redraw = perFrame(() => {
  const context = fresh(canvas);
  view.width = canvas.clientWidth - GUTTER - MARGIN;
  for (const [track, title] of Object.entries(TRACKS)) {
    context.fillStyle = INK[track];
    context.fillText(title, MARGIN, laneTop(track) + LANE / 2);
    context.fillStyle = INK.page;
    context.fillRect(GUTTER, laneTop(track) + 1, view.width, LANE - 2);
  }
  if (!state.recording) return;
  drawStrip(context);
  context.save();
  context.beginPath();
  context.rect(GUTTER - 1, 0, view.width + 2, STRIP_TOP);
  context.clip();
  drawRuler(context);
  for (const spans of Object.values(state.lanes)) drawLane(context, spans);
  if (view.draft) drawSpan(context, view.draft, xOf(view.draft.start), xOf(view.draft.end));
  context.fillStyle = "#46536a66"; // not indexed
  context.fillRect(xOf(state.recording.duration_s), RULER, view.width + GUTTER, LANES * LANE);
  context.fillStyle = "#fff";
  context.fillRect(xOf(state.time) - 1, 2, 2, RULER + LANES * LANE);
  context.restore();
  Object.assign(canvas.dataset, { start: view.start, seconds: view.seconds });
});
