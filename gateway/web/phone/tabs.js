// The tab bar. Emits the name of each pane as it opens.

import { all, byId } from "./dom.js";
import { Signals } from "./signals.js";

/** @extends {Signals<Record<Phone.Pane, undefined>>} */
export class Tabs extends Signals {
  /** @type {Phone.Pane} */
  current = "talk";
  #tabs = all("[role=tab]");

  constructor() {
    super();
    for (const tab of this.#tabs) {
      tab.addEventListener("click", () => this.open(/** @type {Phone.Pane} */ (tab.dataset.pane)));
      tab.addEventListener("keydown", ({ key }) => {
        const shown = this.#tabs.filter((other) => !other.hidden);
        const at = shown.indexOf(tab);
        const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % shown.length, Home: 0, End: -1 }[key];
        if (to === undefined) return;
        shown.at(to)?.focus();
        shown.at(to)?.click();
      });
    }
  }

  /** @param {Phone.Pane} name */
  open(name) {
    this.current = name;
    for (const tab of this.#tabs) {
      const chosen = tab.dataset.pane === name;
      tab.ariaSelected = String(chosen);
      tab.tabIndex = chosen ? 0 : -1;
      byId(`${tab.dataset.pane}-pane`).hidden = !chosen;
    }
    this.emit(name);
  }
}
