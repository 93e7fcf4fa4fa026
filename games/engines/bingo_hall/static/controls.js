// The hall's room: the prizes, the latest ball, and the player's cards with the nearest to winning first.

import { coins, element, gettext, ngettext, range, select, setTo, sound } from "/static/client/sdk.js";
import { drawBall, drawBoard, drawCard, letterOf, nameOf } from "./cards.js";
import { callsOf, completedOn, PATTERNS, prizesOf } from "./patterns.js";

const FEW_TO_GO = 3; // A card says how many numbers it lacks only once they are this few.

export function open({ rules }) {
  const { min, max, step: price } = rules.stake;
  const counts = range(Math.ceil(min / price), Math.floor(max / price) - Math.ceil(min / price) + 1);
  const priceOf = (count) =>
    ngettext("{count} card, for {coins}", "{count} cards, for {coins}", count, { coins: coins(count * price) });
  const stake = select(
    gettext("Cards"),
    "stake",
    counts.map((count) => [count * price, priceOf(count)]),
  );

  const prizes = element("ul", { class: "hall-prizes", "aria-label": gettext("Prizes") });
  const [ball, news] = [element("div", { "aria-hidden": "true" }), element("p", { "aria-live": "polite" })];
  const [board, cards] = [element("div", {}), element("ul", { class: "hall-cards" })];
  const caller = element("div", { class: "hall-caller" }, ball, news, board);
  let [drawnFor, ballsBefore] = ["", 0];

  // This is called for every frame, and nothing changes between two balls.
  function showTick({ outcome, round, pot }) {
    const balls = outcome?.balls ?? [];
    const state = JSON.stringify([outcome && balls.length, round?.id, round?.seq, pot]);
    if (state === drawnFor) return;
    drawnFor = state;
    const won = pot?.outcome?.prizes ?? [];
    const standings = standingsOf(rules, round?.outcome?.cards ?? [], balls, won, pot?.outcome?.refunded);
    prizes.replaceChildren(...prizesOf(rules, pot?.stakes ?? 0).map((prize) => drawPrize(prize, won, standings)));
    cards.replaceChildren(...standings.map((each) => drawCard(each.card, each.place, { balls, ...each })));
    news.textContent = newsOf(rules, outcome, pot, standings);
    if (balls.length === ballsBefore + 1) sound("ball");
    if (balls.length !== ballsBefore) ball.replaceChildren(...balls.slice(-1).map(drawBall));
    board.replaceChildren(drawBoard(balls));
    ballsBefore = balls.length;
  }

  return {
    stage: element("div", { class: "stage" }, element("div", { class: "hall" }, prizes, caller, cards)),
    controls: [stake],
    bet: () => ({ stake: Number(stake.control.value) }),
    showBet: (bet) => setTo(stake, bet.stake),
    showTick,
    describeEnd: ({ balls }) =>
      balls.length ? gettext("All the prizes are won") : gettext("No game, as there were too few players"),
  };
}

// Returns what to show of each card. Those that are nearest to a prize which is still open come first.
function standingsOf(rules, cards, balls, won, isRefunded) {
  const patterns = rules.prizes.map(({ pattern }) => pattern);
  const open = isRefunded ? [] : patterns.filter((pattern) => !won.some((prize) => prize.pattern === pattern));
  const standings = cards.map((card, place) => {
    const calls = callsOf(card, balls);
    const wins = won.filter(({ pattern, call }) => completedOn(calls, pattern) === call).map(({ pattern }) => pattern);
    const lacking = open.flatMap((pattern) =>
      PATTERNS[pattern].map((cells) => cells.filter((cell) => calls[cell] > balls.length).map((cell) => card[cell])),
    );
    const toGo = Math.min(...lacking.map((numbers) => numbers.length));
    const progress = balls.length && toGo <= FEW_TO_GO ? gettext("{count} to go", { count: toGo }) : "";
    const caption = [...wins.map(nameOf), progress].filter(Boolean).join(" · ");
    const wanted = toGo === 1 ? lacking.filter((numbers) => numbers.length === 1).flat() : [];
    return { card, place, wins, toGo, caption, wanted, look: toGo === 1 ? "close" : wins.length > 0 && "won" };
  });
  return standings.sort((one, other) => (open.length ? one.toGo - other.toGo : other.wins.length - one.wins.length));
}

function drawPrize({ pattern, amount }, won, standings) {
  const prize = won.find((each) => each.pattern === pattern);
  const isOwn = standings.some(({ wins }) => wins.includes(pattern));
  return element(
    "li",
    { "data-look": prize && (isOwn ? "won" : "gone") },
    element("span", {}, nameOf(pattern)),
    " ",
    element("b", {}, coins(amount)),
    " ",
    element("small", {}, prize && whoWon(prize, isOwn)),
  );
}

function whoWon({ call, cards }, isOwn) {
  if (!isOwn) return gettext("Won on call {call}", { call });
  return cards > 1 ? gettext("You share it, among {cards} cards", { cards }) : gettext("You won it");
}

function newsOf(rules, outcome, pot, standings) {
  if (pot?.outcome?.refunded) return gettext("Too few players joined your pot, so every stake in it comes back.");
  const last = outcome?.balls.at(-1);
  if (last) {
    const call = gettext("Call {call}: {letter} {ball}.", {
      call: outcome.balls.length,
      letter: letterOf(last),
      ball: last,
    });
    return standings[0]?.toGo === 1 ? `${call} ${gettext("You have 1 to go.")}` : call;
  }
  if (outcome) return "";
  const needed = rules.min_players - (pot?.players ?? 0);
  return needed > 0
    ? ngettext("The game needs {count} more player.", "The game needs {count} more players.", needed)
    : gettext("The prizes grow with every card that is sold.");
}
