// Gets this device its token: from the code in the address, or from one typed in.

import { post, request } from "./api.js";
import { byId, sentence } from "./dom.js";
import { recall, save } from "./saved.js";

/** @import { Link } from "./link.js" */

const DEVICES = ["iPhone", "iPad", "Android", "Macintosh", "Windows", "Linux"];

/** @param {string} code */
async function redeem(code) {
  const name = DEVICES.find((device) => navigator.userAgent.includes(device)) ?? "browser";
  /** @type {Api.IssuedToken} */
  const { token } = await post("/api/pair", { code, name });
  save("token", token);
}

async function isPaired() {
  if (!recall("token")) return false;
  const failure = await request("GET", "/api/page").then(
    () => null,
    (error) => error,
  );
  return failure?.status !== 401 && failure?.status !== 403;
}

/**
 * Shows the pairing form whenever the gateway does not know this device, and connects whenever it does.
 * @param {Link} link
 */
export async function keepPaired(link) {
  const form = byId("pairing");
  /** @param {boolean} unpaired */
  const show = (unpaired, complaint = "") => {
    form.hidden = !unpaired;
    byId("app").hidden = unpaired;
    byId("pairing-error").textContent = sentence(complaint);
    if (unpaired) form.elements.code.focus();
    else link.connect();
  };
  /** @param {string} code */
  const attempt = (code) =>
    redeem(code).then(
      () => show(false),
      (error) => show(true, error.message),
    );
  const useAddress = async () => {
    const code = new URLSearchParams(location.hash.slice(1)).get("code");
    if (!code) return false;
    history.replaceState(null, "", location.pathname);
    // An installed app opens the same address each time, with a code that it has already spent.
    if (await isPaired()) show(false);
    else await attempt(code);
    return true;
  };

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const code = form.elements.code.value.trim();
    form.reset();
    if (code) await attempt(code);
  });
  link.on("state", (state) => {
    if (state !== "unpaired") return;
    save("token", null);
    show(true, "this device is no longer paired");
  });
  addEventListener("hashchange", useAddress);
  if (!(await useAddress())) show(!recall("token"));
}
