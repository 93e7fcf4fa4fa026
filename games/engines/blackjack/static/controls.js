// The game's room: the stake, the buttons for each move, and dealing a round out on the table.

import {
  actionButtons,
  beat,
  element,
  gettext,
  pauseToRead,
  select,
  setTo,
  sound,
  stakesOf,
} from "/static/client/sdk.js";
import { CARD_MOVE_MS, replaceTable } from "./dealing.js";
import { drawTable } from "./draw.js";
import { isAce, isOver, isSoft, pointsOf, totalOf } from "./hands.js";
import { EMPTY_TABLE, sceneOf, scenesBetween } from "./scenes.js";
import { nameOfHand, tableInWords } from "./words.js";

export const VERB = gettext("Deal");
export const VERB_KEY = gettext("B");

// The dealer's own cards come more slowly than the player's, so that each new total can be read.
const DEALER_DRAW_MS = 550;

export function open({ rules }, { say, signal, showCharts }) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const buttons = actionButtons(actionsOf(rules), signal);
  const announcement = element("p", { class: "blackjack-announcement", "aria-live": "polite" });
  const openCharts = () => showCharts(question ?? gettext("The best play"));
  const strategy = element("button", { type: "button", class: "blackjack-strategy", onclick: openCharts });
  strategy.append(gettext("Strategy"));

  let question = null; // what the player is being asked, in words
  let scene = EMPTY_TABLE;
  let table = drawTable(rules, scene);
  const stage = element("div", { class: "stage" }, element("div", { class: "blackjack-game" }, table, strategy));
  stage.append(announcement);
  say(gettext("Choose a stake, and deal."));

  function setScene(next, { atOnce = false } = {}) {
    const shown = table;
    [scene, table] = [next, drawTable(rules, next)];
    if (atOnce) shown.replaceWith(table);
    else replaceTable(shown, table);
  }

  async function dealOut(outcome) {
    for (const next of scenesBetween(scene, outcome)) {
      setScene(next);
      sound("tick");
      await beat(isOver(next) ? DEALER_DRAW_MS : CARD_MOVE_MS, signal);
    }
  }

  async function show(outcome, { atOnce = false } = {}) {
    const isFirstDeal = scene === EMPTY_TABLE;
    const alreadySaid = isFirstDeal ? [] : tableInWords(scene);
    question = null;
    say();
    // A blackjack ends a round with no move. Without this pause, and with reduced motion, a double tap would deal again.
    if (!atOnce) await Promise.all([dealOut(outcome), isFirstDeal && isOver(outcome) && pauseToRead(signal)]);
    setScene(sceneOf(outcome), { atOnce: true });
    const news = tableInWords(scene).filter((sentence) => !alreadySaid.includes(sentence));
    announcement.textContent = news.join(" ");
    if (isOver(outcome)) buttons.reset();
  }

  function ask(next, moveSignal) {
    const offered = next.actions.map(({ type }) => type);
    question = offered.includes("insure") ? gettext("Insurance? It pays 2 to 1.") : situationIn(scene, offered);
    say(question);
    return buttons.ask(next, moveSignal);
  }

  return {
    stage,
    actions: buttons.element,
    controls: [stake],
    bet: () => ({ stake: Number(stake.control.value) }),
    reset(bet) {
      setTo(stake, bet.stake);
      setScene(EMPTY_TABLE, { atOnce: true });
      announcement.textContent = "";
    },
    show,
    ask,
  };
}

// The buttons for playing a hand, and those that take their place while insurance is on offer.
function actionsOf(rules) {
  const playing = [
    { type: "hit", label: gettext("Hit"), key: gettext("H") },
    { type: "stand", label: gettext("Stand"), key: gettext("S") },
    { type: "double", label: gettext("Double"), key: gettext("D") },
    rules.max_hands > 1 && { type: "split", label: gettext("Split"), key: gettext("P") },
    rules.surrender && { type: "surrender", label: gettext("Surrender"), key: gettext("R") },
  ];
  const insuring = [
    { type: "decline", label: gettext("No insurance"), key: gettext("N") },
    { type: "insure", label: gettext("Insure"), key: gettext("I") },
  ];
  return [playing.filter(Boolean), insuring];
}

// Names the hand in play and the dealer's card as the strategy chart does, as in "Your hand: soft 18 against 9."
function situationIn({ hands, handInPlay, dealer: [upCard] }, offered) {
  const { cards } = hands[handInPlay];
  const values = {
    hand: nameOfHand(handInPlay, hands.length),
    total: totalOf(cards),
    card: isAce(upCard) ? gettext("an ace") : pointsOf(upCard),
  };
  if (offered.includes("split")) {
    const pair = isAce(cards[0]) ? gettext("aces") : gettext("{points}s", { points: pointsOf(cards[0]) });
    return gettext("{hand}: a pair of {pair} against {card}.", { ...values, pair });
  }
  return isSoft(cards)
    ? gettext("{hand}: soft {total} against {card}.", values)
    : gettext("{hand}: hard {total} against {card}.", values);
}
