// Whether something has really been before the user's eyes.

import { h } from "./dom.js";

/** A tap this soon after something appears or moves was meant for what was there before. */
export const REACTION_MS = 700;

/** Calls `seen` once the top and the bottom of `element` have both been on a visible screen. Returns a canceller. */
export function whenSeen(element, seen) {
  const ends = [h("span.sight-top"), h("span.sight-bottom")];
  const unseen = new Set(ends);
  const listening = new AbortController();
  const observer = new IntersectionObserver((entries) => {
    if (!element.isConnected) return cancel();
    for (const entry of entries) if (entry.isIntersecting && !document.hidden) unseen.delete(entry.target);
    if (unseen.size) return;
    cancel();
    seen();
  });
  const look = () => {
    observer.disconnect();
    for (const end of unseen) observer.observe(end);
  };
  const cancel = () => {
    observer.disconnect();
    listening.abort();
    for (const end of ends) end.remove();
  };
  element.append(...ends);
  document.addEventListener("visibilitychange", look, { signal: listening.signal });
  look();
  return cancel;
}
