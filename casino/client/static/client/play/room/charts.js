// Shows the charts of a game's rules page, such as a strategy chart, in a dialog over its room.

import { element } from "../../sdk/elements.js";
import { gettext } from "../../sdk/strings.js";
import { button, rulesAddress } from "../ui.js";

// Opens the dialog, with `lead` above the charts. The dialog closes when `signal` aborts.
export async function showCharts(game, lead, signal) {
  const content = element("div", { tabindex: 0, role: "region", "aria-label": gettext("Charts") }, gettext("Loading…"));
  const close = () => dialog.close();
  const heading = element("div", {}, element("p", {}, ...lead), button(gettext("Close"), close, "quiet"));
  const dialog = element("dialog", { class: "charts", "aria-label": gettext("Charts") }, heading, content);
  dialog.addEventListener("click", (event) => event.target === dialog && close()); // a click on the backdrop
  dialog.addEventListener("close", () => dialog.remove());
  signal.addEventListener("abort", close, { once: true });
  document.body.append(dialog);
  dialog.showModal();
  try {
    content.replaceChildren(...(await fetchCharts(game)));
  } catch {
    content.replaceChildren(element("p", { role: "alert" }, gettext("The charts could not be loaded. Try again.")));
  }
}

// The server makes the charts from the published rules, so the room and the rules page cannot disagree.
async function fetchCharts(game) {
  const response = await fetch(rulesAddress(game));
  if (!response.ok) throw new Error(`The rules page answered ${response.status}.`);
  return new DOMParser().parseFromString(await response.text(), "text/html").querySelectorAll(".chart");
}
