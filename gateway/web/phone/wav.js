// PCM as a WAV file.

/** @param {ArrayBuffer[]} pieces */
export const byteLength = (pieces) => pieces.reduce((sum, piece) => sum + piece.byteLength, 0);

/**
 * Byte for byte what the gateway makes of the same stream, so it knows a resend for the same note.
 * @param {ArrayBuffer[]} pieces
 * @param {number} rate
 */
export function wav(pieces, rate) {
  const size = byteLength(pieces);
  /** @param {number[]} values */
  const words = (...values) => new Uint32Array(values);
  /** @param {number[]} values */
  const shorts = (...values) => new Uint16Array(values);
  const header = [
    "RIFF",
    words(36 + size),
    "WAVEfmt ",
    words(16),
    shorts(1, 1),
    words(rate, 2 * rate),
    shorts(2, 16),
  ];
  return new Blob([...header, "data", words(size), ...pieces], { type: "audio/wav" });
}
