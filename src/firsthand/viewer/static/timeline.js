// Gestures on the timeline: seek, zoom, pan, choose, move a boundary, and draw a new span.

import { $, clamp, clock } from "./dom.js";
import { addSpan, adjust } from "./editor.js";
import { seek } from "./player.js";
import { TRACKS, choose, chooseSpan, kindOf, labelOf, length, on, state } from "./state.js";
import { GUTTER, LANE, RULER, STRIP_TOP, canvas, look, redraw, rowOf, timeOf, view, xOf, zoom } from "./timeline-view.js";

const GRIP = 6;
const [FIRST_VIEW_S, LIVE_VIEW_S] = [600, 120];

/** Only the chosen span has grips, so that a click near an edge never moves it by accident. */
function under({ offsetX: x, offsetY: y }) {
  const track = y >= RULER ? Object.keys(TRACKS)[Math.floor((y - RULER) / LANE)] : undefined;
  const chosen = state.span?.track === track ? state.span : null;
  const distance = (edge) => Math.abs(xOf(chosen[edge]) - x);
  const edge = chosen && (distance("start") < distance("end") ? "start" : "end");
  if (edge && distance(edge) <= GRIP) return { track, span: chosen, edge };
  const isHit = (span) => {
    if (x < xOf(span.start) - 1 || x > xOf(span.end) + 1) return false;
    const [top, height] = rowOf(span);
    return top - 3 <= y && y <= top + height + 3;
  };
  return { track, span: track && state.lanes[track].findLast(isHit) };
}

function gesture(down) {
  const { track, span, edge } = under(down);
  const timeAt = (event) => clamp(timeOf(event.offsetX), 0, length());
  const draft = (changes) => (view.draft = { ...span, of: span, isDraft: true, ...changes });
  if (down.offsetY >= STRIP_TOP) {
    const centre = (event) => look(((event.offsetX - GUTTER) / view.width) * length() - view.seconds / 2);
    return { click: centre, drag: centre };
  }
  const scrub = (event) => seek(timeAt(event));
  if (!track) return { click: scrub, drag: scrub };
  const click = (event) => (span?.id ? chooseSpan(span) : choose(null), scrub(event));
  if (edge) {
    const [low, high] = edge === "start" ? [0, span.end - 0.1] : [span.start + 0.1, state.recording.duration_s];
    const drag = (event) => seek(draft({ [edge]: clamp(timeAt(event), low, high) })[edge]);
    return { click, drag, drop: () => adjust({ [`${edge}_s`]: view.draft[edge] }) };
  }
  const [from, viewStart] = [timeAt(down), view.start];
  if (span && !down.shiftKey) {
    return { click, drag: (event) => look(viewStart - ((event.x - down.x) / view.width) * view.seconds) };
  }
  const drag = (event) => {
    const [start, end] = [Math.min(from, timeAt(event)), Math.max(from, timeAt(event))];
    view.draft = { track, kind: kindOf(track), start, end, isDraft: true };
    scrub(event);
  };
  return { click, drag, drop: () => addSpan(track, view.draft.start, view.draft.end) };
}

function describe(span) {
  const title = `${labelOf(span.kind, span.owner)}, ${clock(span.start)} to ${clock(span.end)}`;
  return [title, span.startNote, span.endNote].filter(Boolean).join("\n");
}

function hover(event) {
  const { track, span, edge } = under(event);
  canvas.style.cursor = edge ? "ew-resize" : span ? "pointer" : track ? "crosshair" : "default";
  canvas.title = span ? describe(span) : "";
}

canvas.onpointermove = hover;
canvas.onpointerdown = (down) => {
  if (!state.recording || down.button || down.offsetX < GUTTER - GRIP) return;
  const { click, drag, drop } = gesture(down);
  let hasMoved = false;
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = (move) => (hasMoved ||= Math.abs(move.x - down.x) > 4) && drag(move);
  canvas.onpointerup = async (up) => {
    [canvas.onpointermove, canvas.onpointerup] = [hover, null];
    try {
      await (hasMoved ? drop?.() : click(up));
    } finally {
      view.draft = null;
      redraw();
    }
  };
};

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const unit = event.deltaMode ? 30 : 1;
  const isPan = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (isPan) look(view.start + (((event.deltaX || event.deltaY) * unit) / view.width) * view.seconds);
  else zoom(Math.exp(event.deltaY * unit * (event.ctrlKey ? 0.01 : 0.002)), timeOf(event.offsetX));
}, { passive: false });

$("#zoom-in").onclick = () => zoom(0.5);
$("#zoom-out").onclick = () => zoom(2);
$("#zoom-fit").onclick = () => look(0, length());

// The view follows the playhead out of it, unless the user has looked elsewhere while it plays.
let lastTime = 0;
on("time", () => {
  if (state.following) look(state.time - LIVE_VIEW_S, LIVE_VIEW_S);
  const inView = (time) => view.start <= time && time <= view.start + view.seconds;
  const hasLeft = !inView(state.time) && (inView(lastTime) || Math.abs(state.time - lastTime) > 0.5);
  if (hasLeft && !view.draft) look(state.time - view.seconds * 0.15);
  lastTime = state.time;
});
on("recording", () => look(0, FIRST_VIEW_S));
on("time spans choice", redraw);
new ResizeObserver(redraw).observe(canvas);
