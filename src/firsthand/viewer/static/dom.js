// Building the page's elements. Text only ever enters the page as text nodes.

import { colourOf } from "./colours.js";

const PAGE_SIZE = 60; // rows that a long list adds at a time

/** Returns the first element that matches a CSS selector. */
export function $(selector) {
  return document.querySelector(selector);
}

/** Makes an element, as in `element("button.quiet", { onclick }, "Undo")`. A name with a dash is an attribute. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  fill(node, ...children);
  return node;
}

/** Replaces a node's children. Lists are flattened, and false, null and empty text are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => child || child === 0));
}

/** Makes a button. `classes` is written as in a selector, such as ".quiet.danger". */
export function button(text, onclick, classes = "", title = "") {
  return element(`button${classes}`, { type: "button", onclick, title }, text);
}

/** Makes an image that loads once it is scrolled into view. */
export function picture(src, classes = "") {
  return element(`img${classes}`, { loading: "lazy", alt: "", src });
}

/** Makes a small square in the colour of an object, a place or an action. */
export function colourDot(kind, id) {
  const dot = element("span.dot");
  dot.style.background = colourOf(kind, id);
  return dot;
}

/** Shows a toggle or a tab as pressed, or as released. */
export function setPressed(node, isOn) {
  node.setAttribute("aria-pressed", isOn);
}

/** Returns whether a toggle or a tab is pressed. */
export function isPressed(node) {
  return node.getAttribute("aria-pressed") === "true";
}

/** Presses a released toggle, or releases a pressed one. */
export function togglePressed(node) {
  setPressed(node, !isPressed(node));
}

/** Disables a control until `work` has settled, and returns the result of `work`. */
export async function disabledDuring(control, work) {
  control.disabled = true;
  try {
    return await work;
  } finally {
    control.disabled = false;
  }
}

/** Fills a scrolling list a page at a time, since it may have thousands of rows. At least `firstCount` are shown. */
export function fillInPages(list, rows, render, firstCount = PAGE_SIZE) {
  let shownCount = 0;

  function showMore(count) {
    list.append(...rows.slice(shownCount, shownCount + count).map(render));
    shownCount += count;
  }

  function isNearEnd() {
    return list.clientHeight > 0 && list.scrollHeight - list.scrollTop < 3 * list.clientHeight;
  }

  function topUp() {
    while (shownCount < rows.length && isNearEnd()) showMore(PAGE_SIZE);
  }

  list.replaceChildren();
  showMore(Math.max(firstCount, PAGE_SIZE));
  topUp();
  list.onscroll = topUp;
}
