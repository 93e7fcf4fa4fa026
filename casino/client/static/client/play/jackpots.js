// The amounts of the session's progressive jackpots, which rise as the stream tells of them.

import { coins } from "../sdk/amounts.js";
import { element } from "../sdk/elements.js";
import { gettext } from "../sdk/strings.js";
import * as api from "./api.js";
import { currencyOf } from "./player.js";

const RISE_MILLISECONDS = 900; // a little less than the time between two events
const names = new Map();

// Returns a jackpot's name if a page has listed the jackpot, and otherwise its slug.
export const nameOfJackpot = (slug) => names.get(slug) ?? slug;

export class JackpotBoard {
  #amounts = new Map(); // for each slug: the jackpot's element, its currency, and the amount that is being shown

  // Returns the board of all the session's jackpots or, given a game's slug, of those on that game.
  static async load(game) {
    const { results } = await api.get("jackpots");
    for (const { slug, name } of results) names.set(slug, name);
    return new JackpotBoard(results.filter(({ games }) => !game || games.includes(game)));
  }

  constructor(jackpots) {
    this.jackpots = jackpots;
    this.element = element("ul", { class: "progressives", "aria-label": gettext("Progressive jackpots") });
    this.element.hidden = !jackpots.length;
    for (const { slug, name, amount, currency } of jackpots) {
      const unit = currencyOf(currency);
      const figure = element("b", {}, coins(amount, unit));
      this.#amounts.set(slug, { figure, unit, shown: amount, frame: 0 });
      this.element.append(element("li", {}, element("span", {}, name), " ", figure));
    }
  }

  namesOn(game) {
    return this.jackpots.filter(({ games }) => games.includes(game)).map(({ name }) => name);
  }

  // Counts up to a higher amount, and never past it. A lower amount means that it was won, and is shown at once.
  takeEvent(name, { slug, amount }) {
    const jackpot = name === "jackpot" && this.#amounts.get(slug);
    if (!jackpot) return;
    cancelAnimationFrame(jackpot.frame);
    const [from, startedAt] = [jackpot.shown, performance.now()];
    const isAtOnce = amount < from || matchMedia("(prefers-reduced-motion: reduce)").matches;
    const draw = () => {
      const share = isAtOnce ? 1 : Math.min((performance.now() - startedAt) / RISE_MILLISECONDS, 1);
      jackpot.shown = from + Math.floor(share * (amount - from));
      jackpot.figure.textContent = coins(jackpot.shown, jackpot.unit);
      if (share < 1) jackpot.frame = requestAnimationFrame(draw);
    };
    draw();
  }
}
