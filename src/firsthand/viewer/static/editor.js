// Corrections to the chosen interaction, visit or action.

import { actionTools, markAction } from "./actions.js";
import { $, button, clock, dot, el, fill, parseClock, toast } from "./dom.js";
import { pick } from "./gallery.js";
import { SPAN, chooseSpan, correct, findSpan, kindOf, labelOf, on, state } from "./state.js";

const subject = () => ({ [SPAN[state.span.kind]]: state.span.id });

const isAction = () => state.span.kind === "action";

export const adjust = (changes) => correct(isAction() ? "change_action" : "adjust", { ...subject(), ...changes });
export const remove = () => correct(isAction() ? "delete_action" : "delete", subject());

export function cut() {
  const { start, end } = state.span;
  if (!isAction()) return correct("cut", { ...subject(), at_s: state.time });
  return start < state.time && state.time < end ? markAction(state.time, end) : toast("move the playhead into the bar first", true);
}

export const swapHand = () => state.span.kind === "object" && adjust({ hand: state.span.track === "left" ? "right" : "left" });

export async function reassign(kind = state.span.kind, ids = [state.span.id]) {
  if (kind === "action") return $("#editor input").select();
  const to = await pick(kind, `Which ${kind} is it?`, { canBeNew: true });
  if (to !== null) await correct("split", { [`${SPAN[kind]}s`]: ids, to: to || undefined });
}

export async function addSpan(track, start_s, end_s) {
  if (track === "action") return markAction(start_s, end_s);
  const [kind, recording] = [kindOf(track), state.recording.id];
  const to = await pick(kind, `Add ${clock(start_s)} to ${clock(end_s)}: which ${kind}?`, { canBeNew: true });
  if (to === null) return;
  const hand = kind === "object" ? track : undefined;
  const added = findSpan(kind, await correct("add", { recording, start_s, end_s, hand, to: to || undefined }));
  if (added) chooseSpan(added);
}

function timeField(span, edge) {
  const onchange = ({ target }) => {
    const time = parseClock(target.value);
    target.value = clock(span[edge], 2); // until the memory has taken the new one
    if (Number.isFinite(time) && time >= 0) return adjust({ [`${edge}_s`]: time });
    toast("that is not a time, such as 75.5 or 1:15.5", true);
  };
  return el("input", { value: clock(span[edge], 2), "aria-label": edge === "start" ? "Start" : "End", onchange });
}

let drawn;
on("choice memory spans", () => {
  const { span } = state;
  const now = JSON.stringify([span, span && labelOf(span.kind, span.owner)]);
  if (now === drawn) return;
  drawn = now;
  if (!span) return fill($("#editor"), el("span.dim", {}, "Click a bar to correct it. Drag on an empty lane to add one. Scroll to zoom."));
  fill(
    $("#editor"),
    isAction() ? actionTools(span) : el("b.cut", {}, dot(span.kind, span.owner), labelOf(span.kind, span.owner)),
    timeField(span, "start"),
    timeField(span, "end"),
    span.kind === "object" && button("Other hand", swapHand, "", "Give it to the other hand (H)"),
    !isAction() && button(`Other ${span.kind}`, () => reassign(), "", `Give it to another ${span.kind}, or to a new one (O)`),
    button("Cut", cut, "", "Cut it in two at the playhead (C)"),
    button("Delete", remove, ".danger", `Delete this ${SPAN[span.kind]} (Delete)`),
  );
});
