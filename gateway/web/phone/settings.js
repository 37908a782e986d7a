// The settings sheet.

import { request } from "./api.js";
import { byId, sentence } from "./dom.js";
import { recall, save } from "./saved.js";
import { speak } from "./speaker.js";

export function showSettings(link, updateWakeLock) {
  const sheet = byId("settings");
  const applyTheme = () => (document.documentElement.dataset.theme = recall("theme", "system"));
  const bind = (key, property, otherwise, changed) => {
    const control = byId(`set-${key}`);
    control[property] = recall(key, otherwise);
    control.addEventListener("change", () => {
      save(key, control[property]);
      changed(control[property]);
    });
  };
  // iOS lets a page speak only after it has once done so inside a tap.
  bind("speak", "checked", false, (on) => speak(on ? "Replies will be spoken." : ""));
  bind("awake", "checked", true, updateWakeLock);
  bind("theme", "value", "system", applyTheme);
  applyTheme();

  byId("open-settings").addEventListener("click", () => {
    byId("device-name").textContent = link.device ? `Paired as ${link.device}` : "";
    sheet.showModal();
  });
  byId("close-settings").addEventListener("click", () => sheet.close());
  link.on("state", (state) => state === "unpaired" && sheet.close());
  const attempt = async (action) => {
    const failure = await action.then(
      () => null,
      (error) => error,
    );
    byId("settings-error").textContent = sentence(failure?.message ?? "");
  };
  byId("rename").addEventListener("submit", (event) => {
    event.preventDefault();
    const name = event.target.elements.name.value.trim();
    attempt(request("PUT", "/api/page/name", { name }));
  });
  byId("unpair").addEventListener("click", () => {
    if (confirm("Unpair this device? It will need a new code.")) attempt(request("DELETE", "/api/pair"));
  });
}
