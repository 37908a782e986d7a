// The memory pane: choose an agent, search, add, and see what an answer was given.

import { get, path, post, refresher } from "./api.js";
import { byId, drawList, fill, h, inShownOrder, sentence } from "./dom.js";
import { memoryCard, usedCard } from "./memory-card.js";
import { orToast, toast } from "./toast.js";

const PAGE = 50;
const MOST = 500;
const POLL_MS = 1500;
const TYPING_MS = 200;

function describe({ enabled, ready, total, remaining, error }) {
  if (!enabled) return "Memory is switched off.";
  const state = error ?? (remaining ? `${remaining} remaining` : !ready && "loading");
  return [`${total} ${total === 1 ? "memory" : "memories"}`, state].filter(Boolean).join(" · ");
}

/** Offers the memories behind the answer on the lens, while it is there. */
function linkFromLens(link, lens, showUsed) {
  const latest = new Map();
  const offer = byId("lens-memories");
  const update = () => {
    const count = latest.get(lens.screen.agent)?.memories?.length;
    offer.hidden = !count;
    offer.textContent = `${count} ${count === 1 ? "memory" : "memories"} used`;
  };
  link.on("memory.used", (event) => latest.set(event.agent, event));
  link.on("turn.routed", ({ agent, turn }) => latest.get(agent)?.turn === turn || latest.delete(agent));
  lens.on("change", update);
  offer.addEventListener("click", () => showUsed({ id: latest.get(lens.screen.agent).turn }));
}

/** Returns a function that opens the pane on the memories that a turn used. */
export function showMemory(link, lens, fleet, tabs) {
  const { scope, query } = byId("memory-search").elements;
  const list = byId("memory-list");
  let limit = PAGE;
  let turn = null;
  let timer = null;
  // The search that the list was sorted for. Until that changes or the pane opens again, no row changes places.
  let sortedFor = null;

  const drawScopes = (stored) => {
    const names = new Set([
      "",
      "shared",
      ...fleet.agents.map(({ name }) => name.toLowerCase()),
      ...stored,
      scope.value,
    ]);
    const labels = { "": "Everything", shared: "Shared" };
    drawList(
      scope,
      [...names],
      (name) => name,
      (name) => h("option", { value: name }, labels[name] ?? name),
    );
  };
  const loadUsed = async () => {
    const { memories, candidates, ms } = await get(path`/api/turns/${turn.id}/memories`);
    byId("memory-status").textContent =
      `${memories.length} of ${candidates} candidates, in ${Math.round(ms)} ms`;
    const current = await Promise.all(
      memories.map((used) => (used.deleted ? null : get(path`/api/memories/${used.id}`))),
    );
    const items = memories.map((used, index) => ({ used, now: current[index] }));
    drawList(
      list,
      items,
      ({ used }) => `used ${used.id}`,
      ({ used, now }) => usedCard(used, now, refresh),
    );
    return items.length;
  };
  const loadAll = async () => {
    const status = await get("/api/memories/status");
    byId("memory-status").textContent = describe(status);
    if (!status.enabled) return 0;
    if (status.remaining || !status.ready) later(POLL_MS);
    const wanted = Object.entries({ scope: scope.value, q: query.value.trim(), limit }).filter(
      ([, value]) => value,
    );
    const search = `${scope.value} ${query.value.trim()}`;
    const [memories, scopes] = await Promise.all([
      get(`/api/memories?${new URLSearchParams(wanted)}`),
      get("/api/memories/scopes"),
    ]);
    drawScopes(scopes.map((entry) => entry.scope));
    const idOf = (memory) => memory.id;
    const ordered = sortedFor === search ? inShownOrder(list, memories, idOf) : memories;
    sortedFor = search;
    drawList(list, ordered, idOf, (memory) => memoryCard(memory, refresh));
    return memories.length;
  };
  const refresh = refresher(
    async () => {
      if (tabs.current !== "memory") return;
      const count = await (turn ? loadUsed() : loadAll());
      byId("no-memories").hidden = count > 0;
      byId("no-memories").textContent = turn
        ? "That note went with no memories."
        : query.value
          ? "Nothing matches."
          : 'Nothing yet. Add a memory here, or say "Remember that…".';
      byId("more-memories").hidden = count < limit || limit === MOST;
    },
    (error) => (byId("memory-status").textContent = sentence(error.message)),
  );
  const later = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(refresh, ms);
  };
  const showUsed = (chosen) => {
    turn = chosen;
    byId("memory-tools").hidden = Boolean(turn);
    byId("memory-turn").hidden = !turn;
    fill(
      byId("memory-turn-words"),
      turn?.transcript ? `Used for “${turn.transcript}”` : "Used for that note",
    );
    fill(list);
    tabs.open("memory");
  };

  byId("memory-search").addEventListener("input", () => later(TYPING_MS));
  byId("memory-search").addEventListener("submit", (event) => event.preventDefault());
  byId("all-memories").addEventListener("click", () => showUsed(null));
  byId("more-memories").addEventListener("click", () => {
    limit = Math.min(limit + PAGE, MOST);
    refresh();
  });
  byId("memory-add").addEventListener(
    "submit",
    orToast(async (event) => {
      event.preventDefault();
      const saved = await post("/api/memories", {
        text: event.target.elements.text.value,
        scope: scope.value || "shared",
      });
      event.target.reset();
      if (!saved.new) toast("that was already remembered");
      else if (saved.neighbours.length)
        toast(`saved. A similar one may need correcting: ${saved.neighbours[0].text}`);
      refresh();
    }),
  );
  link.on("up memory.changed", refresh);
  tabs.on("memory", () => {
    sortedFor = null;
    refresh();
  });
  linkFromLens(link, lens, showUsed);
  return showUsed;
}
