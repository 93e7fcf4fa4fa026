// The lobby's list of games, with the brand's categories and a search box that narrow it.

import { element } from "../sdk/elements.js";
import { gettext } from "../sdk/strings.js";
import { button } from "./ui.js";

// A search ignores letter case, accents, spaces and punctuation, so "dragons gold" finds "Dragon’s Gold".
const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

// `card` draws one game. A category lists its games in an order of its own.
export function shelves(games, { card, categories, hasSearch }) {
  const cards = new Map(games.map((game) => [game.slug, { name: folded(game.name), drawn: card(game) }]));
  const everything = { name: gettext("All games"), games: [...cards.keys()] };
  const list = element("ul", { class: "games" });
  const message = element("p", { role: "status" });
  const search = element("input", {
    type: "search",
    "aria-label": gettext("Search the games"),
    placeholder: gettext("Search the games"),
    oninput: () => show(everything),
  });
  const tabs = new Map(
    (categories.length ? [everything, ...categories] : []).map((category) => {
      const choose = () => {
        search.value = "";
        show(category);
      };
      return [category, button(category.name, choose, "quiet")];
    }),
  );

  function show(chosen) {
    const wanted = folded(search.value);
    const found = chosen.games.map((slug) => cards.get(slug)).filter((game) => game?.name.includes(wanted));
    list.replaceChildren(...found.map((game) => game.drawn));
    message.textContent = found.length ? "" : gettext("No game here has that name.");
    for (const [category, tab] of tabs) tab.setAttribute("aria-pressed", category === chosen);
  }

  show(everything);
  if (!(hasSearch && games.length > 1)) return list;
  return element("div", {}, element("div", { class: "finder" }, ...tabs.values(), search), list, message);
}
