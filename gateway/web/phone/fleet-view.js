// The fleet: a strip of chips over the lens, and a card for each agent with its prompt.

import { path, post } from "./api.js";
import { Choices } from "./choices.js";
import { button, byId, drawList, exact, fill, h } from "./dom.js";
import { whenSeen } from "./sight.js";
import { orToast } from "./toast.js";

const URGENCY = ["waiting", "error", "unknown"];
const urgency = (agent) => (URGENCY.includes(agent.state) ? URGENCY.indexOf(agent.state) : URGENCY.length);
const choicesIn = new WeakMap();

function promptOf(agent, card) {
  const { question, detail } = agent.prompt;
  const whole = h(
    "div.asked",
    {},
    h("p", {}, exact(question)),
    detail && h("pre.command", {}, exact(detail)),
  );
  const choices = new Choices(agent.name, agent.prompt, () => "Scroll through all of it to approve.");
  choicesIn.set(card, choices);
  whenSeen(whole, () => choices.setRead(true));
  return [whole, choices.element];
}

function cardOf(agent) {
  const card = h("li.card", { "data-state": agent.state, "aria-label": agent.name, tabindex: -1 });
  const stop = orToast(() => post(path`/api/agents/${agent.name}/interrupt`));
  const where = [agent.kind, agent.host !== "local" && agent.host].filter(Boolean).join(" on ");
  const note = agent.detail ?? (agent.prompt ? null : agent.blocked);
  return fill(
    card,
    h(
      "div.row",
      {},
      h("div.grow", {}, h("h3", {}, agent.name), h("p.small", {}, where)),
      agent.state === "thinking" && button("Stop", stop, "quiet"),
      h("span.state", {}, agent.state),
    ),
    note && h("p.small", {}, note),
    agent.draft && h("p.small.clipped", {}, `Your draft: ${agent.draft}`),
    agent.prompt && promptOf(agent, card),
  );
}

export function showFleet(fleet, tabs) {
  const list = byId("agent-list");
  const reveal = (name) => {
    tabs.open("agents");
    [...list.children].find((card) => card.ariaLabel === name)?.focus();
  };
  const chipOf = ({ name, state }) =>
    h(
      "button.chip",
      { type: "button", "data-state": state, onclick: () => reveal(name) },
      name,
      " ",
      h("small", {}, state),
    );
  const places = () => [...list.children].map((card) => [card, card.offsetTop]);

  fleet.on("change", () => {
    const agents = [...fleet.agents].sort((a, b) => urgency(a) - urgency(b));
    const before = new Map(places());
    drawList(
      byId("chips"),
      agents.map(({ name, state }) => ({ name, state })),
      (agent) => agent.name,
      chipOf,
    );
    drawList(list, agents, (agent) => agent.name, cardOf);
    const problems = Object.entries(fleet.problems).map(([source, text]) =>
      h("p.notice", {}, `${source}: ${text}`),
    );
    fill(byId("fleet-problems"), problems);
    byId("no-agents").hidden = agents.length > 0;
    byId("waiting-count").textContent = agents.filter((agent) => agent.state === "waiting").length || "";
    for (const [card, top] of places()) if (before.get(card) !== top) choicesIn.get(card)?.pause();
  });
  tabs.on("agents", fleet.refresh);
}
