// PCM as a WAV file.

export const byteLength = (pieces) => pieces.reduce((sum, piece) => sum + piece.byteLength, 0);

/** Byte for byte what the gateway makes of the same stream, so it knows a resend for the same note. */
export function wav(pieces, rate) {
  const size = byteLength(pieces);
  const words = (...values) => new Uint32Array(values);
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
