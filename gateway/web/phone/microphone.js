// One use of the microphone. Each takes a new stream and context, since iOS can resume an old one as silence.

const RATE = 16_000;
const DRAIN_MS = 1000;
const WAYS = {
  NotAllowedError: "the microphone is blocked: allow it in the browser's settings for this site",
  NotFoundError: "this device has no microphone: type your note instead",
  NotReadableError: "another app is using the microphone",
};

export const NO_MICROPHONE = navigator.mediaDevices
  ? null
  : "A browser allows the microphone only over HTTPS. Start the gateway with --https, or type below.";

export class Microphone {
  #context = null;
  #stream = null;
  #node = null;
  #closed = false;
  #drained = () => {};

  /** Call it inside a gesture. `heard(pcm, rate)` gets the audio; `lost()` means the system took it away. */
  async open(heard, lost) {
    try {
      this.#context = new AudioContext({ sampleRate: RATE });
      // Whisper does better on the raw signal than on one filtered for phone calls.
      const audio = {
        channelCount: 1,
        echoCancellation: false,
        noiseSuppression: false,
        autoGainControl: false,
      };
      const asked = navigator.mediaDevices.getUserMedia({ audio }).then((stream) => {
        this.#stream = stream;
        if (this.#closed) this.close();
      });
      await Promise.all([asked, this.#load()]);
      if (!this.#closed) await this.#connect(heard, lost);
    } catch (error) {
      if (this.#closed) return;
      this.close();
      throw new Error(WAYS[error.name] ?? `the microphone did not start: ${error.message}`);
    }
  }

  /** Resolves once the last samples have been heard. */
  async finish() {
    this.#node?.port.postMessage("finish");
    await new Promise((resolve) => setTimeout((this.#drained = resolve), DRAIN_MS));
    this.close();
  }

  close() {
    this.#closed = true;
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
    this.#context?.close().catch(() => {});
  }

  #load() {
    return this.#context.audioWorklet.addModule("/phone/capture.js");
  }

  async #connect(heard, lost) {
    let source;
    try {
      source = this.#context.createMediaStreamSource(this.#stream);
    } catch {
      // Firefox does not resample a stream; the gateway takes any rate.
      this.#context.close();
      this.#context = new AudioContext();
      await this.#load();
      source = this.#context.createMediaStreamSource(this.#stream);
    }
    const context = this.#context;
    this.#node = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    this.#node.port.onmessage = ({ data }) => {
      if (!data) this.#drained();
      else if (!this.#closed) heard(data, context.sampleRate);
    };
    source.connect(this.#node).connect(context.destination);
    const [track] = this.#stream.getAudioTracks();
    track.onended = () => this.#closed || lost();
    context.onstatechange = () => context.state === "interrupted" && track.onended();
    context.resume().catch(() => {});
  }
}

/** From 0 at -55 dBFS to 1 at -5. */
export function loudness(pcm) {
  const samples = new Int16Array(pcm);
  const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length / 32768 ** 2;
  return Math.max(0, Math.min(1, (10 * Math.log10(power) + 55) / 50));
}
