// What the pages share: forms, buttons, tables, and waiting.

import { amount, element } from "../elements.js";

export const number = (value) => value.toLocaleString("en").replace("-", "−");
export const signed = (value, currency) => (value > 0 ? "+" : "") + amount(value, currency);
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const link = (path, text, look) => element("a", { href: `#/${path}`, class: look }, text);
export const panel = (title, ...children) => element("section", { class: "panel" }, element("h2", {}, title), ...children);
export const field = (label, attributes) => element("label", {}, label, element("input", attributes));

export const select = (label, name, options, chosen) => element("label", {}, label, element("select", { name },
  ...options.map(([value, text]) => element("option", { value, selected: value === chosen }, text))));

export const table = (headings, rows) => element("div", { class: "scrolls", tabindex: 0 }, element("table", {},
  element("thead", {}, element("tr", {}, ...headings.map((heading) => element("th", {}, heading)))),
  element("tbody", {}, ...rows.map(row))));

export const row = (cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));

// `submit` gets the fields' values. What it returns is shown as a notice, and what it throws as an error.
export function form(button, fields, submit, look = "") {
  const [message, go] = [element("p", { role: "status" }), element("button", { class: look }, button)];
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      say(message, await submit(Object.fromEntries(new FormData(event.target))) ?? "");
    } catch (error) {
      complain(message, error);
    }
    busy = false;
  }
  return element("form", { onsubmit }, ...fields, go, message);
}

export function say(place, ...content) {
  place.className = "";
  place.replaceChildren(...content);
}

export function complain(place, error) {
  if (error.name === "AbortError") return; // the player has left the page
  if (!error.problem) console.error(error); // with its stack, for whoever wrote the script
  if (error.problem?.code === "unauthenticated") dispatchEvent(new Event("refused"));
  const resets = error.problem?.resets_at;
  say(place, error.message, resets ? ` Try again after ${when(resets)}.` : "", ...(error.links ?? []));
  place.className = "error";
}

// Settles as `start` says, unless the page is left first.
export function untilLeft(signal, start) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const leave = () => reject(signal.reason);
    signal.addEventListener("abort", leave, { once: true });
    start((value) => {
      signal.removeEventListener("abort", leave);
      resolve(value);
    });
  });
}

export const sleep = (milliseconds, signal) => untilLeft(signal, (done) => setTimeout(done, milliseconds));
export const animated = (milliseconds) => (matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : milliseconds);
export const beat = (milliseconds, signal) => sleep(animated(milliseconds), signal);

// Makes a button of each item of a drawn list, and gives the index of the one that is pressed.
export function choose(list, name, signal) {
  return untilLeft(signal, (chosen) => {
    [...list.children].forEach((item, index) => item.replaceChildren(
      element("button", { type: "button", "aria-label": `${name} ${index + 1}`, onclick: () => chosen(index) }, "?")));
    list.querySelector("button").focus();
  }).finally(() => list.querySelectorAll("button").forEach((button) => button.replaceWith("?")));
}

// About ten stakes that a game takes, from its lowest to its highest.
export function stakesOf({ min, max, step }) {
  const [lowest, highest] = [Math.ceil(min / step) * step, Math.floor(max / step) * step];
  const round = [1, 2, 5, 10, 20, 50, 100, 200, 500].map((times) => times * lowest);
  return [...round.filter((stake) => stake < highest), highest].map((stake) => [stake, amount(stake)]);
}
