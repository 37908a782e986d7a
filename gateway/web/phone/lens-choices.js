// The buttons under the lens, in step with the prompt that it shows. They unlock when the gateway says so, as
// a spoken answer does.

import { Choices, UNREAD_APPROVAL } from "./choices.js";
import { byId, fill, same } from "./dom.js";

/** @import { Fleet } from "./fleet.js" */
/** @import { Lens } from "./lens.js" */
/** @import { Outbox } from "./outbox.js" */

/**
 * @param {Lens} lens
 * @param {Fleet} fleet
 * @param {Outbox} outbox
 */
export function showLensChoices(lens, fleet, outbox) {
  const place = byId("lens-choices");
  // A button names its own card, even if the lens above it has been scrolled away.
  const ways = {
    claim: () => ({ saw_card: lens.screen.card }),
    approveUnread: () => outbox.say(UNREAD_APPROVAL, { began: Date.now(), sawCard: lens.screen.card }),
  };
  /** @type {Choices | null} */
  let choices = null;
  const update = () => {
    const { prompt_id, pages, read } = lens.screen;
    const agent = fleet.agents.find(({ prompt }) => prompt && prompt.id === prompt_id);
    if (!same(agent?.prompt, choices?.prompt)) {
      choices = agent?.prompt ? new Choices(agent.name, agent.prompt, ways) : null;
      if (choices?.shortcut) choices.hint.append(choices.shortcut);
      place.dataset.key = String(prompt_id);
      fill(place, choices?.element);
    }
    choices?.setRead(read, `Read ${pages > 1 ? "every page" : "all of it"} to approve.`);
  };
  lens.on("change", update);
  fleet.on("change", update);
}
