// The answer to a sentence: how it was read, the reply with its picture and doubts, and the results.

import { element, picture } from "./dom.js";
import { openRecording } from "./memory.js";
import { formatTime, formatWallClock } from "./numbers.js";
import { seek } from "./player.js";
import { withQuery } from "./requests.js";
import { state } from "./state.js";

const ANSWERED_BY_A_PLACE = ["where", "taken", "left", "last-left"];
const BEFORE_RELEASE_S = 0.3; // so that the object is still in the hand
const MOST_ROWS = 200;

/** Returns the moment that shows a result of a question, in seconds. */
export function momentOf(question, result) {
  if (question.endsWith("left")) return Math.max(result.end_s - BEFORE_RELEASE_S, result.start_s);
  return result.start_s;
}

/** Returns whether the answer is the result's place, rather than its object. */
export function showsPlace(question, result) {
  return !result.interaction || ANSWERED_BY_A_PLACE.includes(question);
}

/** Makes the picture of a result's object or, where the answer is a place, of the view. */
export function resultPicture(question, result) {
  if (!showsPlace(question, result)) return picture(`pictures/interaction/${result.interaction}`);
  const isAboutEdge = question === "taken" || question.endsWith("left");
  const time = isAboutEdge ? momentOf(question, result) : (result.start_s + result.end_s) / 2;
  return picture(withQuery(`api/recordings/${result.recording}/scene`, { time_s: time }));
}

async function goTo(question, result) {
  if (result.recording !== state.recording?.id) await openRecording(result.recording);
  seek(momentOf(question, result));
}

function resultRow(question, result) {
  const names = [
    result.action,
    result.object && (result.object_name ?? result.object_guess ?? `object ${result.object}`),
    result.place && (result.place_name ?? result.place_guess ?? `place ${result.place}`),
  ];
  const facts = [
    `${formatTime(result.start_s)} – ${formatTime(result.end_s)}`,
    result.hand && `${result.hand} hand`,
    result.started_at && formatWallClock(result.started_at),
  ];
  const title = element("b", {}, names.filter(Boolean).join(" · "));
  const text = element("span", {}, title, element("small.cut", {}, facts.filter(Boolean).join(" · ")));
  const link = element("button", { onclick: () => goTo(question, result) }, resultPicture(question, result), text);
  return element("div.result", {}, link);
}

/** Makes the elements that show the server's answer to a sentence, or why it was refused. */
export function answerElements({ refused, question, reply, results }) {
  if (refused) return [element("p.empty", {}, refused)];
  const summary = element(
    "div.reply",
    {},
    element("small", {}, `Read as: ${reply.reading}`),
    element("b", {}, reply.text),
    reply.doubts.map((doubt) => element("i", {}, doubt)),
    reply.result && resultPicture(question, reply.result),
  );
  const rows = results.slice(0, MOST_ROWS).map((result) => resultRow(question, result));
  const rest = results.length > MOST_ROWS && element("p.empty", {}, `The first ${MOST_ROWS} of ${results.length}.`);
  return [summary, ...rows, rest];
}
