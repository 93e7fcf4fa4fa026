// A row of buttons for the actions of a round, such as "hit" and "double". Each button keeps its place whether or not
// its action is on offer, and shows what the action costs.

import { amount } from "./amounts.js";
import { element } from "./elements.js";
import { addShortcut } from "./shortcuts.js";
import { gettext } from "./strings.js";
import { sleep, untilLeft } from "./timing.js";

// The second tap of a double tap must not answer a question that the player has not seen. So the buttons stay off for
// a while after each press, and for a shorter while after each new question.
const PAUSE_AFTER_PRESS_MS = 500;
const PAUSE_AFTER_QUESTION_MS = 200;

// `groups` is a list of lists of `{ type, label, key }`. One group is shown at a time: the first that has an action on
// offer. The keys work until `roomSignal` aborts. Returns the row, and an `ask` that resolves to the action pressed.
export function actionButtons(groups, roomSignal) {
  const row = element("div", { class: "actions", role: "group", "aria-label": gettext("Your moves"), tabindex: -1 });
  const buttonGroups = groups.map((group) => group.map((action) => new ActionButton(action, roomSignal)));
  const buttons = buttonGroups.flat();
  const fault = element("p", { class: "note error", role: "alert" });
  let pressedAt = Number.NEGATIVE_INFINITY;

  // A browser repeats the click of a button for as long as Enter is held down on it.
  row.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
  row.append(...buttons.map((button) => button.element));
  showGroup(buttonGroups[0]);

  function showGroup(group) {
    for (const button of buttons) button.element.hidden = !group.includes(button);
  }

  // The row takes the focus, and not one of its buttons, so that a second press of Enter on the bet makes no move.
  function takeFocus() {
    const focused = document.activeElement;
    const isLost = focused.matches("body, main, .dock :is([hidden], :disabled, [role=status])");
    if (isLost) row.focus({ preventScroll: true });
  }

  // A misspelt type would otherwise leave a button that never lights up, and a move that the player cannot make.
  function reportMissingButton(offers) {
    const hasNoFields = (offer) => Object.keys(offer).every((name) => name === "type" || name === "cost");
    const types = buttons.map(({ type }) => type);
    const missing = offers.find((offer) => hasNoFields(offer) && !types.includes(offer.type));
    if (!missing) return;
    fault.textContent = gettext("This game has a fault: it has no button for the move “{type}”.", missing);
    row.before(fault);
    console.error(`The round offers "${missing.type}", but actionButtons() was given only: ${types.join(", ")}.`);
  }

  async function ask(next, signal) {
    reportMissingButton(next.actions);
    const offerFor = (button) => next.actions.find(({ type }) => type === button.type);
    showGroup(buttonGroups.find((group) => group.some(offerFor)) ?? buttonGroups[0]);
    for (const button of buttons) button.showCost(offerFor(button)?.cost);
    takeFocus();
    try {
      await sleep(Math.max(PAUSE_AFTER_QUESTION_MS, pressedAt + PAUSE_AFTER_PRESS_MS - performance.now()), signal);
      const type = await untilLeft(signal, (answer) => {
        for (const button of buttons.filter(offerFor)) button.enable(() => answer(button.type));
      });
      pressedAt = performance.now();
      return { type };
    } finally {
      fault.remove();
      for (const button of buttons) button.disable();
    }
  }

  // Puts the row back as it is between rounds.
  function reset() {
    showGroup(buttonGroups[0]);
    for (const button of buttons) button.showCost(0);
  }

  return { element: row, ask, reset };
}

class ActionButton {
  #cost = element("small", {});

  constructor({ type, label, key }, signal) {
    this.type = type;
    this.element = element("button", { type: "button", "data-action": type }, element("span", {}, label), this.#cost);
    if (key) addShortcut(this.element, key, signal);
    this.disable();
  }

  showCost(cost) {
    this.#cost.textContent = cost ? `+${amount(cost)}` : "";
  }

  enable(onPress) {
    this.element.onclick = onPress;
    this.element.tabIndex = 0;
    this.element.setAttribute("aria-disabled", "false");
  }

  // A button with the `disabled` attribute would lose the focus.
  disable() {
    this.element.onclick = null;
    this.element.tabIndex = -1;
    this.element.setAttribute("aria-disabled", "true");
  }
}
