// A prompt's options as buttons. None approves until its owner says that the whole command has been seen.

import { path, post } from "./api.js";
import { byId, exact, fill, h } from "./dom.js";
import { REACTION_MS } from "./sight.js";
import { toast } from "./toast.js";

const REFUSAL = /^(no|deny|reject|cancel)\b/i;
const QUESTIONS = ["choice", "multiple"];
const HIDDEN = "The pane hides part of this, so it cannot be approved from here.";

export class Choices {
  #read = false;
  #busy = false;
  #timer = null;

  /** `unread` says how to see the rest. */
  constructor(agent, prompt, unread) {
    this.agent = agent;
    this.prompt = prompt;
    this.unread = unread;
    this.hint = h("p.small");
    const multiple = prompt.kind === "multiple";
    this.boxes = multiple ? prompt.options.map(() => h("input", { type: "checkbox" })) : [];
    const ticked = () => prompt.options.filter((_, index) => this.boxes[index].checked);
    this.buttons = multiple
      ? [this.#button("Submit", ticked, false)]
      : prompt.options.map((label) => this.#button(label, () => label, REFUSAL.test(label)));
    if (!this.buttons.length) this.buttons = [this.#button("Dismiss", () => "no", true)];
    // Only the first approval stands out, since the later ones tend to mean "always".
    this.buttons[0].classList.toggle("primary", multiple || ["permission", "plan"].includes(prompt.kind));
    this.element = h(
      "div.choices",
      { role: "group", "aria-label": `Answer ${agent}` },
      this.boxes.map((box, index) => h("label.tick", {}, box, exact(prompt.options[index]))),
      this.buttons,
      this.hint,
    );
    this.pause();
  }

  setRead(read) {
    // Whoever got here by paging or scrolling may be about to tap again.
    if (read && !this.#read) this.pause();
    this.#read = read;
    this.#update();
  }

  /** For a moment after the buttons appear or move, they take no tap. */
  pause() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = null;
      this.#update();
    }, REACTION_MS);
    this.#update();
  }

  #button(label, choice, refuses) {
    return h(
      "button",
      { type: "button", "data-refuses": refuses, onclick: () => this.#answer(choice()) },
      exact(label),
    );
  }

  #update() {
    const whole = this.prompt.whole || QUESTIONS.includes(this.prompt.kind);
    const approvable = this.#read && whole;
    for (const button of this.buttons) {
      button.disabled = this.#busy || this.#timer !== null || !(approvable || "refuses" in button.dataset);
    }
    this.hint.textContent = whole ? (this.#read ? "" : this.unread()) : HIDDEN;
  }

  async #answer(choice, text) {
    if (!choice.length) return toast("tick at least one option");
    this.#busy = true;
    this.#update();
    try {
      await post(path`/api/agents/${this.agent}/answer`, { prompt_id: this.prompt.id, choice, text });
    } catch (error) {
      this.#busy = false;
      this.#update();
      if (!text && error.message.includes("needs your words")) {
        const words = window.prompt(this.prompt.question)?.trim();
        if (words) await this.#answer(choice, words);
      } else {
        toast(error.status ? error.message : "no reply came, so the answer may or may not have arrived");
      }
    }
  }
}

/** Keeps the buttons under the lens in step with the prompt that it shows. */
export function showLensChoices(lens, fleet) {
  let choices = null;
  const unread = () => (lens.screen.pages > 1 ? "Read every page to approve." : "");
  const update = () => {
    const agent = fleet.agents.find(({ prompt }) => prompt && prompt.id === lens.screen.prompt_id);
    if (agent?.prompt.id !== choices?.prompt.id) {
      choices = agent ? new Choices(agent.name, agent.prompt, unread) : null;
      fill(byId("lens-choices"), choices?.element);
    }
    choices?.setRead(lens.readToEnd);
  };
  lens.on("change", update);
  fleet.on("change", update);
}
