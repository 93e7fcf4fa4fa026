// A room's offer of free rounds. They have a button of their own, so that no press meant for one can stake anything.

import { coins } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { gettext, ngettext } from "../../sdk/strings.js";
import { button } from "../ui.js";

export class FreeRoundsOffer {
  #text = element("span", {});

  // `play` is called with the grant when the player asks for one of its rounds.
  constructor(state, slug, play) {
    Object.assign(this, { state, slug });
    this.button = button(gettext("Play a free round"), () => play(this.grant));
    this.element = element("p", { class: "offer" }, this.#text, this.button);
  }

  get grant() {
    return this.state.player?.free_rounds.find((each) => each.game === this.slug && each.left);
  }

  draw(isBlocked) {
    const { left, stake } = this.grant ?? {};
    this.element.hidden = !left || Boolean(isBlocked);
    if (!left) return;
    const values = { stake: coins(stake) };
    this.#text.textContent = ngettext(
      "{count} free round left, at {stake}.",
      "{count} free rounds left, at {stake}.",
      left,
      values,
    );
  }
}
