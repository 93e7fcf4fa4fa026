// A round of bingo again, from its seeds. It shares no code with the server.

import { BINGO_LINES, dealBingoCard, range, share } from "/static/client/sdk.js";

export async function play(rules, { stake }, stream) {
  const card = await dealBingoCard(stream);
  const balls = await stream.take(range(1, 75), rules.balls);
  const complete = BINGO_LINES.filter((line) => line.every((cell) => card[cell] === 0 || balls.includes(card[cell])));
  const pay100 = rules.pay100[complete.length] ?? rules.pay100.at(-1);
  return { card, balls, lines: complete.length, line_cells: complete, pay100, payout: share(stake, pay100, 100) };
}
