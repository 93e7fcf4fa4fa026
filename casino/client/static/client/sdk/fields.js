// What a player sets and presses in a room, and tables.

import { amount, number } from "./amounts.js";
import { element } from "./elements.js";
import { untilLeft } from "./timing.js";

export const field = (label, attributes) => element("label", {}, label, element("input", attributes));

export const select = (label, name, options, chosen) => element("label", {}, label, element("select", { name },
  ...options.map(([value, text]) => element("option", { value, selected: value === chosen }, text))));

// A reopened round may come from another client, with a number that the list lacks.
export function setTo({ control }, value) {
  if (![...control.options].some((option) => option.value === String(value))) {
    control.add(new Option(control.name === "stake" ? amount(value) : number(value), value), [...control.options].find((option) => Number(option.value) > value));
  }
  if (control.value === String(value)) return;
  control.value = value;
  control.dispatchEvent(new Event("change"));
}

export const table = (headings, rows) => element("table", {},
  element("thead", {}, element("tr", {}, ...headings.map((heading) => element("th", {}, heading)))),
  element("tbody", {}, ...rows.map(row)));

export const row = (cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));

// Makes a button of each item of a drawn list, and gives the index of the one that is pressed.
export function choose(list, name, signal) {
  const buttons = [...list.children].map((item, index) => element("button", { type: "button", "aria-label": `${name} ${index + 1}` }, ...item.childNodes));
  buttons.forEach((button, index) => list.children[index].append(button));
  return untilLeft(signal, (chosen) => {
    buttons.forEach((button, index) => button.addEventListener("click", () => chosen(index)));
    if (buttons.length > 8) moveWithArrows(buttons);
    buttons[0].focus({ preventScroll: true });
    list.scrollIntoView({ block: "nearest" });
  }).finally(() => buttons.forEach((button) => button.replaceWith(...button.childNodes)));
}

// A board of buttons becomes one stop for Tab.
export function moveWithArrows(buttons) {
  const columns = () => buttons.filter((button) => button.getBoundingClientRect().top < buttons[0].getBoundingClientRect().bottom - 1).length;
  const stopAt = (chosen) => buttons.forEach((button) => { button.tabIndex = button === chosen ? 0 : -1; });
  buttons.forEach((button, index) => {
    button.addEventListener("focus", () => stopAt(button));
    button.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns(), ArrowDown: columns() }[event.key];
      if (!step) return;
      event.preventDefault();
      buttons[index + step]?.focus();
    });
  });
  stopAt(buttons[0]);
}

// The stakes to offer, from a game's lowest to its highest. They go up by 1, 2, 5, 10 and so on, so no step is more than 2.5 times.
export function stakesOf({ min, max, step }) {
  const [lowest, highest] = [Math.ceil(min / step) * step, Math.floor(max / step) * step];
  const stakes = [];
  for (let decade = lowest; decade < highest; decade *= 10) stakes.push(decade, 2 * decade, 5 * decade);
  return [...stakes.filter((stake) => stake < highest), highest].map((stake) => [stake, amount(stake)]);
}
