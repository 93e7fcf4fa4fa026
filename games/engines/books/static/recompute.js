// A round again, from its seeds and its game's book files, for the fairness page. It shares no code with the server.

import { baseStakeOf, modeOf } from "./modes.js";

// Follows an index down to the first book whose key is above the number.
async function lookUp(index, number, readFile) {
  const lines = (await readFile(index)).trimEnd().split("\n");
  const [, name, id, pay100] = lines.map((line) => line.split(",")).find(([key]) => BigInt(key) > number);
  return id === undefined ? lookUp(name, number, readFile) : { name, id, pay100 };
}

// `readFile` resolves to the text of the book file that has a given SHA-256.
export async function play(rules, bet, stream, _actions, readFile) {
  const mode = modeOf(rules, bet);
  const totalWeight = mode.content.bands.reduce((total, [weight]) => total + BigInt(weight), 0n);
  const { name, id, pay100 } = await lookUp(mode.content.by_weight, await stream.below(totalWeight), readFile);
  return {
    mode: mode.name,
    book: Number(id),
    pay100: Number(pay100),
    events: JSON.parse(await readFile(name)),
    payout: Number((BigInt(baseStakeOf(mode, bet.stake)) * BigInt(pay100)) / 100n),
  };
}
