// A round of bingo again, from its seeds. It shares no code with the server.

import { range, repeat, share } from "/static/client/sdk.js";

const steps = range(0, 5);
const LINES = [
  ...steps.map((row) => range(5 * row, 5)),
  ...steps.map((column) => steps.map((row) => 5 * row + column)),
  [0, 6, 12, 18, 24],
  [4, 8, 12, 16, 20],
];

export async function play(rules, { stake }, stream) {
  const columns = await repeat(5, (column) => stream.take(range(15 * column + 1, 15), 5));
  const card = steps.flatMap((row) => columns.map((column) => column[row])).with(12, 0);
  const balls = await stream.take(range(1, 75), rules.balls);
  const complete = LINES.filter((line) => line.every((cell) => card[cell] === 0 || balls.includes(card[cell])));
  const pay100 = rules.pay100[complete.length] ?? rules.pay100.at(-1);
  return { card, balls, lines: complete.length, line_cells: complete, pay100, payout: share(stake, pay100, 100) };
}
