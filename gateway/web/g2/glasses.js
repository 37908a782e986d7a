// What each gesture does. The gateway decides what is on the lens, unless it cannot be reached.

import { Lens, limited, pause } from "./lens.js";
import { Link, newNote } from "./link.js";

// By the SDK's event type. 4 and 5 bracket the system's menu as well as a trip to the background.
const GESTURES = ["tap", "previous", "next", "double", "return", "return", "exit", "exit", null, "hold", "release"];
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
  #screen = null;
  #note = null;
  #overlong = null;
  #refusal = null;
  #limit = null;
  #swiped = { move: null, at: 0 };
  #microphone = Promise.resolve();

  // `page` has mirror(screen) and state(name), for the phone.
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

  connect(token) {
    this.#refusal = null;
    this.link.connect(token);
    this.#changed(null, "offline");
  }

  refuse(reason) {
    this.#refusal = reason;
    if (this.#note) this.#finish();
    this.#changed(null, reason === "replaced" ? "replaced" : "unpaired");
  }

  #changed(screen, state) {
    this.#screen = screen;
    this.page.state(state);
    this.#render();
  }

  #render() {
    this.lens.show(this.#ownScreen() ?? this.#screen);
  }

  #ownScreen() {
    if (this.#refusal === "replaced") return { lines: ["This app is open somewhere else."], status: "tap: use it here" };
    if (this.#refusal) return { lines: UNPAIRED, status: "double tap: exit" };
    if (this.#overlong) {
      return { lines: ["The recording ran for five minutes, and has stopped."], status: "tap: send it    double tap: discard it" };
    }
    if (this.#screen) return null;
    const kept = this.link.notes.filter((note) => note.finished).length;
    const lines = ["Connecting to the gateway..."];
    if (kept) lines.push(`${kept} ${kept === 1 ? "note" : "notes"} will be sent when it answers. Keep the app open.`);
    if (kept >= MAX_NOTES) return { lines, status: "No room for more notes" };
    return { lines, status: this.#note ? "Listening..." : "hold: talk    double tap: exit" };
  }

  #drawn(screen) {
    // Views are numbered anew on each connection, so one from an earlier connection is not acknowledged.
    if (screen.connection === this.link.connection) this.link.send({ type: "drawn", view: screen.view });
    this.page.mirror(screen);
  }

  #event(event) {
    if (event.audioEvent) {
      if (this.#note) this.link.feed(this.#note, new Uint8Array(event.audioEvent.audioPcm));
      return;
    }
    const touch = event.sysEvent ?? event.textEvent;
    // The SDK leaves out zeroes, and a tap is type 0.
    const gesture = touch && GESTURES[touch.eventType ?? 0];
    if (gesture === "return") this.lens.redraw();
    else if (gesture === "exit") this.#leave();
    else if (this.#note) this.#whileTalking(gesture);
    else if (this.#overlong) this.#afterOverlong(gesture);
    else this.#atRest(gesture);
  }

  #leave() {
    this.lens.close();
    if (this.#note) this.#discard();
  }

  #whileTalking(gesture) {
    if (gesture === "double") this.#discard();
    else if (gesture === "tap" || gesture === "release") this.#finish();
  }

  #afterOverlong(gesture) {
    if (gesture !== "tap" && gesture !== "double") return;
    if (gesture === "tap") this.link.begin(this.#overlong, true);
    this.#overlong = null;
    this.#render();
  }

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

  #swipe(move) {
    if (move === this.#swiped.move && Date.now() - this.#swiped.at < SWIPE_MS) return;
    this.#swiped = { move, at: Date.now() };
    this.#move(move);
  }

  #move(move) {
    this.link.send({ type: "gesture", move });
  }

  #record(mode) {
    if (this.#refusal || this.link.notes.length >= MAX_NOTES) return;
    this.#note = newNote(mode, this.lens.visible?.card ?? "");
    this.link.begin(this.#note);
    this.#limit = setTimeout(() => {
      this.#overlong = { ...this.#note, finished: true };
      this.#discard();
    }, LONGEST_MS);
    this.#switchMicrophone(true);
  }

  async #finish() {
    const note = this.#note;
    await pause(TAIL_MS);
    if (note !== this.#note) return;
    this.link.finish(note);
    this.#closeMicrophone();
  }

  #discard() {
    this.link.discard(this.#note);
    this.#closeMicrophone();
  }

  #closeMicrophone() {
    clearTimeout(this.#limit);
    this.#note = null;
    this.#switchMicrophone(false);
  }

  // In order, so that a quick release cannot overtake its hold. The gateway reports a silent microphone.
  #switchMicrophone(on) {
    this.#microphone = this.#microphone.then(() => limited(this.bridge.audioControl(on, "glasses")));
    this.#render();
  }
}
