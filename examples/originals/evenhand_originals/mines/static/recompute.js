// A round again, from its seeds, for the fairness page. It must give the very outcome that the server does.

import { range, share } from "/static/client/sdk.js";
import { ladder } from "./ladder.js";

export async function play(rules, { stake, selection }, stream, actions) {
  const mines = (await stream.take(range(0, rules.tiles), selection.mines)).sort((a, b) => a - b);
  await stream.seal(mines);  // the page compares it with the seal that the round began with
  const opened = actions.filter(({ type }) => type === "open").map(({ tile }) => tile);
  const isLost = opened.some((tile) => mines.includes(tile));
  const rungs = ladder(rules, selection.mines);
  const pay100 = isLost ? 0 : rungs[opened.length - 1];
  const isOver = isLost || opened.length === rungs.length || actions.at(-1).type === "cash_out";
  return { opened, mines: isOver ? mines : null, pay100, payout: share(stake, pay100, 100) };
}
