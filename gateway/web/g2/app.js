// The phone's side of the app: pairing, and a copy of the lens.

import { GATEWAY } from "./address.js";
import { Glasses } from "./glasses.js";
import { limited } from "./lens.js";

const TOKEN_KEY = `murmux token for ${GATEWAY}`;
const PAIR_MS = 15_000;
const STATES = {
  online: `Connected to ${GATEWAY}`,
  offline: `Connecting to ${GATEWAY}...`,
  replaced: "This app is open somewhere else.",
  unpaired: "Not paired.",
};
const NO_SDK =
  "The gateway does not have the Even Hub SDK yet. Run `murmux g2 fetch` there, then open this again.";

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} text */
const say = (text) => (element("state").textContent = text);

/** @type {G2.Page} */
const page = {
  state(name) {
    say(STATES[name]);
    element("pairing").hidden = name !== "unpaired";
  },
  mirror(screen) {
    element("mirror").textContent = `${screen.lines.join("\n")}\n\n${screen.status}`;
  },
};

/** @param {string} code */
async function redeem(code) {
  // With no content type this needs no preflight, which matters to a packed app on an origin of its own.
  const request = {
    method: "POST",
    body: JSON.stringify({ code, name: "G2" }),
    signal: AbortSignal.timeout(PAIR_MS),
  };
  /** @type {Partial<Api.IssuedToken & Api.ErrorBody>} */
  const reply = await fetch(`${GATEWAY}/api/pair`, request)
    .then((response) => response.json())
    .catch(() => ({ error: { message: `${GATEWAY} does not answer: is the gateway running?` } }));
  if (!reply.token) throw new Error(reply.error?.message ?? "the gateway sent no token");
  return reply.token;
}

async function main() {
  const sdk = await import("./sdk.js").catch(() => null);
  if (!sdk) return say(NO_SDK);
  say("Waiting for the glasses. This page works inside the Even app.");
  const bridge = await sdk.waitForEvenAppBridge();
  const glasses = new Glasses(bridge, GATEWAY, page);
  await glasses.open();

  /**
   * @param {string} code
   * @param {string | false} [earlierToken]
   */
  async function pair(code, earlierToken) {
    try {
      const token = await redeem(code);
      await limited(bridge.setLocalStorage(TOKEN_KEY, token));
      glasses.connect(token);
    } catch (error) {
      // The Even app can open the scanned address again, with its spent code.
      if (earlierToken) return glasses.connect(earlierToken);
      glasses.refuse("unauthorized");
      say(`Not paired: ${/** @type {Error} */ (error).message}`);
    }
  }

  element("pairing").addEventListener("submit", (event) => {
    event.preventDefault();
    pair(/** @type {HTMLInputElement} */ (element("code")).value.trim());
  });
  const token = await limited(bridge.getLocalStorage(TOKEN_KEY));
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  history.replaceState(null, "", location.pathname);
  if (code) await pair(code, token);
  else if (token) glasses.connect(token);
  else glasses.refuse("unauthorized");
}

main();
