// A tap in a list acts on what the user aimed at, or on nothing.
//
// A row names what it is about in `data-key`. A control in it takes a tap only if the same control of the same row
// had been at that spot for a moment when the finger came down. The user's own scrolling moves nothing.

import { toast } from "./toast.js";

/** A tap this soon after something appears or moves was meant for what was there before. */
const REACTION_MS = 700;
const CONTROLS = "button[data-key], [data-key] :is(button, label)";
const LAYOUT = ["hidden", "open", "disabled", "class", "data-link", "data-recorder"];

/** @param {Element} control */
function spotOf(control) {
  const keys = [];
  for (let row = control.closest("[data-key]"); row; row = row.parentElement?.closest("[data-key]") ?? null)
    keys.push(row.getAttribute("data-key"));
  const { left, top } = control.getBoundingClientRect();
  return [
    keys,
    control.textContent,
    control.hasAttribute("disabled"),
    document.hidden,
    Math.round(left),
    Math.round(top),
  ].join();
}

export function guardTaps() {
  // By spot as well as by element, so that a row that is redrawn in place stays usable.
  /** @type {Map<string, number>} */
  let bySpot = new Map();
  /** @type {Map<Element, number>} */
  let byControl = new Map();
  let pressedAt = 0;
  let timer = 0;

  const mark = () => {
    const now = performance.now();
    let next = Infinity;
    for (const [control, steadyAt] of byControl) {
      control.ariaDisabled = steadyAt > now ? "true" : null;
      if (steadyAt > now) next = Math.min(next, steadyAt);
    }
    clearTimeout(timer);
    if (next < Infinity) timer = setTimeout(mark, next - now);
  };
  /** @param {(control: Element, spot: string) => number | undefined} known */
  const survey = (known) => {
    const soonest = performance.now() + REACTION_MS;
    const found = [...document.querySelectorAll(CONTROLS)].map((control) => {
      const spot = spotOf(control);
      return { control, spot, steadyAt: known(control, spot) ?? soonest };
    });
    bySpot = new Map(found.map(({ spot, steadyAt }) => [spot, steadyAt]));
    byControl = new Map(found.map(({ control, steadyAt }) => [control, steadyAt]));
    mark();
  };
  const changed = () => survey((_, spot) => bySpot.get(spot));

  new MutationObserver(changed).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: LAYOUT,
  });
  addEventListener("resize", changed);
  document.addEventListener("visibilitychange", changed);
  addEventListener("scroll", () => survey((control) => byControl.get(control)), true);
  addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp), true);
  addEventListener(
    "click",
    (event) => {
      const control = event.target instanceof Element && event.target.closest(CONTROLS);
      // A click from a keyboard or a screen reader has no press before it.
      const aimedAt = (event.detail && pressedAt) || event.timeStamp;
      pressedAt = 0;
      if (!control || aimedAt >= (byControl.get(control) ?? Infinity)) return;
      event.preventDefault();
      event.stopPropagation();
      toast("that had just moved or changed, so nothing was done");
    },
    true,
  );
}
