// One line about something that went wrong.

import { byId, sentence } from "./dom.js";

const SHOWN_MS = 7000;
let timer = null;

// It covers what is under it, so a tap on it must not go through.
byId("toast").addEventListener("click", () => byId("toast").replaceChildren());

export function toast(message) {
  clearTimeout(timer);
  byId("toast").textContent = sentence(message);
  timer = setTimeout(() => byId("toast").replaceChildren(), SHOWN_MS);
}

/** For event handlers: a failure is shown instead of thrown. */
export const orToast = (action) => (event) => action(event).catch((error) => toast(error.message));
