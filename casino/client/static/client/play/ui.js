// What the pages share: links, forms, messages and questions.

import { currency } from "../sdk/amounts.js";
import { element } from "../sdk/elements.js";
import { askedLanguage } from "../sdk/strings.js";
import { wouldReloadLoseToken } from "./api.js";

export const link = (path, text, look) => element("a", { href: `#/${path}`, class: look }, text);
export const button = (text, onclick, look) => element("button", { type: "button", class: look, onclick }, text);
export const panel = (title, ...children) => element("section", { class: "panel" }, element("h2", {}, title), ...children);
export const notice = (text, ...actions) => element("div", { class: "notice" }, element("span", {}, text), ...actions);

export function rulesAddress({ rules_page: page }) {
  const query = new URLSearchParams({ back: location.pathname + location.search + location.hash });
  if (askedLanguage) query.set("lang", askedLanguage);
  if (currency.code !== "COIN") query.set("currency", currency.code);
  return `${page}?${query}`;
}

export function rulesLink(game, text, attributes = {}) {
  return element("a", { href: rulesAddress(game), target: wouldReloadLoseToken() && "_blank", ...attributes }, text);
}

// Draws the page afresh from the server, with a word on why.
export const reopen = (why) => dispatchEvent(new CustomEvent("changed", { detail: why }));

// `submit` gets the fields' values. What it returns is shown as a notice, and what it throws as an error.
export function form(label, fields, submit, look = "") {
  const [message, go] = [element("p", { role: "status" }), element("button", { class: look }, label)];
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      say(message, await submit(Object.fromEntries(new FormData(event.target))) ?? "");
    } catch (error) {
      // A player who has gone on to another page must still learn that their limit or break may not have been set.
      if (error.problem?.code === "unanswered" && !message.isConnected) {
        document.querySelector("main").prepend(element("p", { class: "notice", role: "alert" }, `${label}: ${error.message}`));
      }
      complain(message, error);
    }
    busy = false;
  }
  return element("form", { onsubmit }, ...fields, go, message);
}

export function say(place, ...content) {
  place.classList.remove("error");
  place.replaceChildren(...content.filter(Boolean));
}

export function complain(place, error) {
  if (error.name === "AbortError") return; // the player has left the page
  if (!error.problem) console.error(error); // with its stack, for whoever wrote the script
  if (error.problem?.code === "unauthenticated") dispatchEvent(new Event("refused"));
  say(place, element("span", {}, error.message), ...(error.links ?? []));
  place.classList.add("error");
}

// Resolves to whether the first answer was given.
export async function question(title, text, first, second) {
  const dialog = element("dialog", { "aria-labelledby": "question" }, element("h2", { id: "question" }, title), element("p", {}, text),
    element("form", { method: "dialog" }, element("button", { value: "first" }, first), element("button", { class: "quiet" }, second)));
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed));
  dialog.remove();
  return dialog.returnValue === "first";
}
