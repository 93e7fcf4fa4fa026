// A round of slots again, from its seeds. It shares no code with the server.

import { repeat, share, sum } from "/static/client/sdk.js";

const WILD = "wild";

export async function play(rules, { stake }, stream, [pick]) {
  const spin = await drawSpin(rules, stake, stream, 1);
  const bonus = spin.scatters.every(Boolean) ? await freeSpins(rules, stake, stream, pick.choice) : null;
  return { spin, bonus, payout: spin.win + sum((bonus?.spins ?? []).map((each) => each.win)) };
}

async function freeSpins(rules, stake, stream, choice) {
  const { multiplier, sticky_wilds, extra_spins, max_spins } = rules.free_spins;
  const [cases, spins] = [await stream.take(rules.free_spins.cases, 3), []];
  await stream.seal(cases);
  for (let awarded = cases[choice]; spins.length < awarded;) {
    const times = Math.min(multiplier.start + multiplier.step * spins.length, multiplier.max);
    spins.push(await drawSpin(rules, stake, stream, times, sticky_wilds ? spins.at(-1)?.grid : null));
    if (spins.at(-1).scatters.every(Boolean)) awarded = Math.min(awarded + extra_spins, max_spins);
  }
  return { cases, choice, spins };
}

async function drawSpin(rules, stake, stream, multiplier, held) {
  const faces = [...rules.symbols, { id: WILD, weight: rules.wild.weight }];
  const grid = await repeat(rules.reels, (reel) => repeat(rules.rows, async (row) => {
    const drawn = faces[await stream.weighted(faces.map((face) => face.weight))].id;
    return held?.[reel][row] === WILD ? WILD : drawn;
  }));
  const scatters = await repeat(3, async () => await stream.weighted([rules.bonus_reel.scatter, rules.bonus_reel.blank]) === 0);
  const wins = rules.lines.flatMap((rows, line) => {
    const run = readLine(rules, rows.map((row, reel) => grid[reel][row]));
    if (!run) return [];
    const { lineBets, ...shown } = run;
    return [{ line, ...shown, win: share(stake, BigInt(lineBets) * BigInt(multiplier), rules.lines.length) }];
  });
  return { grid, scatters, multiplier, line_wins: wins, win: Math.min(sum(wins.map((each) => each.win)), rules.max_win * stake) };
}

export function readLine(rules, cells) {
  const [top] = rules.symbols;
  const symbol = cells.find((cell) => cell !== WILD) ?? top.id;
  const end = cells.findIndex((cell) => cell !== WILD && cell !== symbol);
  const length = end < 0 ? cells.length : end;
  if (length < 3) return null;
  const wilds = cells.slice(0, length).filter((cell) => cell === WILD).length;
  const jackpot = symbol === top.id && rules.jackpots.find((each) => each.length === length && each.min_wilds <= wilds);
  const pays = rules.symbols.find((each) => each.id === symbol).pays[length];
  const lineBets = pays * Math.min(rules.wild.multiplier ** wilds, rules.wild.cap);
  return { symbol, length, wilds, jackpot: jackpot ? jackpot.name : null, lineBets };
}
