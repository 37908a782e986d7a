// What each gesture does. The gateway decides what is on the lens, unless it cannot be reached.

import { Lens, limited, pause } from "./lens.js";
import { Link, newNote } from "./link.js";

/** @import { Bridge, HubEvent } from "./sdk.js" */

// By the SDK's event type. 4 and 5 bracket the system's menu as well as a trip to the background.
/** @type {(G2.Gesture | null)[]} */
const GESTURES = [
  "tap",
  "previous",
  "next",
  "double",
  "return",
  "return",
  "exit",
  "exit",
  null,
  "hold",
  "release",
];
// The touchpad can report one swipe several times.
const SWIPE_MS = 300;
// The last syllable is still on its way from the glasses when the finger lifts.
const TAIL_MS = 250;
// A release can get lost and a tap can be an accident, so a recording this long is sent only on request.
const LONGEST_MS = 5 * 60_000;
const MAX_NOTES = 10;
const EXIT_DIALOG = 1;
const UNPAIRED = ["Not paired.", "Run  murmux g2 pair  and type its code on the phone."];

export class Glasses {
  /** @type {G2.Received | null} */
  #screen = null;
  /** @type {G2.Note | null} */
  #note = null;
  /** @type {G2.Note | null} */
  #overlong = null;
  /** @type {string | null} */
  #refusal = null;
  #limit = 0;
  #swiped = { move: "", at: 0 };
  #microphone = Promise.resolve(false);

  /**
   * @param {Bridge} bridge
   * @param {string} address
   * @param {G2.Page} page
   */
  constructor(bridge, address, page) {
    this.bridge = bridge;
    this.page = page;
    this.lens = new Lens(bridge, (screen) => this.#drawn(screen));
    this.link = new Link(address, {
      screen: (frame) => this.#changed(frame, "online"),
      offline: () => this.#changed(null, "offline"),
      refused: (reason) => this.refuse(reason),
      dropped: (note) => note === this.#note && this.#closeMicrophone(),
    });
  }

  async open() {
    await this.lens.open();
    this.bridge.onEvenHubEvent((event) => this.#event(event));
  }

  /** @param {string} [token] */
  connect(token) {
    this.#refusal = null;
    this.link.connect(token);
    this.#changed(null, "offline");
  }

  /** @param {string} reason */
  refuse(reason) {
    this.#refusal = reason;
    if (this.#note) this.#finish();
    this.#changed(null, reason === "replaced" ? "replaced" : "unpaired");
  }

  /**
   * @param {G2.Received | null} screen
   * @param {G2.State} state
   */
  #changed(screen, state) {
    this.#screen = screen;
    this.page.state(state);
    this.#render();
  }

  #render() {
    this.lens.show(this.#alertScreen() ?? this.#screen ?? this.#offlineScreen());
  }

  #alertScreen() {
    if (this.#refusal === "replaced")
      return { lines: ["This app is open somewhere else."], status: "tap: use it here" };
    if (this.#refusal) return { lines: UNPAIRED, status: "double tap: exit" };
    if (this.#overlong) {
      return {
        lines: ["The recording ran for five minutes, and has stopped."],
        status: "tap: send it    double tap: discard it",
      };
    }
    return null;
  }

  #offlineScreen() {
    const kept = this.link.notes.filter((note) => note.finished).length;
    const lines = ["Connecting to the gateway..."];
    if (kept)
      lines.push(`${kept} ${kept === 1 ? "note" : "notes"} will be sent when it answers. Keep the app open.`);
    if (kept >= MAX_NOTES) return { lines, status: "No room for more notes" };
    return { lines, status: this.#note ? "Listening..." : "hold: talk    double tap: exit" };
  }

  /** @param {G2.Screen} screen */
  #drawn(screen) {
    // Views are numbered anew on each connection, so one from an earlier connection is not acknowledged.
    const { connection, view } = screen;
    if (connection === this.link.connection && view !== undefined) this.link.send({ type: "drawn", view });
    this.page.mirror(screen);
  }

  /** @param {HubEvent} event */
  #event(event) {
    if (event.audioEvent) {
      if (this.#note) this.link.feed(this.#note, new Uint8Array(event.audioEvent.audioPcm));
      return;
    }
    const touch = event.sysEvent ?? event.textEvent;
    // The SDK leaves out zeroes, and a tap is type 0.
    const gesture = touch && GESTURES[touch.eventType ?? 0];
    if (!gesture) return;
    if (gesture === "return") this.lens.redraw();
    else if (gesture === "exit") this.#leave();
    else if (this.#note) this.#whileTalking(gesture);
    else if (this.#overlong) this.#afterOverlong(gesture, this.#overlong);
    else this.#atRest(gesture);
  }

  #leave() {
    this.lens.close();
    if (this.#note) this.#discard();
  }

  /** @param {G2.Gesture} gesture */
  #whileTalking(gesture) {
    if (gesture === "double") this.#discard();
    else if (gesture === "tap" || gesture === "release") this.#finish();
  }

  /**
   * @param {G2.Gesture} gesture
   * @param {G2.Note} note
   */
  #afterOverlong(gesture, note) {
    if (gesture !== "tap" && gesture !== "double") return;
    if (gesture === "tap") this.link.begin(note, true);
    this.#overlong = null;
    this.#render();
  }

  /** @param {G2.Gesture} gesture */
  #atRest(gesture) {
    const menu = this.lens.visible?.menu ?? this.#screen?.menu;
    if (gesture === "double" && (menu === "fleet" || !this.#screen)) {
      this.bridge.shutDownPageContainer(EXIT_DIALOG);
    } else if (gesture === "double") this.#move("back");
    else if (gesture === "tap" && this.#refusal === "replaced") this.connect();
    else if (gesture === "tap" && menu) this.#move("select");
    else if (gesture === "tap" || gesture === "hold") this.#record(gesture);
    else if (gesture === "next" || gesture === "previous") this.#swipe(gesture);
  }

  /** @param {"next" | "previous"} move */
  #swipe(move) {
    if (move === this.#swiped.move && Date.now() - this.#swiped.at < SWIPE_MS) return;
    this.#swiped = { move, at: Date.now() };
    this.#move(move);
  }

  /** @param {Api.Gesture["move"]} move */
  #move(move) {
    this.link.send({ type: "gesture", move });
  }

  /** @param {G2.Note["mode"]} mode */
  #record(mode) {
    if (this.#refusal || this.link.notes.length >= MAX_NOTES) return;
    const note = newNote(mode, this.lens.visible?.card ?? "");
    this.#note = note;
    this.link.begin(note);
    this.#limit = setTimeout(() => {
      this.#overlong = { ...note, finished: true };
      this.#discard();
    }, LONGEST_MS);
    this.#switchMicrophone(true);
  }

  async #finish() {
    const note = this.#note;
    await pause(TAIL_MS);
    if (!note || note !== this.#note) return;
    this.link.finish(note);
    this.#closeMicrophone();
  }

  #discard() {
    if (this.#note) this.link.discard(this.#note);
    this.#closeMicrophone();
  }

  #closeMicrophone() {
    clearTimeout(this.#limit);
    this.#note = null;
    this.#switchMicrophone(false);
  }

  // In order, so that a quick release cannot overtake its hold. The gateway reports a silent microphone.
  /** @param {boolean} on */
  #switchMicrophone(on) {
    this.#microphone = this.#microphone.then(() => limited(this.bridge.audioControl(on, "glasses")));
    this.#render();
  }
}
