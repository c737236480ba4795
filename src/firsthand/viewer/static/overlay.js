// The boxes over the video, and the box that a user draws to search.

import { $, clamp, css, fresh, isPressed, perFrame } from "./dom.js";
import { play, shown } from "./player.js";
import { searchBox } from "./search.js";
import { get } from "./server.js";
import { chooseSpan, labelOf, on, spansNow, state } from "./state.js";

const WINDOW_S = 20;
const LONGEST_STEP_S = 1.1; // a box is not carried across a longer gap, where the thing was not seen
const canvas = $("#overlay");
const COLOURS = { left: css("left"), right: css("right") };
let windows = new Map();
let drawn = [];
let dragged = null;

function boxesAround(time) {
  const number = Math.floor(time / WINDOW_S);
  for (const wanted of [number, number + 1].filter((one) => !windows.has(one))) {
    const [own, span] = [windows, { start_s: Math.max(wanted * WINDOW_S - 2, 0), end_s: (wanted + 1) * WINDOW_S + 2 }];
    own.set(wanted, {});
    get(`api/recordings/${state.recording.id}/boxes`, span).then((boxes) => (own.set(wanted, boxes), redraw()));
  }
  return windows.get(number);
}

function boxAt(samples, time) {
  const index = samples.findLastIndex(([at]) => at <= time + 1e-3);
  if (index < 0) return null;
  const [[from, ...before], [to, ...after] = [Infinity]] = samples.slice(index, index + 2);
  if (to - from > LONGEST_STEP_S) return time - from < 0.3 ? before : null;
  return before.map((value, corner) => value + ((after[corner] - value) * (time - from)) / (to - from));
}

/** Where the picture lies in the stage. */
function frame() {
  const { node } = shown();
  const [width, height] = [node.videoWidth || node.naturalWidth || 16, node.videoHeight || node.naturalHeight || 9];
  const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  const [w, h] = [width * scale, height * scale];
  return { x: (canvas.clientWidth - w) / 2, y: (canvas.clientHeight - h) / 2, w, h };
}

const redraw = perFrame(() => {
  const [context, { x, y, w, h }] = [fresh(canvas), frame()];
  const rectangle = ([x0, y0, x1, y1]) => [x + x0 * w, y + y0 * h, (x1 - x0) * w, (y1 - y0) * h];
  const boxes = state.recording && shown().isExact && isPressed($("#boxes")) ? boxesAround(state.time) : {};
  drawn = [...spansNow("left"), ...spansNow("right")]
    .map((span) => ({ span, box: state.following ? span.box : boxAt(boxes[span.id] ?? [], state.time) }))
    .filter(({ box }) => box);
  for (const { span, box } of drawn) {
    const [left, top, width, height] = rectangle(box);
    const text = `${span.track === "left" ? "L" : "R"} · ${labelOf("object", span.owner)}`;
    const textWidth = Math.min(context.measureText(text).width, 240) + 12;
    // The two labels go to opposite corners, since both hands may hold one thing.
    const tagX = clamp(span.track === "left" ? left - 1 : left + width + 1 - textWidth, x, x + w - textWidth);
    const tagY = clamp(span.track === "left" ? top - 22 : top + height + 2, y, y + h - 20);
    context.strokeStyle = context.fillStyle = COLOURS[span.track];
    context.lineWidth = span === state.span ? 3.5 : 2;
    context.stroke(rounded(left, top, width, height));
    context.fill(rounded(tagX, tagY, textWidth, 20));
    context.fillStyle = "#0b1020";
    context.fillText(text, tagX + 6, tagY + 10.5, 240);
  }
  canvas.dataset.boxes = drawn.length;
  if (dragged) {
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 }).setLineDash([6, 4]);
    context.strokeRect(...rectangle(dragged));
    context.setLineDash([]);
  }
});

function rounded(...rectangle) {
  const path = new Path2D();
  path.roundRect(...rectangle, 4);
  return path;
}

function pointOf(event) {
  const { x, y, w, h } = frame();
  return [clamp((event.offsetX - x) / w, 0, 1), clamp((event.offsetY - y) / h, 0, 1)];
}

canvas.onpointerdown = (down) => {
  if (!state.recording || down.button) return;
  const [x, y] = pointOf(down);
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = (move) => {
    if (!dragged && Math.hypot(move.x - down.x, move.y - down.y) < 8) return;
    const [toX, toY] = pointOf(move);
    dragged = [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)];
    play(false);
  };
  canvas.onpointerup = async () => {
    canvas.onpointermove = canvas.onpointerup = null;
    const hit = drawn.find(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
    if (dragged) await searchBox(dragged).finally(() => ((dragged = null), redraw()));
    else if (hit) chooseSpan(hit.span);
    else play();
  };
};

on("spans", () => ((windows = new Map()), redraw()));
on("time choice", redraw);
$("#still").addEventListener("load", redraw);
new ResizeObserver(redraw).observe(canvas);
