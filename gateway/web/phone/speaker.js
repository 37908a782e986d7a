// Reads the lens aloud, if the user wants that.

import { recall } from "./saved.js";

/** @import { Link } from "./link.js" */
/** @import { Recorder } from "./recorder.js" */

/** @param {string} text */
export function speak(text) {
  if (!window.speechSynthesis) return;
  speechSynthesis.cancel();
  const utterance = new SpeechSynthesisUtterance(text);
  // Some voices send their text to a server, so one that does not is preferred.
  const local = speechSynthesis
    .getVoices()
    .filter((voice) => voice.localService && voice.lang.startsWith("en"));
  utterance.voice =
    local.find((voice) => voice.default) ??
    local.find((voice) => voice.lang === navigator.language) ??
    local[0] ??
    null;
  utterance.lang = utterance.voice?.lang ?? "en";
  speechSynthesis.speak(utterance);
}

/**
 * @param {Link} link
 * @param {Recorder} recorder
 */
export function speakReplies(link, recorder) {
  /** @type {string | null} */
  let last = null;
  link.on("screen", ({ lines }) => {
    const text = lines.map((line) => line.trim()).join(" ");
    // The first screen is old news, and so is the same one after a reconnection.
    if (last !== null && text !== last && recall("speak") && recorder.state === "idle")
      speak(text.replaceAll("_", " "));
    last = text;
  });
  recorder.on("state", (state) => state === "starting" && window.speechSynthesis?.cancel());
}
