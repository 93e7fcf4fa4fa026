// A wheel's outcome: the wheel at its stop, any respins and top slot, and the bonus game.

import { coins, element, gettext, shape } from "/static/client/sdk.js";
import { drawWalk } from "./walk.js";

const RADIUS = 150;
const FLAPPERS = ["#22c55e", "#3b82f6", "#eab308", "#ec4899", "#14b8a6", "#f97316", "#a855f7", "#64748b"];
const SPOT_COLOURS = ["#0369a1", "#a16207", "#be185d", "#6d28d9", "#1d4ed8", "#15803d", "#a21caf", "#b91c1c"];

export function draw(rules, outcome) {
  const spot = rules.spots.find((each) => each.id === outcome.spot);
  const paid = outcome.payout === undefined || (outcome.bonus && !outcome.bonus.prizes) ? []
    : [element("p", { class: "summary" }, outcome.payout ? gettext("Pays {coins}", { coins: coins(outcome.payout) }) : gettext("No win"))];
  return element("div", { class: "wheel" },
    element("figure", {}, stoppedOn(rules, outcome.spot),
      drawWheel(rules, outcome.stops.at(-1)), element("ul", { class: "notes" }, ...notes(rules, outcome))),
    ...(outcome.bonus ? [drawBonus(spot, outcome.bonus)] : []), ...paid);
}

export const drawLayout = (rules) => element("div", { class: "wheel" }, element("figure", {}, drawWheel(rules, null)));

export function drawPastSpin(rules, { spot }) {
  const chip = element("li", {}, spotName(rules, spot));
  chip.style.background = spotColour(rules, spot);
  return chip;
}

export const stoppedOn = (rules, id) => element("figcaption", {}, gettext("Stopped on {spot}", { spot: spotName(rules, id) }));

export const spotName = (rules, id) => rules.spots.find((spot) => spot.id === id)?.name ?? id ?? gettext("cash");

export function spotColour(rules, id) {
  const index = rules.spots.findIndex((spot) => spot.id === id);
  return index < 0 ? "#1c1917" : SPOT_COLOURS[index % SPOT_COLOURS.length];
}

export function drawWheel(rules, stop) {
  const places = rules.segments.map((id) => ({
    face: rules.spots.find((spot) => spot.id === id)?.icon ?? (rules.respins.find((each) => each.id === id)?.cards ? "?" : id.slice(0, 3)),
    colour: spotColour(rules, id),
  }));
  const label = stop === null ? gettext("The wheel") : gettext("The wheel, at {spot}", { spot: spotName(rules, rules.segments[stop]) });
  return disc(places, stop, [{ offset: 0, colour: "#f59e0b" }], label);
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
  const half = Math.min(step / 2, 89.9) * Math.PI / 180;
  const [x, y] = [RADIUS * Math.sin(half), -RADIUS * Math.cos(half)];
  const read = stop === null ? [] : pointers.map(({ offset }) => (stop + offset) % places.length);
  const wedges = places.map(({ face, colour }, index) =>
    shape("g", { class: read.includes(index) ? "place read" : "place", transform: `rotate(${index * step})` },
      shape("path", { d: `M0 0L${-x} ${y}A${RADIUS} ${RADIUS} 0 0 1 ${x} ${y}Z`, fill: colour }),
      shape("text", { transform: `translate(0 ${18 - RADIUS}) rotate(90)`, "font-size": Math.min(1.8 * step, 16) }, face)));
  const tips = pointers.map(({ offset, colour }) => shape("path",
    { class: "pointer", d: `M-7 ${-RADIUS - 14}h14L0 ${4 - RADIUS}Z`, fill: colour, transform: `rotate(${offset * step})` }));
  const edge = RADIUS + 16;
  return shape("svg", { viewBox: `${-edge} ${-edge} ${2 * edge} ${2 * edge}`, role: "img", "aria-label": label },
    shape("g", { class: "disc", transform: `rotate(${-stop * step})` }, ...wedges),
    shape("circle", { class: "hub", r: RADIUS * 0.55 }), ...tips);
}

export function drawBonus(spot, bonus) {
  const name = spot.name ?? spot.id;
  const result = !bonus.prizes ? (spot.bonus.type === "walk" ? gettext("rolling") : bonus.stops ? gettext("turning") : gettext("sealed"))
    : bonus.prize === null ? gettext("the prizes") : gettext("a prize of {prize}", bonus);
  const parts = spot.bonus.type === "tiles" ? [options(spot.bonus.count, bonus)]
    : spot.bonus.type === "walk" ? drawWalk(spot.bonus, bonus.dice ?? []) : board(spot.bonus, bonus);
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
