// The colours of the style sheet, and those of objects, places and actions.

const GOLDEN_ANGLE = 137.5; // degrees; it keeps neighbouring ids far apart in hue

/** The colour of text on a coloured bar or tag. */
export const DARK_TEXT = "#0b1020";

/** Returns the value of the style sheet's variable `--name`. */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** Returns the CSS colour of an object or a place by its id, or of an action by its label. */
export function colourOf(kind, id) {
  if (kind === "place") return `hsl(${(id * GOLDEN_ANGLE + 70) % 360} 24% 62%)`;
  const number = kind === "action" ? hashOf(id) : id;
  return `hsl(${(number * GOLDEN_ANGLE) % 360} 62% 68%)`;
}

function hashOf(text) {
  let hash = 0;
  for (const letter of text) hash = (hash * 31 + letter.codePointAt(0)) % 997;
  return hash;
}
