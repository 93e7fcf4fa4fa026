// A game's symbols: pictures from one of its sprites, or else what the rules document gives for each.

import { element, shape } from "./elements.js";
import { gettext } from "./strings.js";

export const CELL = 64;

// `sprites` lists the ids in each file of `folder`. One is used only if it has every symbol, so that a designer's own are never mixed with ours.
// The function that this returns gives a symbol's `name`, and its `href` or its `text`.
export function symbolsOf(symbols, sprites, folder, extras = []) {
  const sprite = Object.keys(sprites).find((name) => symbols.every(({ id }) => sprites[name].includes(id)));
  return (id) => {
    const { name = id, icon, tag } = [...symbols, ...extras].find((each) => each.id === id);
    return { name: gettext(name), tag, href: sprite && `${folder}${sprite}.svg#${id}`, text: icon ?? [...name].slice(0, 7).join("") };
  };
}

// It fills a square of CELL units. A `tag` is a word across its foot.
export function face({ href, text, tag }) {
  const picture = href ? shape("use", { href, x: 4, y: 4, width: CELL - 8, height: CELL - 8 })
    : shape("text", { class: /[\p{L}\p{N}]{3}/u.test(text) ? "word" : "sign", x: CELL / 2, y: CELL / 2 }, text);
  return shape("g", { class: "face" }, picture, tag && shape("text", { class: "tag", x: CELL / 2, y: CELL - 9 }, tag));
}

export const drawSymbol = (symbol) => shape("svg", { class: "symbol", viewBox: `0 0 ${CELL} ${CELL}`, "aria-hidden": "true" }, face({ ...symbol, tag: null }));

export const symbolLegend = (symbols) => element("ul", { class: "legend" }, ...symbols.map((symbol) => element("li", {}, drawSymbol(symbol), symbol.name)));
