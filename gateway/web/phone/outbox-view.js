// The notes that have not reached the gateway yet.

import { button, byId, drawList, duration, h, time } from "./dom.js";
import { toast } from "./toast.js";
import { byteLength, wav } from "./wav.js";

function download(note) {
  const href = URL.createObjectURL(wav(note.pieces, note.rate));
  h("a", { href, download: `note-${note.id}.wav` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function row(outbox, note) {
  const what = note.text ?? `Recording, ${duration((500 * byteLength(note.pieces)) / note.rate)}`;
  const held = note.state === "held";
  return h(
    "li",
    {},
    h(
      "div.grow",
      {},
      h("p.clipped", { dir: "auto" }, what),
      h("p.small", {}, time(note.began), held && ` · ${note.reason}`),
    ),
    h(
      "div.actions",
      {},
      held && button("Send", () => outbox.retry(note), "quiet"),
      held && note.rate && button("Save", () => download(note), "quiet"),
      button("Discard", () => outbox.discard(note), "quiet"),
    ),
  );
}

export function showOutbox(outbox) {
  outbox.on("problem", toast);
  outbox.on("change", () => {
    const waiting = outbox.notes.filter((note) => note.state !== "recording" && !outbox.isLive(note));
    byId("remaining").textContent = waiting.length ? `${waiting.length} remaining` : "";
    if (!byId("outbox")) return;
    byId("outbox").hidden = !waiting.length;
    const items = waiting.map(({ id, state }) => ({ id, state }));
    const draw = (item) =>
      row(
        outbox,
        waiting.find((note) => note.id === item.id),
      );
    drawList(byId("outbox-list"), items, (item) => item.id, draw);
  });
}
