// One line about something that went wrong.

import { byId, sentence } from "./dom.js";

const SHOWN_MS = 7000;
let timer = 0;

// It covers what is under it, so a tap on it must not go through.
byId("toast").addEventListener("click", () => byId("toast").replaceChildren());

/** @param {string} message */
export function toast(message) {
  clearTimeout(timer);
  byId("toast").textContent = sentence(message);
  timer = setTimeout(() => byId("toast").replaceChildren(), SHOWN_MS);
}

/**
 * For event handlers: a failure is shown instead of thrown.
 * @type {<Args extends unknown[]>(action: (...args: Args) => Promise<unknown>) => (...args: Args) => void}
 */
export const orToast =
  (action) =>
  (...args) =>
    action(...args).catch((error) => toast(error.message));
