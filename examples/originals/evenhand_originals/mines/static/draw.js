// An outcome as a picture, for the room, the fairness page and the admin.

import { coins, element, gettext, ngettext, number, range, shape } from "/static/client/sdk.js";

export const times = (pay100) => `×${number(pay100 / 100)}`;

const picture = (id) => shape("svg", { viewBox: "0 0 64 64" }, shape("use", { href: new URL(`art/tiles.svg#${id}`, import.meta.url) }));

export function board(rules, tiles) {
  const grid = element("div", { class: "mines-board", role: "group", "aria-label": gettext("Board") }, ...tiles);
  grid.style.setProperty("--columns", Math.ceil(Math.sqrt(rules.tiles)));
  return grid;
}

// Changes a tile in place, so that a button keeps its focus. People count tiles from 1.
export function paint(node, tile, { opened, mines }) {
  const [isOpen, isMine] = [opened.includes(tile), mines?.includes(tile)];
  const values = { tile: tile + 1 };
  const [look, face, label] =
    isOpen && isMine ? ["hit", "mine", gettext("Tile {tile}: mine, opened", values)]
    : isMine ? ["mine", "mine", gettext("Tile {tile}: mine", values)]
    : isOpen ? ["safe", "gem", gettext("Tile {tile}: safe", values)]
    : ["closed", null, gettext("Tile {tile}", values)];
  if (!node.classList.contains(`mines-${look}`)) node.replaceChildren(face ? picture(face) : tile + 1);
  node.className = `mines-tile mines-${look}`;
  node.setAttribute("aria-label", label);
  return node;
}

export function draw(rules, outcome, bet) {
  const tiles = range(0, rules.tiles).map((tile) => paint(element("span", { role: "img" }), tile, outcome));
  const facts = [
    ngettext("{count} mine", "{count} mines", bet.selection.mines),
    outcome.pay100 > 0 && times(outcome.pay100),
    gettext("Worth {coins}", { coins: coins(outcome.payout) }),
  ];
  return element("div", { class: "mines-game" },
    board(rules, tiles),
    element("p", {}, facts.filter(Boolean).join(" · ")));
}
