// A plain drawing of any book: the boards that its `reveal` events hold, and the win.

import { coins, element, gettext, number } from "/static/client/sdk.js";

const isBoard = (board) => Array.isArray(board) && board.length > 0 && board.every(Array.isArray);

// A studio can put anything in its events, so whatever is not a list of reels is passed over.
export const boardsOf = ({ events }) =>
  events.filter((event) => event?.type === "reveal" && isBoard(event.board)).map(({ board }) => board);

// The same name always gets the same colour, so that a symbol is easy to follow across a board.
const hueOf = (name) => [...name].reduce((hue, letter) => (hue * 131 + letter.codePointAt(0) * 47) % 360, 0);

function drawSymbol(symbol) {
  const name = String(symbol?.name ?? (typeof symbol === "object" ? "?" : symbol));
  const cell = element("li", { class: (symbol?.wild || symbol?.scatter) && "special" }, name);
  cell.style.backgroundColor = `hsl(${hueOf(name)} 55% 24%)`;
  return cell;
}

export const drawBoard = (reels) =>
  element("div", { class: "book-board" }, ...reels.map((reel) => element("ol", {}, ...reel.map(drawSymbol))));

export function summaryOf({ mode, book, payout }) {
  const values = { mode, book: String(book), coins: coins(payout) };
  return payout
    ? gettext("Book {book} of the mode {mode} pays {coins}.", values)
    : gettext("Book {book} of the mode {mode} pays nothing.", values);
}

export const captionOf = (place, count) =>
  gettext("Board {place} of {count}", { place: number(place + 1), count: number(count) });

export function draw(_rules, outcome) {
  const boards = boardsOf(outcome);
  const figures = boards.map((board, place) =>
    element(
      "figure",
      {},
      drawBoard(board),
      boards.length > 1 && element("figcaption", {}, captionOf(place, boards.length)),
    ),
  );
  return element(
    "div",
    { class: "book full-width" },
    element("p", { class: "summary" }, summaryOf(outcome)),
    element("div", { class: "book-boards" }, ...figures),
  );
}
