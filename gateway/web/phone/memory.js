// The memory pane: choose an agent, search, add, and see what an answer was given.

import { get, path, post, refresher } from "./api.js";
import { byId, drawList, fill, h, inShownOrder, sentence } from "./dom.js";
import { memoryCard, usedCard } from "./memory-card.js";
import { orToast, toast } from "./toast.js";

/** @import { Fleet } from "./fleet.js" */
/** @import { Lens } from "./lens.js" */
/** @import { Link } from "./link.js" */
/** @import { Tabs } from "./tabs.js" */

/** @typedef {{ id: string, transcript?: string | null }} ChosenTurn */

const PAGE = 50;
const MOST = 500;
const POLL_MS = 1500;
const TYPING_MS = 200;

/** @param {Api.MemoryStatus} status */
function describe({ enabled, ready, total, remaining, error }) {
  if (!enabled) return "Memory is switched off.";
  const state = error ?? (remaining ? `${remaining} remaining` : !ready && "loading");
  return [`${total} ${total === 1 ? "memory" : "memories"}`, state].filter(Boolean).join(" · ");
}

/**
 * Offers the memories behind the answer on the lens, while it is there.
 * @param {Link} link
 * @param {Lens} lens
 * @param {(turn: ChosenTurn) => void} showUsed
 */
function linkFromLens(link, lens, showUsed) {
  /** @type {Map<Api.MemoryUsed["agent"], Api.MemoryUsed>} */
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
  offer.addEventListener("click", () => {
    const used = latest.get(lens.screen.agent);
    if (used) showUsed({ id: used.turn });
  });
}

/**
 * Returns a function that opens the pane on the memories that a turn used.
 * @param {Link} link
 * @param {Lens} lens
 * @param {Fleet} fleet
 * @param {Tabs} tabs
 */
export function showMemory(link, lens, fleet, tabs) {
  const { scope, query } = byId("memory-search").elements;
  const list = byId("memory-list");
  let limit = PAGE;
  /** @type {ChosenTurn | null} */
  let turn = null;
  let timer = 0;
  // The search that the list was sorted for. Until that changes or the pane opens again, no row changes places.
  let sortedFor = "";

  /** @param {string[]} stored */
  const drawScopes = (stored) => {
    const names = new Set([
      "",
      "shared",
      ...fleet.agents.map(({ name }) => name.toLowerCase()),
      ...stored,
      scope.value,
    ]);
    /** @type {Record<string, string>} */
    const labels = { "": "Everything", shared: "Shared" };
    drawList(
      scope,
      [...names],
      (name) => name,
      (name) => h("option", { value: name }, labels[name] ?? name),
    );
  };
  /** @param {ChosenTurn} turn */
  const loadUsed = async ({ id }) => {
    /** @type {Api.TurnMemories} */
    const { memories, candidates, ms } = await get(path`/api/turns/${id}/memories`);
    byId("memory-status").textContent =
      `${memories.length} of ${candidates} candidates, in ${Math.round(ms)} ms`;
    /** @type {(used: Api.UsedMemory) => Promise<Api.Memory | null>} */
    const today = async (used) => (used.deleted ? null : get(path`/api/memories/${used.id}`));
    const current = await Promise.all(memories.map(today));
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
    /** @type {Api.MemoryStatus} */
    const status = await get("/api/memories/status");
    byId("memory-status").textContent = describe(status);
    if (!status.enabled) return 0;
    if (status.remaining || !status.ready) later(POLL_MS);
    const wanted = Object.entries({ scope: scope.value, q: query.value.trim(), limit: String(limit) }).filter(
      ([, value]) => value,
    );
    const search = `${scope.value} ${query.value.trim()}`;
    /** @type {[(Api.Memory | Api.Match)[], Api.ScopeCount[]]} */
    const [memories, scopes] = await Promise.all([
      get(`/api/memories?${new URLSearchParams(wanted)}`),
      get("/api/memories/scopes"),
    ]);
    drawScopes(scopes.map((entry) => entry.scope));
    /** @param {Api.Memory} memory */
    const idOf = (memory) => memory.id;
    const ordered = sortedFor === search ? inShownOrder(list, memories, idOf) : memories;
    sortedFor = search;
    drawList(list, ordered, idOf, (memory) => memoryCard(memory, refresh));
    return memories.length;
  };
  const refresh = refresher(
    async () => {
      if (tabs.current !== "memory") return;
      const count = await (turn ? loadUsed(turn) : loadAll());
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
  /** @param {number} ms */
  const later = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(refresh, ms);
  };
  /** @param {ChosenTurn | null} chosen */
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
  const adding = byId("memory-add");
  adding.addEventListener(
    "submit",
    orToast(async (event) => {
      event.preventDefault();
      /** @type {Api.Saved} */
      const saved = await post("/api/memories", {
        text: adding.elements.text.value,
        scope: scope.value || "shared",
      });
      adding.reset();
      if (!saved.new) toast("that was already remembered");
      else if (saved.neighbours.length)
        toast(`saved. A similar one may need correcting: ${saved.neighbours[0].text}`);
      refresh();
    }),
  );
  link.on(["up", "memory.changed"], refresh);
  tabs.on("memory", () => {
    sortedFor = "";
    refresh();
  });
  linkFromLens(link, lens, showUsed);
  return showUsed;
}
