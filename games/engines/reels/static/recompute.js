// A round of a machine with reel strips again, from its seeds. It shares no code with the server.

import { range, repeat, sum } from "/static/client/sdk.js";

const MOST_FREE_SPINS = 1000;

export async function play(rules, bet, stream) {
  const bought = bet.selection?.buy ? rules.free_spins.buy : null;
  const stake = bet.stake / (bought?.cost ?? 1);
  const spin = bought ? null : await drawSpin(rules, stake, stream, null);
  const [freeSpins, most] = [[], rules.max_win * stake];
  let [awarded, won] = bought ? [bought.spins, 0] : [spinsWon(spin), spin.win];
  while (freeSpins.length < Math.min(awarded, MOST_FREE_SPINS) && won < most) {
    freeSpins.push(await drawSpin(rules, stake, stream, rules.free_spins));
    awarded += spinsWon(freeSpins.at(-1));
    won += freeSpins.at(-1).win;
  }
  return { spin, free_spins: freeSpins, payout: Math.min(won, most) };
}

export const spinsWon = (spin) => sum(spin.steps.map((step) => step.spins_won));

// Whether a cell goes, if the reels cascade after this step.
export function isWinning(rules, { grid, wins, scatters }, reel, row) {
  const cell = grid[reel][row];
  if (cell === rules.scatter?.symbol) return Boolean(byCount(rules.scatter.pays, scatters) || byCount(rules.scatter.spins, scatters));
  return wins.some(({ symbol, length, line }) => reel < length
    && (line === null ? cell === symbol || cell === rules.wild?.symbol : rules.lines[line][reel] === row));
}

// `bonus` is null in the base game.
async function drawSpin(rules, stake, stream, bonus) {
  const strips = bonus?.strips ?? rules.strips;
  const stops = await repeat(strips.length, (reel) => stream.below(strips[reel].length));
  const cells = (reel, top, count) => range(top, count).map((stop) => strips[reel].at(stop % strips[reel].length));
  const [tops, steps, rising] = [[...stops], [], rules.cascade?.multipliers ?? [1]];
  for (let grid = stops.map((stop, reel) => cells(reel, stop, rules.rows)); ;) {
    const multiplier = (rising[steps.length] ?? rising.at(-1)) * (bonus?.multiplier ?? 1);
    const step = readGrid(rules, grid, stake, multiplier, !bonus || bonus.retrigger);
    steps.push(step);
    const kept = grid.map((window, reel) => window.filter((_, row) => !isWinning(rules, step, reel, row)));
    if (!rules.cascade || kept.every((window) => window.length === rules.rows)) break;
    grid = kept.map((window, reel) => {
      tops[reel] -= rules.rows - window.length;
      return [...cells(reel, tops[reel], rules.rows - window.length), ...window];
    });
  }
  return { stops, steps, win: sum(steps.flatMap((step) => [step.scatter_win, ...step.wins.map((each) => each.win)])) };
}

function readGrid(rules, grid, stake, multiplier, winsSpins) {
  const runs = rules.lines
    ? rules.lines.map((rows, line) => ({ ...onLine(rules, rows.map((row, reel) => grid[reel][row])), line, ways: 1 }))
    : rules.symbols.map(({ id }) => ({ ...inWays(rules, grid, id), line: null }));
  const wins = runs.filter((run) => run.credits)
    .map(({ credits, ...run }) => ({ ...run, win: credits * run.ways * multiplier * (stake / rules.credits) }));
  const scatters = grid.flat().filter((cell) => cell === rules.scatter?.symbol).length;
  return {
    grid, multiplier, wins, scatters,
    scatter_win: byCount(rules.scatter?.pays, scatters) * stake * multiplier,
    spins_won: winsSpins ? byCount(rules.scatter?.spins, scatters) : 0,
  };
}

function onLine(rules, cells) {
  const wild = rules.wild?.symbol;
  const symbol = cells.find((cell) => cell !== wild);
  const asWilds = run(rules, wild, lengthOf(cells, (cell) => cell === wild));
  const own = run(rules, symbol, lengthOf(cells, (cell) => cell === wild || cell === symbol));
  if (cells.slice(0, own.length).includes(wild)) own.credits *= rules.wild.multiplier;
  return own.credits >= asWilds.credits ? own : asWilds;
}

function inWays(rules, grid, symbol) {
  const shown = grid.map((window) => window.filter((cell) => cell === symbol || cell === rules.wild?.symbol).length);
  const length = lengthOf(shown, Boolean);
  return { ...run(rules, symbol, length), ways: shown.slice(0, length).reduce((ways, count) => ways * count, 1) };
}

const run = (rules, symbol, length) => ({ symbol, length, credits: rules.symbols.find(({ id }) => id === symbol)?.pays[length] ?? 0 });
const lengthOf = (items, goesOn) => [...items.map(goesOn), false].indexOf(false);
const byCount = (awards, count) => awards?.[range(1, count).findLast((key) => key in awards)] ?? 0;
