// The screen that the gateway wrapped and paged, and how much of it has been seen. Emits "change".

import { byId, fill, h } from "./dom.js";
import { Sight } from "./sight.js";
import { Signals } from "./signals.js";

const SWIPE_PIXELS = 50;
const REACTION_MS = 700;

export class Lens extends Signals {
  screen = { lines: [], page: 1, pages: 1 };
  #link;
  #pagesSeen = 0;
  #firstSeenAt = 0;

  constructor(link) {
    super();
    this.#link = link;
    link.on("screen", (screen) => this.#show(screen));
    for (const move of ["previous", "next"]) byId(move)?.addEventListener("click", () => this.turn(move));
    let from = null;
    byId("lens").addEventListener(
      "pointerdown",
      (event) => (from = event.pointerType === "touch" ? event.clientX : null),
    );
    byId("lens").addEventListener("pointerup", ({ clientX }) => {
      if (from !== null && Math.abs(clientX - from) > SWIPE_PIXELS)
        this.turn(clientX < from ? "next" : "previous");
    });
  }

  get readToEnd() {
    return this.#pagesSeen >= this.screen.pages;
  }

  /** What a note that begins now may be an answer to. */
  moment() {
    const { prompt_id, page } = this.screen;
    const seen = this.#pagesSeen >= page && performance.now() - this.#firstSeenAt >= REACTION_MS;
    return { began: Date.now(), sawPrompt: (seen && prompt_id) || "" };
  }

  turn(move) {
    this.#link.send({ type: "page", move });
  }

  #show(screen) {
    if (JSON.stringify(screen) === JSON.stringify(this.screen)) return;
    if (screen.prompt_id !== this.screen.prompt_id || screen.pages !== this.screen.pages) this.#pagesSeen = 0;
    this.screen = screen;
    const text = h("pre", {}, screen.lines.join("\n"));
    fill(byId("lens"), text);
    byId("page-number").textContent = screen.pages > 1 ? `${screen.page} / ${screen.pages}` : "";
    if (screen.prompt_id && screen.page === this.#pagesSeen + 1) {
      new Sight(text, () => {
        if (screen.page === 1) this.#firstSeenAt = performance.now();
        this.#pagesSeen = screen.page;
        this.emit("change");
      });
    }
    this.emit("change");
  }
}
