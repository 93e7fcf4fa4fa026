// A round of keno again, from its seeds. It shares no code with the server.

import { range, share } from "/static/client/sdk.js";

export async function play(rules, { stake, selection }, stream) {
  const balls = await stream.take(range(1, rules.numbers), rules.balls);
  const hits = selection.numbers.filter((number) => balls.includes(number)).sort((one, other) => one - other);
  const pay100 = rules.risks.find((risk) => risk.id === selection.risk).pay100[selection.numbers.length - 1][hits.length];
  return { balls, hits, pay100, payout: share(stake, pay100, 100) };
}
