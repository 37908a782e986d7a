// Draws screens on the glasses: one call at a time, and the newest screen wins.

/** @import { Bridge, Container } from "./sdk.js" */

const LINE = 27;
const CALL_MS = 5000;
const PAUSE_MS = 200;
const RETRY_MS = 1000;

const BODY = { containerID: 1, containerName: "body" };
const STATUS = { containerID: 2, containerName: "status" };
const AREA = { xPosition: 0, width: 576, paddingLength: 4 };

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @returns {false} */
const failed = () => false;

// A bad radio hop can stall a call for half a minute.
/**
 * @template T
 * @param {Promise<T>} call
 * @returns {Promise<T | false>}
 */
export function limited(call) {
  return Promise.race([call.catch(failed), pause(CALL_MS).then(failed)]);
}

/**
 * @param {string} body
 * @param {string} status
 */
function page(body, status) {
  return {
    containerTotalNum: 2,
    textObject: [
      { ...BODY, ...AREA, yPosition: 0, height: 9 * LINE + 9, isEventCapture: 1, content: body },
      {
        ...STATUS,
        ...AREA,
        yPosition: 9 * LINE + 9,
        height: LINE + 9,
        isEventCapture: 0,
        content: status,
        textColor: 2,
      },
    ],
  };
}

export class Lens {
  /**
   * The screen that the wearer can see; null while it is being replaced.
   * @type {G2.Screen | null}
   */
  visible = null;
  /** @type {G2.Screen | null} */
  #wanted = null;
  /** @type {Map<Container, string>} */
  #texts = new Map();
  #built = false;
  #drawing = false;
  #closed = false;

  /**
   * @param {Bridge} bridge
   * @param {(screen: G2.Screen) => void} onDrawn
   */
  constructor(bridge, onDrawn) {
    this.bridge = bridge;
    this.onDrawn = onDrawn;
  }

  async open() {
    // This succeeds once per launch. After a reload, the first screen rebuilds the page instead.
    this.#built = (await limited(this.bridge.createStartUpPageContainer(page(" ", " ")))) === 0;
  }

  /** @param {G2.Screen} screen */
  show(screen) {
    this.#wanted = screen;
    if (!this.#drawing) this.#catchUp();
  }

  // Drawing after the wearer has left would open the page again.
  close() {
    this.#closed = true;
    this.visible = null;
  }

  // The system's own dialogs and menus can leave the page blank.
  redraw() {
    this.#closed = false;
    this.#texts.clear();
    if (this.#wanted) this.show({ ...this.#wanted });
  }

  async #catchUp() {
    this.#drawing = true;
    while (this.#wanted && this.visible !== this.#wanted && !this.#closed) {
      const screen = this.#wanted;
      const drawn = await this.#draw(screen.lines.join("\n") || " ", screen.status || " ");
      this.visible = drawn ? screen : null;
      if (drawn) this.onDrawn(screen);
      await pause(drawn ? PAUSE_MS : RETRY_MS);
    }
    this.#drawing = false;
  }

  /**
   * @param {string} body
   * @param {string} status
   */
  async #draw(body, status) {
    if (this.#built) {
      this.#built = (await this.#update(BODY, body)) && (await this.#update(STATUS, status));
    } else {
      this.visible = null;
      this.#built = await limited(this.bridge.rebuildPageContainer(page(body, status)));
      this.#texts = new Map([
        [BODY, body],
        [STATUS, status],
      ]);
    }
    return this.#built;
  }

  /**
   * @param {Container} container
   * @param {string} content
   */
  async #update(container, content) {
    if (this.#texts.get(container) === content) return true;
    if (container === BODY) this.visible = null;
    this.#texts.set(container, content);
    return limited(this.bridge.textContainerUpgrade({ ...container, content }));
  }
}
