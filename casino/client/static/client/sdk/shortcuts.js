// Letter keys that press a room's buttons.

import { element } from "./elements.js";

// Shows `key` on a button, and makes that key press the button until `signal` aborts.
export function addShortcut(button, key, signal) {
  button.setAttribute("aria-keyshortcuts", key);
  button.append(element("kbd", { "aria-hidden": "true" }, key));
  const pressButton = (event) => {
    if (event.key?.toLowerCase() !== key.toLowerCase() || !isMeantForTheGame(event)) return;
    if (!button.offsetParent) return; // the button is hidden
    event.preventDefault();
    button.click();
  };
  document.addEventListener("keydown", pressButton, { signal });
}

// A key that is held down presses nothing, and neither does one that is typed into a field, a dialog or the menu.
function isMeantForTheGame(event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return false;
  if (document.querySelector("dialog[open]")) return false;
  return event.target.matches("body, main, main :not(input, textarea)");
}
