// Gestures on the timeline: seek, zoom, pan, choose, move an edge, and draw a new span.
//
// A gesture has a `click`, a `drag` for each move of the pointer, and perhaps a `drop` for the end of a drag.

import { $ } from "./dom.js";
import { addSpan, adjustChosen } from "./editor.js";
import { clamp, formatTime } from "./numbers.js";
import { seek } from "./player.js";
import { choose, chooseSpan, confidenceText, kindOf, labelOf, on, state, TRACKS, videoLength } from "./state.js";
import {
  canvas,
  GUTTER_WIDTH,
  LANE_HEIGHT,
  RULER_HEIGHT,
  redraw,
  rowOf,
  STRIP_TOP,
  setView,
  timeOf,
  view,
  xOf,
  zoom,
  zoomToFit,
} from "./timeline-drawing.js";

const GRIP_REACH = 6; // pixels from an edge within which it can be dragged
const SHORTEST_DRAG = 4; // pixels
const PIXELS_PER_WHEEL_LINE = 30;
const SHORTEST_SPAN_S = 0.1;
const FIRST_VIEW_S = 600;
const LIVE_VIEW_S = 120;

let lastTime = 0;

/** Returns the `track`, the `span` and the span's `edge` under the pointer, as far as there are any. */
function targetOf({ offsetX: x, offsetY: y }) {
  const track = Object.keys(TRACKS)[Math.floor((y - RULER_HEIGHT) / LANE_HEIGHT)];
  if (!track) return {};

  // Only the chosen span has grips, so that a click near an edge never moves it by accident.
  if (state.span?.track === track) {
    const distanceTo = (edge) => Math.abs(xOf(state.span[edge]) - x);
    const edge = distanceTo("start") < distanceTo("end") ? "start" : "end";
    if (distanceTo(edge) <= GRIP_REACH) return { track, span: state.span, edge };
  }
  return { track, span: state.lanes[track].findLast((span) => isOnBar(span, x, y)) };
}

function isOnBar(span, x, y) {
  if (x < xOf(span.start) - 1 || x > xOf(span.end) + 1) return false;
  const { top, height } = rowOf(span);
  return top - 3 <= y && y <= top + height + 3;
}

function timeAt(event) {
  return clamp(timeOf(event.offsetX), 0, videoLength());
}

function seekTo(event) {
  seek(timeAt(event));
}

function centreViewOn(event) {
  const time = ((event.offsetX - GUTTER_WIDTH) / view.width) * videoLength();
  setView(time - view.seconds / 2);
}

function edgeDrag(span, edge) {
  const earliest = edge === "start" ? 0 : span.start + SHORTEST_SPAN_S;
  const latest = edge === "start" ? span.end - SHORTEST_SPAN_S : state.recording.duration_s;
  return {
    drag(event) {
      const time = clamp(timeAt(event), earliest, latest);
      view.draft = { ...span, [edge]: time, original: span, isDraft: true };
      seek(time);
    },
    drop: () => adjustChosen({ [`${edge}_s`]: view.draft[edge] }),
  };
}

function panDrag(down) {
  const startBefore = view.start;
  return { drag: (event) => setView(startBefore - ((event.x - down.x) / view.width) * view.seconds) };
}

function newSpanDrag(down, track) {
  const downTime = timeAt(down);
  return {
    drag(event) {
      const start = Math.min(downTime, timeAt(event));
      const end = Math.max(downTime, timeAt(event));
      view.draft = { track, kind: kindOf(track), start, end, isDraft: true };
      seekTo(event);
    },
    drop: () => addSpan(track, view.draft.start, view.draft.end),
  };
}

/** Returns the gesture that begins where the pointer went down. */
function gestureFrom(down) {
  if (down.offsetY >= STRIP_TOP) return { click: centreViewOn, drag: centreViewOn };
  const { track, span, edge } = targetOf(down);
  if (!track) return { click: seekTo, drag: seekTo };

  function click(event) {
    if (span?.id) chooseSpan(span);
    else choose(null);
    seekTo(event);
  }

  if (edge) return { click, ...edgeDrag(span, edge) };
  if (span && !down.shiftKey) return { click, ...panDrag(down) };
  return { click, ...newSpanDrag(down, track) };
}

function tooltipOf(span) {
  const title = `${labelOf(span.kind, span.owner)}, ${formatTime(span.start)} to ${formatTime(span.end)}`;
  return [title, confidenceText(span), span.startNote, span.endNote].filter(Boolean).join("\n");
}

/** Returns why a track shows nothing at a time, if that is because nothing could be seen. */
function unseenTooltipOf(track, time) {
  const isDuring = (start, end) => start <= time && time < end;
  if (!track || !state.recording) return "";
  if (state.recording.gaps.some((gap) => isDuring(...gap))) return "No picture";
  const isAbsent = state.outOfView.some((absence) => absence.track === track && isDuring(absence.start, absence.end));
  return isAbsent ? `${TRACKS[track]} out of view` : "";
}

function cursorFor({ track, span, edge }) {
  if (edge) return "ew-resize";
  if (span) return "pointer";
  return track ? "crosshair" : "default";
}

function onHover(event) {
  const target = targetOf(event);
  canvas.style.cursor = cursorFor(target);
  canvas.title = target.span ? tooltipOf(target.span) : unseenTooltipOf(target.track, timeAt(event));
}

function onPointerDown(down) {
  if (!state.recording || down.button !== 0 || down.offsetX < GUTTER_WIDTH - GRIP_REACH) return;
  const gesture = gestureFrom(down);
  let isDragging = false;
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = (move) => {
    if (Math.abs(move.x - down.x) > SHORTEST_DRAG) isDragging = true;
    if (isDragging) gesture.drag(move);
  };
  canvas.onpointerup = async (up) => {
    canvas.onpointermove = onHover;
    canvas.onpointerup = null;
    try {
      if (isDragging) await gesture.drop?.();
      else gesture.click(up);
    } finally {
      view.draft = null;
      redraw();
    }
  };
}

function onWheel(event) {
  event.preventDefault();
  const pixelsPerUnit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE;
  const isPan = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (isPan) {
    const pixels = (event.deltaX || event.deltaY) * pixelsPerUnit;
    setView(view.start + (pixels / view.width) * view.seconds);
  } else {
    const zoomPerPixel = event.ctrlKey ? 0.01 : 0.002; // a pinch on a touchpad comes as small steps with Ctrl
    zoom(Math.exp(event.deltaY * pixelsPerUnit * zoomPerPixel), timeOf(event.offsetX));
  }
}

function isInView(time) {
  return view.start <= time && time <= view.start + view.seconds;
}

/** Moves the view after a playhead that leaves it or jumps. A user may scroll elsewhere while the video plays. */
function followPlayhead() {
  if (state.following) setView(state.time - LIVE_VIEW_S, LIVE_VIEW_S);
  const hasJumped = Math.abs(state.time - lastTime) > 0.5;
  const hasLeftView = !isInView(state.time) && (isInView(lastTime) || hasJumped);
  if (hasLeftView && !view.draft) setView(state.time - view.seconds * 0.15);
  lastTime = state.time;
}

canvas.onpointermove = onHover;
canvas.onpointerdown = onPointerDown;
canvas.addEventListener("wheel", onWheel, { passive: false });
$("#zoom-in").onclick = () => zoom(0.5);
$("#zoom-out").onclick = () => zoom(2);
$("#zoom-fit").onclick = zoomToFit;

on("time", followPlayhead);
on("recording", () => setView(0, FIRST_VIEW_S));
on("time spans choice", redraw);
new ResizeObserver(redraw).observe(canvas);
