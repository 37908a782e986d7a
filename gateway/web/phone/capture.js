// Runs on the audio thread: posts 16-bit PCM ten times a second, and on request the rest and then null.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    constructor() {
      super();
      this.samples = new Int16Array(Math.round(sampleRate / 10));
      this.count = 0;
      this.open = true;
      this.port.onmessage = () => {
        this.open = false;
        this.post();
        this.port.postMessage(null);
      };
    }

    post() {
      if (this.count) this.port.postMessage(this.samples.slice(0, this.count).buffer);
      this.count = 0;
    }

    /** @param {(Float32Array | undefined)[][]} inputs */
    process([[input]]) {
      if (!this.open) return false;
      for (const sample of input ?? []) {
        this.samples[this.count++] = Math.round(32767 * Math.max(-1, Math.min(1, sample)));
        if (this.count === this.samples.length) this.post();
      }
      return true;
    }
  },
);
