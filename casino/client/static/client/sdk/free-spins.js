// Asking for free spins, one at a time or all together.

import { coins } from "./amounts.js";
import { element } from "./elements.js";
import { gettext, ngettext } from "./strings.js";
import { pauseToRead, untilLeft } from "./timing.js";

// For one round. The function that this returns resolves when the next free spin is to be played.
export function freeSpinsPrompt(say) {
  let playsAll = false;
  return async ({ spins_left: left, won_so_far: won }, signal) => {
    playsAll ||= await untilLeft(signal, (answer) => {
      const one = element("button", { onclick: () => answer(false) }, gettext("Next free spin"));
      say(element("span", {}, ngettext("{count} free spin left, and {won} so far.", "{count} free spins left, and {won} so far.", left, { won: coins(won) })),
        one, element("button", { class: "quiet", onclick: () => answer(true) }, gettext("Play them all")));
      one.focus();
    });
    say(left > 1 ? ngettext("{count} more after this one.", "{count} more after this one.", left - 1) : gettext("The last free spin, unless it wins more."));
    if (playsAll) await pauseToRead(signal);
  };
}
