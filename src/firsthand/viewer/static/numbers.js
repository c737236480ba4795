// Numbers and times, to and from the text that the page shows.

/** Returns the value, moved into the range from `low` to `high`. */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Returns a count with its noun, such as "1 visit" or "12 visits". */
export function formatCount(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** Returns a time in seconds as "1:15.5", or from an hour on as "1:01:15.5". */
export function formatTime(time, decimals = 1) {
  const rounded = Number(time.toFixed(decimals));
  const hours = Math.floor(rounded / 3600);
  const minutes = Math.floor(rounded / 60) % 60;
  const secondsWidth = decimals ? decimals + 3 : 2;
  const seconds = (rounded % 60).toFixed(decimals).padStart(secondsWidth, "0");
  if (!hours) return `${minutes}:${seconds}`;
  return `${hours}:${String(minutes).padStart(2, "0")}:${seconds}`;
}

/** Returns the seconds of "75.5", "75,5" or "1:15.5", and NaN for text that is no time. */
export function parseTime(text) {
  if (!text.trim()) return NaN;
  const fields = text.replace(",", ".").split(":");
  return fields.reduce((seconds, field) => seconds * 60 + Number(field), 0);
}

/** Returns a length in seconds as "12.5 s", or from a minute on as "1:15". */
export function formatDuration(seconds) {
  return seconds < 60 ? `${seconds.toFixed(1)} s` : formatTime(seconds, 0);
}

/** Returns the date and time `laterS` seconds after an ISO time, on the camera's clock and not the browser's. */
export function formatWallClock(isoTime, laterS = 0) {
  const withoutZone = isoTime.slice(0, 19);
  const moment = new Date(Date.parse(`${withoutZone}Z`) + laterS * 1000);
  return moment.toISOString().slice(0, 19).replace("T", " ");
}
