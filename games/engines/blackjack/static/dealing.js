// Moves the cards when one scene replaces another: from the shoe, to a split hand, or face up.

import { animated } from "/static/client/sdk.js";

export const CARD_MOVE_MS = 280;

const PLAYERS_CARDS = ".blackjack-hands .blackjack-cards";
const DEALERS_CARDS = ".blackjack-dealer .blackjack-cards";

// Replaces the table `shown` with `next`, and slides each of the new table's cards from where it was.
export function replaceTable(shown, next) {
  const boxes = cardsByRow(shown).map((cards) => cards.map((card) => card.getBoundingClientRect()));
  const hadHoleCard = Boolean(shown.querySelector(".blackjack-card.blackjack-back"));
  shown.replaceWith(next);
  if (!animated(CARD_MOVE_MS)) return;

  const rows = cardsByRow(next);
  const isSplit = boxes.length > 1 && rows.length > boxes.length;
  if (isSplit) {
    const pair = boxes.findLastIndex((row) => row.length === 2);
    boxes.splice(pair, 1, ...boxes[pair].map((box) => [box]));
  }
  const shoe = next.querySelector(".blackjack-shoe").getBoundingClientRect();
  for (const [row, cards] of rows.entries()) {
    for (const [place, card] of cards.entries()) slide(card, boxes[row]?.[place] ?? shoe);
  }
  const secondCard = rows[0][1];
  if (hadHoleCard && secondCard && !secondCard.matches(".blackjack-back")) {
    secondCard.animate({ rotate: ["y 90deg", "y 0deg"] }, { duration: CARD_MOVE_MS, easing: "ease-out" });
  }
}

// The dealer's cards come first, and then each hand's.
function cardsByRow(table) {
  const rows = table.querySelectorAll(`${DEALERS_CARDS}, ${PLAYERS_CARDS}`);
  return [...rows].map((row) => [...row.querySelectorAll(".blackjack-card")]);
}

function slide(card, from) {
  const to = card.getBoundingClientRect();
  const right = from.left + from.width / 2 - (to.left + to.width / 2);
  const down = from.top + from.height / 2 - (to.top + to.height / 2);
  if (Math.abs(right) + Math.abs(down) < 1) return;
  const frames = { translate: [`${right}px ${down}px`, "0 0"], scale: [from.width / to.width, 1] };
  card.animate(frames, { duration: CARD_MOVE_MS, easing: "ease-out" });
}
