// Small tools for the page. Text only ever enters it as text nodes.

export const $ = (selector) => document.querySelector(selector);

/** el("button.quiet", {onclick}, "Undo"). A name with a dash is an attribute, and any other a property. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, more = "", title = "") => el(`button${more}`, { type: "button", onclick, title }, text);
export const picture = (src, more = "") => el(`img${more}`, { loading: "lazy", alt: "", src });
export const press = (node, on) => node.setAttribute("aria-pressed", on);
export const isPressed = (node) => node.getAttribute("aria-pressed") === "true";
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const css = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const count = (number, word) => `${number.toLocaleString()} ${word}${number === 1 ? "" : "s"}`;

// The golden angle keeps neighbouring ids far apart in hue.
export function colour(kind, id) {
  const number = kind === "action" ? [...id].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 997, 0) : id;
  return kind === "place" ? `hsl(${(number * 137.5 + 70) % 360} 24% 62%)` : `hsl(${(number * 137.5) % 360} 62% 68%)`;
}

export function dot(kind, id) {
  const node = el("span.dot");
  node.style.background = colour(kind, id);
  return node;
}

export function clock(seconds, decimals = 1) {
  const total = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const rest = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const parseClock = (text) =>
  text.trim() ? text.replace(",", ".").split(":").reduce((total, part) => total * 60 + Number(part), 0) : NaN;

export const lasting = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds, 0));

/** On the camera's own clock, not in the browser's zone. */
export const wallClock = (iso, laterS = 0) =>
  new Date(Date.parse(`${iso.slice(0, 19)}Z`) + laterS * 1000).toISOString().slice(0, 19).replace("T", " ");

/** A context in CSS pixels, cleared and sharp on any screen. */
export function fresh(canvas) {
  const [width, height, scale] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  const size = [Math.round(width * scale), Math.round(height * scale)];
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = "500 12px Inter, system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** Calls `draw` at most once a frame. */
export function perFrame(draw) {
  let waiting = false;
  return () => {
    if (!waiting) requestAnimationFrame(() => ((waiting = false), draw()));
    waiting = true;
  };
}

/** Fills a scrolling list a page at a time, since it may have thousands of items. */
export function paged(list, items, render, first = 60) {
  let shown = 0;
  const more = (number) => list.append(...items.slice(shown, (shown += number)).map(render));
  const topUp = () => {
    while (shown < items.length && list.clientHeight && list.scrollHeight - list.scrollTop < 3 * list.clientHeight) more(60);
  };
  list.replaceChildren();
  more(Math.max(first, 60));
  topUp();
  list.onscroll = topUp;
}

let toastTimer;
export function toast(text, isError = false) {
  const node = fill($("#toast"), text.charAt(0).toUpperCase() + text.slice(1));
  node.className = isError ? "danger" : "";
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), isError ? 7000 : 2500);
}

export function dialog(title, body, ...buttons) {
  const actions = el("div.row", {}, el("span.gap"), button("Close", closeDialog), buttons);
  fill($("#dialog"), el("h2", {}, title), body, actions).showModal();
}

export const closeDialog = () => $("#dialog").close();
