// The game's room: what the player sets, and how a round is shown.

import { animated, beat, element, gettext, number, select, setTo, sound, stakesOf } from "/static/client/sdk.js";
import { ball, board, trail } from "./draw.js";
import { riskName, rowsOf, tableFor } from "./tables.js";

export const VERB = gettext("Drop");
export const HAS_AUTOPLAY = true;

const MS_PER_ROW = 150;  // the same for every bounce, so that the pace says nothing of the result
const HOP = "cubic-bezier(.33, -.3, .67, 0)";  // up a little from the peg, then down

export function open({ rules }, room) {
  const rowCounts = [...new Set(rules.tables.map(rowsOf))].sort((a, b) => a - b);
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const rows = select(gettext("Rows"), "rows", rowCounts.map((count) => [count, number(count)]));
  const risk = select(gettext("Risk"), "risk", []);
  const selection = () => ({ rows: Number(rows.control.value), risk: risk.control.value });

  const picture = element("div", { class: "plinko-game" });
  let hasDropped = false;
  const redraw = (outcome) => picture.replaceChildren(board(tableFor(rules, selection()), outcome));

  // Rules need not have every risk for every number of rows.
  function setUp(wanted) {
    const risks = rules.tables.filter((table) => rowsOf(table) === wanted.rows).map((table) => table.risk);
    rows.control.value = wanted.rows;
    risk.control.replaceChildren(...risks.map((each) => new Option(riskName(each), each, false, each === wanted.risk)));
    redraw();
  }

  async function drop(path) {
    const falling = picture.querySelector("svg").appendChild(ball());
    const duration = path.length * MS_PER_ROW;
    const timing = { duration: animated(duration), fill: "forwards" };
    falling.animate(trail(path).map(([x]) => ({ translate: `${x}px` })), timing);
    falling.animate(trail(path).map(([, y]) => ({ transform: `translateY(${y}px)`, easing: HOP })), timing);
    await beat(duration, room.signal);
    sound("stop");
  }

  rows.control.addEventListener("change", () => setUp(selection()));
  risk.control.addEventListener("change", () => redraw());
  setUp(selection());

  return {
    stage: element("div", { class: "stage" }, picture),
    controls: [stake, rows, risk],
    bet: () => ({ stake: Number(stake.control.value), selection: selection() }),
    reset(bet) {
      hasDropped = false;
      setTo(stake, bet.stake);
      setUp(bet.selection);
    },
    async show(outcome, { atOnce } = {}) {
      if (!atOnce && !hasDropped) await drop(outcome.path);
      hasDropped = true;
      redraw(outcome);
    },
  };
}
