// Builds elements. Strings only ever become text nodes, so nothing an agent writes can become markup.

export const byId = (id) => document.getElementById(id);

/** `h("button.primary", {onclick}, "Yes")`. Children and attributes that are null or false are left out. */
export function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function button(label, onclick, style = "") {
  return h(style ? `button.${style}` : "button", { type: "button", onclick }, label);
}

// Controls, marks of direction, whatever has no glyph, and blanks that pass for a space.
const UNSEEN = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])/gu;

/** Some characters would hide or reorder part of a command, so they are spelled out. */
export const exact = (text) => text.replace(UNSEEN, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

/** As `exact`, with each spelled character marked, so that it differs from the same letters typed out. */
export const marked = (text) =>
  text.split(UNSEEN).map((piece, at) => (at % 2 ? h("mark", {}, exact(piece)) : piece));

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

const drawn = new WeakMap();

/** Redraws only the items that changed, so that focus and selection in the others survive. */
export function drawList(list, items, keyOf, draw) {
  const old = new Map([...list.children].map((row) => [row.dataset.key, row]));
  const rows = items.map((item) => {
    const key = String(keyOf(item));
    const content = JSON.stringify(item);
    const before = old.get(key);
    if (before && (drawn.get(before) === content || "editing" in before.dataset)) return before;
    const row = draw(item, before);
    row.dataset.key = key;
    drawn.set(row, content);
    return row;
  });
  for (const row of [...list.children]) if (!rows.includes(row)) row.remove();
  rows.forEach(
    (row, index) => list.children[index] === row || list.insertBefore(row, list.children[index] ?? null),
  );
}

/** The items, with those that the list already shows in the order that it shows them. */
export function inShownOrder(list, items, keyOf) {
  const places = new Map([...list.children].map((row, at) => [row.dataset.key, at]));
  const placeOf = (item) => places.get(String(keyOf(item)));
  const shown = items.filter((item) => placeOf(item) !== undefined).sort((a, b) => placeOf(a) - placeOf(b));
  return items.map((item) => (placeOf(item) === undefined ? item : shown.shift()));
}

export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function time(when) {
  const date = new Date(when);
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  const text = date.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
  return h("time", { datetime: date.toISOString() }, text);
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
