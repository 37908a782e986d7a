// The socket to the gateway. It emits each frame under its type, and "up", "down" and "state" for itself.

import { recall } from "./saved.js";
import { Signals } from "./signals.js";

const PAUSES_MS = [250, 1000, 2000, 4000, 8000];
const HELLO_MS = 10_000;
const ASLEEP_MS = 10_000;
/** @type {Record<string, Phone.LinkState>} */
const FINAL = { unauthorized: "unpaired", forbidden: "unpaired", replaced: "replaced" };

/** @extends {Signals<Phone.LinkSignals>} */
export class Link extends Signals {
  /**
   * It is "replaced" when another tab has taken over.
   * @type {Phone.LinkState}
   */
  state = "connecting";
  /** @type {string | null} */
  device = null;
  /** @type {WebSocket | null} */
  #socket = null;
  #timer = 0;
  #failures = 0;
  /** @type {number | null} */
  #seq = null;

  constructor() {
    super();
    addEventListener("online", () => this.state === "down" && this.connect());
    addEventListener("offline", () => this.state === "up" && this.connect());
    let hiddenAt = Infinity;
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) hiddenAt = Date.now();
      // A socket that slept with the phone can look open and be dead.
      else if (this.state === "down" || (this.state === "up" && Date.now() - hiddenAt > ASLEEP_MS))
        this.connect();
    });
  }

  connect() {
    this.#leave(this.state === "down" ? "down" : "connecting");
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws`);
    this.#socket = socket;
    socket.onopen = () => {
      /** @type {Api.Hello} */
      const hello = { type: "hello", token: recall("token"), profile: "phone", acks: true, after: this.#seq };
      socket.send(JSON.stringify(hello));
    };
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = () => this.#retry();
    this.#timer = setTimeout(() => this.#retry(), HELLO_MS);
  }

  unpair() {
    this.#leave("unpaired");
  }

  /**
   * Sends a frame or some PCM, and says whether the link was up.
   * @param {Api.ClientFrame | ArrayBuffer} data
   */
  send(data) {
    if (this.state !== "up") return false;
    this.#socket?.send(data instanceof ArrayBuffer ? data : JSON.stringify(data));
    return true;
  }

  /** @param {Api.ServerFrame | Api.Event} frame */
  #receive(frame) {
    if (frame.type === "hello") {
      clearTimeout(this.#timer);
      this.#failures = 0;
      this.#seq = Math.min(this.#seq ?? Infinity, frame.last_seq);
      this.device = frame.device;
      this.#enter("up");
      this.emit("up");
    } else if (frame.type === "error" && FINAL[frame.code]) {
      this.#leave(FINAL[frame.code]);
    } else if ("seq" in frame) {
      this.#seq = frame.seq;
      this.emit(frame.type, frame);
      this.emit("event", frame);
    } else this.emit(frame.type, frame);
  }

  #retry() {
    this.#leave("down");
    this.#timer = setTimeout(() => this.connect(), PAUSES_MS[this.#failures++] ?? PAUSES_MS.at(-1));
  }

  /** @param {Phone.LinkState} state */
  #leave(state) {
    clearTimeout(this.#timer);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = null;
    }
    const wasUp = this.state === "up";
    this.#enter(state);
    if (wasUp) this.emit("down");
  }

  /** @param {Phone.LinkState} state */
  #enter(state) {
    if (state === this.state) return;
    this.state = state;
    this.emit("state", state);
  }
}
