// The socket to the gateway. It reconnects by itself, and keeps each note until the gateway has stored it.

/** @type {Api.Hello} */
const HELLO = {
  type: "hello",
  profile: "g2",
  gestures: { talk: "hold", next: "swipe", select: "tap", back: "double tap" },
};
const RETRY_MS = [250, 1000, 2000, 5000];
// A phone that changes network leaves a socket that is dead and does not know it.
const PING_MS = 10_000;
// Another try would meet the same refusal, or push the other connection out.
const FINAL = new Set(["unauthorized", "forbidden", "replaced", "unknown_profile", "bad_frame"]);

/**
 * @param {G2.Note["mode"]} mode
 * @param {string} sawCard
 * @returns {G2.Note}
 */
export function newNote(mode, sawCard) {
  const id = Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("");
  return { id: `g2-${id}`, mode, sawCard, began: Date.now(), audio: [], finished: false };
}

export class Link {
  online = false;
  connection = 0;
  /** @type {G2.Note[]} */
  notes = [];
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {string | null} */
  #token = null;
  #failures = 0;
  #retry = 0;
  #heard = false;

  /**
   * @param {string} address
   * @param {G2.LinkListener} listener
   */
  constructor(address, listener) {
    this.url = `${address.replace(/^http/, "ws")}/ws`;
    this.listener = listener;
    setInterval(() => this.#check(), PING_MS);
  }

  connect(token = this.#token) {
    this.#hangUp();
    this.#token = token;
    if (!token) return;
    const socket = new WebSocket(this.url);
    this.#socket = socket;
    this.#heard = true;
    socket.onopen = () => socket.send(JSON.stringify({ ...HELLO, token }));
    socket.onmessage = (message) => this.#receive(JSON.parse(message.data));
    socket.onclose = (event) => (FINAL.has(event.reason) ? this.#giveUp(event.reason) : this.#lost());
  }

  /** @param {Api.ClientFrame | Uint8Array<ArrayBuffer>} frame */
  send(frame) {
    if (this.online) this.#socket?.send(frame instanceof Uint8Array ? frame : JSON.stringify(frame));
  }

  /** @param {G2.Note} note */
  begin(note, late = false) {
    if (!this.notes.includes(note)) this.notes.push(note);
    const age = late ? { age: Math.max(0, Date.now() - note.began) / 1000 } : {};
    this.send({ type: "start", id: note.id, mode: note.mode, saw_card: note.sawCard, ...age });
    for (const pcm of note.audio) this.send(pcm);
    if (note.finished) this.send({ type: "stop" });
  }

  /**
   * @param {G2.Note} note
   * @param {Uint8Array<ArrayBuffer>} pcm
   */
  feed(note, pcm) {
    note.audio.push(pcm);
    this.send(pcm);
  }

  /** @param {G2.Note} note */
  finish(note) {
    note.finished = true;
    this.send({ type: "stop" });
  }

  /** @param {G2.Note} note */
  discard(note) {
    this.#forget(note.id);
    this.send({ type: "abort" });
  }

  /** @param {Api.ServerFrame | Api.Event} frame */
  #receive(frame) {
    this.#heard = true;
    if (frame.type === "hello") {
      this.online = true;
      this.connection += 1;
      this.#failures = 0;
      for (const note of this.notes) this.begin(note, true);
    } else if (frame.type === "screen") {
      this.listener.screen({ ...frame, connection: this.connection });
    } else if (frame.type === "stored") {
      this.#forget(frame.turn);
    } else if (frame.type === "error" && frame.turn) {
      // The gateway puts the reason on the lens.
      this.listener.dropped(this.#forget(frame.turn));
    }
  }

  /** @param {string} id */
  #forget(id) {
    const note = this.notes.find((other) => other.id === id);
    this.notes = this.notes.filter((other) => other !== note);
    return note;
  }

  #check() {
    if (!this.#socket) return;
    if (!this.#heard) return this.#lost();
    this.#heard = false;
    this.send({ type: "ping" });
  }

  #lost() {
    this.#hangUp();
    const delay = RETRY_MS[Math.min(this.#failures++, RETRY_MS.length - 1)];
    this.#retry = setTimeout(() => this.connect(), delay);
    this.listener.offline();
  }

  /** @param {string} reason */
  #giveUp(reason) {
    this.#hangUp();
    this.listener.refused(reason);
  }

  #hangUp() {
    clearTimeout(this.#retry);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = null;
    this.online = false;
  }
}
