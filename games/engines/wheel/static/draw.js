// A wheel's outcome: the wheel at its stop, any respins and top slot, and the bonus game.

import { coins, element, gettext, shape } from "/static/client/sdk.js";
import { drawWalk } from "./walk.js";

const RADIUS = 150;
const FLAPPERS = ["#22c55e", "#3b82f6", "#eab308", "#ec4899", "#14b8a6", "#f97316", "#a855f7", "#64748b"];
const SPOT_COLOURS = ["#0369a1", "#a16207", "#be185d", "#6d28d9", "#1d4ed8", "#15803d", "#a21caf", "#b91c1c"];
const PICTURED = ["coin-flip", "cash-hunt", "pachinko", "crazy-time", "2-rolls", "4-rolls", "chance"];
const SPRITE = new URL("art/spots.svg", import.meta.url);

const picture = (id, attributes) => shape("use", { href: `${SPRITE}#${id}`, ...attributes });

export const spotPicture = (id) => PICTURED.includes(id) && shape("svg", { viewBox: "0 0 64 64", "aria-hidden": "true" }, picture(id));

// A table's spin has no bet.
export function draw(rules, outcome, bet) {
  const spot = rules.spots.find((each) => each.id === outcome.spot);
  const paid = outcome.payout === undefined || (outcome.bonus && !outcome.bonus.prizes) ? []
    : [element("p", { class: "summary" }, outcome.payout ? gettext("Pays {coins}", { coins: coins(outcome.payout) }) : gettext("No win"))];
  return element("div", { class: "wheel" },
    element("figure", {}, stoppedOn(rules, outcome.spot),
      drawWheel(rules, outcome.stops.at(-1)), element("ul", { class: "notes" }, ...notes(rules, outcome))),
    outcome.bonus && drawBonus(spot, outcome.bonus), bet?.bets && element("p", {}, chipsInWords(rules, bet.bets)), ...paid);
}

function chipsInWords(rules, bets) {
  const chips = Object.entries(bets).map(([id, stake]) => gettext("{coins} on “{spot}”", { coins: coins(stake), spot: spotName(rules, id) }));
  return gettext("Chips: {chips}.", { chips: chips.join(", ") });
}

export const drawLayout = (rules) => element("div", { class: "wheel" }, element("figure", {}, drawWheel(rules, null)));

export function drawPastSpin(rules, { spot }) {
  const chip = element("li", { "aria-label": spotName(rules, spot) }, spotPicture(spot) || spotName(rules, spot));
  chip.style.background = spotColour(rules, spot);
  return chip;
}

export const stoppedOn = (rules, id) => element("figcaption", {}, gettext("Stopped on {spot}", { spot: spotName(rules, id) }));

export const spotName = (rules, id) => (id === null ? gettext("cash") : gettext(rules.spots.find((spot) => spot.id === id)?.name ?? id));

export function spotColour(rules, id) {
  const index = rules.spots.findIndex((spot) => spot.id === id);
  return index < 0 ? "#1c1917" : SPOT_COLOURS[index % SPOT_COLOURS.length];
}

export function drawWheel(rules, stop) {
  const places = rules.segments.map((id) => ({
    id,
    face: rules.spots.find((spot) => spot.id === id)?.icon ?? (rules.respins.find((each) => each.id === id)?.cards ? "?" : id.slice(0, 3).replace(/^x/, "×")),
    colour: spotColour(rules, id),
  }));
  const label = stop === null ? gettext("The wheel") : gettext("The wheel, at {spot}", { spot: spotName(rules, rules.segments[stop]) });
  return disc(places, stop, [{ offset: 0, colour: "#fbbf24" }], label);
}

export function notes(rules, { stops, cards = [], spot, top_slot: top, boost }) {
  const drawn = [...cards];
  const respins = stops.flatMap((stop) => rules.respins.filter((each) => each.id === rules.segments[stop]));
  const lines = respins.map((respin) => (respin.cards ? cardInWords(drawn.shift()) : gettext("First a respin at ×{multiplier}", respin)));
  if (top) {
    const values = { multiplier: top.multiplier, spot: spotName(rules, top.spot) };
    lines.push(top.multiplier === 1 ? gettext("Top slot: a miss")
      : top.spot === spot ? gettext("Top slot: ×{multiplier} on {spot}, it counts", values) : gettext("Top slot: ×{multiplier} on {spot}, another spot", values));
  }
  if (boost > 1) lines.push(gettext("The win is multiplied by {boost}", { boost }));
  return lines.map((line) => element("li", {}, line));
}

const cardInWords = (card) =>
  (card.cash ? gettext("A card with cash of {cash}, on every stake", card) : gettext("First a card at ×{multiplier}, and a respin", card));

// Place 0 is at the top when `stop` is 0, and the places run clockwise. With a null `stop`, none is marked.
function disc(places, stop, pointers, label) {
  const step = 360 / places.length;
  const size = Math.min(2.2 * step, 22);
  const half = Math.min(step / 2, 89.9) * Math.PI / 180;
  const [x, y] = [RADIUS * Math.sin(half), -RADIUS * Math.cos(half)];
  const read = stop === null ? [] : pointers.map(({ offset }) => (stop + offset) % places.length);
  const wedges = places.map(({ id, face, colour }, index) =>
    shape("g", { class: read.includes(index) ? "place read" : "place", transform: `rotate(${index * step})` },
      shape("path", { d: `M0 0L${-x} ${y}A${RADIUS} ${RADIUS} 0 0 1 ${x} ${y}Z`, fill: colour }),
      PICTURED.includes(id) ? picture(id, { x: -size / 2, y: 10 - RADIUS, width: size, height: size })
        : shape("text", { transform: `translate(0 ${20 - RADIUS}) rotate(90)`, "font-size": 0.9 * size }, face)));
  const tips = pointers.map(({ offset, colour }) => shape("g", { transform: `rotate(${offset * step})` },
    shape("path", { class: offset ? "pointer" : "pointer top", d: `M-9 ${-RADIUS - 16}h18L0 ${8 - RADIUS}Z`, fill: colour })));
  // The hub repeats, large, what a lone pointer shows.
  const { id, face } = (read.length === 1 && places[read[0]]) || {};
  const centre = PICTURED.includes(id) ? picture(id, { class: "centre", x: -45, y: -45, width: 90, height: 90 }) : face && shape("text", { class: "centre" }, face);
  const edge = RADIUS + 18;
  return shape("svg", { viewBox: `${-edge} ${-edge} ${2 * edge} ${2 * edge}`, role: "img", "aria-label": label },
    shape("circle", { class: "rim", r: RADIUS + 12 }), shape("circle", { class: "bulbs", r: RADIUS + 6, pathLength: 36 }),
    shape("g", { class: "disc", transform: `rotate(${-stop * step})` }, ...wedges),
    shape("circle", { class: "hub", r: RADIUS * 0.48 }), centre, ...tips);
}

export function drawBonus(spot, bonus) {
  const name = gettext(spot.name ?? spot.id);
  const result = !bonus.prizes ? (spot.bonus.type === "walk" ? gettext("rolling") : bonus.stops ? gettext("turning") : gettext("sealed"))
    : bonus.prize === null ? gettext("the prizes") : gettext("a prize of {prize}", bonus);
  const parts = spot.bonus.type === "tiles" ? [options(spot.bonus.count, bonus)]
    : spot.bonus.type === "walk" ? drawWalk(spot.bonus, bonus.dice ?? [], Boolean(bonus.prizes)) : board(spot.bonus, bonus);
  return element("figure", { class: `bonus ${spot.bonus.type}`, "data-theme": spot.bonus.theme },
    element("figcaption", {}, `${name}: ${result}`), ...parts);
}

function options(count, { prizes, choice }, colours = []) {
  return element("ol", { class: count > 8 ? "options many" : "options" }, ...Array.from({ length: count }, (_, index) => {
    const option = element("li", { class: index === choice ? "chosen" : "" }, prizes?.[index] ?? "?");
    if (colours[index]) option.style.borderColor = colours[index];
    return option;
  }));
}

function board({ cells, pointers }, bonus) {
  const places = cells.map((cell) => ({
    face: String(cell).replace("x", "×"),
    colour: typeof cell === "string" ? "#1c1917" : `hsl(${260 - Math.min(Math.log2(cell) * 32, 260)} 65% 36%)`,
  }));
  const tips = pointers.map((offset, index) => ({ offset, colour: FLAPPERS[index] }));
  const turns = (bonus.stops ?? []).map((stop, turn, all) => gettext("Turn {turn}: ", { turn: turn + 1 }) + pointers.map((offset) => {
    const cellAt = (each) => (each + offset) % cells.length;
    return all.slice(0, turn).every((each) => typeof cells[cellAt(each)] === "string") ? places[cellAt(stop)].face : gettext("done");
  }).join(", "));
  return [
    disc(places, bonus.stops?.at(-1) ?? null, tips, gettext("The bonus board")),
    options(pointers.length, bonus, FLAPPERS),
    element("ul", { class: "notes" }, ...(turns.length > 1 ? turns : []).map((turn) => element("li", {}, turn))),
  ];
}
