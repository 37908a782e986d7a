// The display name and the connection's state, wherever a page shows them.

import { get, refresher } from "./api.js";
import { byId } from "./dom.js";
import { recall, save } from "./saved.js";

/** @import { Link } from "./link.js" */

/** @type {Partial<Record<Phone.LinkState, string>>} */
const STATES = {
  connecting: "Connecting",
  up: "Connected",
  down: "Offline",
  replaced: "Open in another tab",
};

/** @param {string} name */
function showName(name) {
  save("name", name);
  document.title = name;
  for (const element of document.querySelectorAll("[data-name]")) {
    if (element instanceof HTMLInputElement) element.defaultValue = name;
    else element.textContent = name;
  }
}

/** @param {Link} link */
export function showIdentity(link) {
  showName(recall("name", "murmux"));
  const refresh = refresher(async () => {
    /** @type {Api.PageSettings} */
    const page = await get("/api/page");
    save("max_seconds", page.max_seconds);
    showName(page.name);
  });
  link.on(["up", "name.changed"], refresh);
  link.on("state", (state) => {
    document.body.dataset.link = state;
    byId("link-state").textContent = STATES[state] ?? "";
  });
}
