// One memory, with its source, its history and what can be done to it.

import { get, path, request } from "./api.js";
import { button, fill, h, time } from "./dom.js";
import { orToast } from "./toast.js";

/** @param {Api.Source} source */
const from = ({ name, label }) => `from ${label ?? (name === "owner" ? "you" : name)}`;

/** @param {Api.Revision} revision */
function revisionOf({ revision, text, at, source }) {
  return h(
    "li",
    {},
    h("p", { dir: "auto" }, text),
    h("p.small", {}, `Revision ${revision} · ${from(source)} · `, time(1000 * at)),
  );
}

/**
 * @param {Api.Memory | Api.Match} memory
 * @param {() => void} changed
 */
export function memoryCard(memory, changed) {
  const route = path`/api/memories/${memory.id}`;
  const card = h("li.card");
  /** @type {(method: "PATCH" | "DELETE", body?: Api.MemoryChange) => Promise<void>} */
  const change = async (method, body) => {
    await request(method, route, body);
    delete card.dataset.editing;
    changed();
  };
  // The revision that was shown goes along, so that an agent's newer edit is not overwritten.
  /** @param {Api.MemoryChange} fields */
  const patch = (fields) => change("PATCH", { ...fields, revision: memory.revision });

  const edit = () => {
    card.dataset.editing = "";
    const field = h("textarea", { "aria-label": "Text of the memory", rows: 4, dir: "auto" }, memory.text);
    const save = orToast(async () => {
      await patch({ text: field.value });
      view();
    });
    const cancel = () => {
      view();
      changed();
    };
    fill(card, field, h("div.actions", {}, button("Save", save, "quiet"), button("Cancel", cancel, "quiet")));
    field.focus();
  };
  const view = () => {
    delete card.dataset.editing;
    const revisions = h("ol.revisions");
    const toggleHistory = orToast(async () => {
      /** @type {Api.Revision[]} */
      const past = revisions.children.length ? [] : await get(`${route}/history`);
      fill(revisions, past.reverse().map(revisionOf));
    });
    const remove = orToast(
      async () => confirm(`Delete this memory for good?\n\n${memory.text}`) && change("DELETE"),
    );
    const match = "score" in memory ? ` · match ${memory.score.toFixed(2)}` : "";
    fill(
      card,
      h(
        "div.row.small",
        {},
        h("span.grow", {}, `${memory.scope} · ${from(memory.source)} · `, time(1000 * memory.updated), match),
        memory.pinned && h("span.receipt.good", {}, "Pinned"),
      ),
      h("p.said", { dir: "auto" }, memory.text),
      h(
        "div.actions",
        {},
        button(
          memory.pinned ? "Unpin" : "Pin",
          orToast(() => patch({ pinned: !memory.pinned })),
          "quiet",
        ),
        button("Edit", edit, "quiet"),
        button("History", toggleHistory, "quiet"),
        button("Delete", remove, "quiet.danger"),
      ),
      revisions,
    );
  };
  view();
  return card;
}

/**
 * A memory as a note used it. `now` is the memory today, or null if it has been deleted.
 * @param {Api.UsedMemory} used
 * @param {Api.Memory | null} now
 * @param {() => void} changed
 */
export function usedCard(used, now, changed) {
  if (!now) return h("li.card", {}, h("p.small", {}, "A memory that has since been deleted."));
  const card = memoryCard(now, changed);
  if (now.text !== used.text)
    card.append(h("p.small", {}, `Changed since. The agent was given: ${used.text}`));
  return card;
}
