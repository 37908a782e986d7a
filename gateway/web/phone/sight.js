// Whether something has really been before the user's eyes.

/** A line counts once two looks in a row find it, so what a jump or a fling passes over does not. */
const LOOK_MS = 200;
/** Text is followed in bands, each a line tall and half over the next, because one line may wrap past a screen. */
const STEP_PIXELS = 10;
const INSET_PIXELS = 2;

/**
 * Whether the element's whole width shows at this depth: not scrolled, zoomed or tabbed away, and not covered.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {number} depth
 */
function showsAt(element, box, depth) {
  const y = box.top + Math.max(INSET_PIXELS, Math.min(depth, box.height - INSET_PIXELS));
  const { offsetLeft, offsetTop, width, height } = /** @type {VisualViewport} */ (visualViewport);
  if (document.hidden || y < offsetTop || y > offsetTop + height) return false;
  return [box.left + INSET_PIXELS, box.left + box.width / 2, box.right - INSET_PIXELS].every(
    (x) => x >= offsetLeft && x <= offsetLeft + width && element.contains(document.elementFromPoint(x, y)),
  );
}

/** @param {DOMRect} box */
const bandsOf = (box) =>
  Array.from({ length: Math.ceil(box.height / STEP_PIXELS) }, (_, n) => n * STEP_PIXELS);

/** @type {(element: Element, box: DOMRect, depth: number) => boolean} */
const showsBand = (element, box, depth) =>
  showsAt(element, box, depth) && showsAt(element, box, depth + 2 * STEP_PIXELS);

/**
 * Whether any line of the element is in view now.
 * @param {Element} element
 */
export function inView(element) {
  const box = element.getBoundingClientRect();
  return bandsOf(box).some((depth) => showsBand(element, box, depth));
}

/** Calls `onSeen` once every line of an element has been in view. It gives up when the element leaves the page. */
export class Sight {
  seen = false;
  #element;
  #onSeen;
  /** @type {string | null} */
  #size = null;
  /** @type {number[]} */
  #unseen = [];
  /** @type {Set<number>} */
  #glimpsed = new Set();

  /**
   * @param {Element} element
   * @param {() => void} onSeen
   */
  constructor(element, onSeen) {
    this.#element = element;
    this.#onSeen = onSeen;
    requestAnimationFrame(() => this.#look());
  }

  /** Scrolls to the first line that has not been seen. */
  showRest() {
    const scroller = this.#element.closest(".scroller");
    if (!scroller) return;
    const below = this.#element.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
    scroller.scrollBy(0, below + (this.#unseen[0] ?? 0) - 2 * STEP_PIXELS);
  }

  #look() {
    const element = this.#element;
    if (!element.isConnected) return;
    const box = element.getBoundingClientRect();
    const size = `${Math.round(box.width)} ${Math.round(box.height)}`;
    if (box.height && size !== this.#size) {
      // The lines have wrapped anew, so a depth no longer means the same text.
      this.#size = size;
      this.#unseen = bandsOf(box);
      this.#glimpsed.clear();
    }
    const showing = new Set(box.height ? this.#unseen.filter((depth) => showsBand(element, box, depth)) : []);
    this.#unseen = this.#unseen.filter((depth) => !(showing.has(depth) && this.#glimpsed.has(depth)));
    this.#glimpsed = showing;
    this.seen = this.#size !== null && !this.#unseen.length;
    if (this.seen) this.#onSeen();
    else setTimeout(() => requestAnimationFrame(() => this.#look()), LOOK_MS);
  }
}
