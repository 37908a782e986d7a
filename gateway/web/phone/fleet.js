// The agents as the gateway last listed them. Emits "change".

import { get, refresher } from "./api.js";
import { Signals } from "./signals.js";

export class Fleet extends Signals {
  agents = [];
  problems = {};

  constructor(link) {
    super();
    this.refresh = refresher(async () => {
      [this.agents, { problems: this.problems }] = await Promise.all([get("/api/agents"), get("/health")]);
      this.emit("change");
    });
    link.on("up agent.changed prompt.opened prompt.closed draft.saved delivery.confirmed", this.refresh);
  }
}
