// A keno outcome: the board with the numbers drawn and the hits. While balls are still being drawn, it has no `payout`.

import { coins, element, gettext, ngettext } from "/static/client/sdk.js";

export function draw(rules, outcome, bet) {
  const picks = bet?.selection.numbers ?? [];
  const cells = Array.from({ length: rules.numbers }, (_, index) => {
    const [isPicked, isDrawn] = [picks.includes(index + 1), outcome.balls.includes(index + 1)];
    return element("li", { class: `${isPicked ? "picked" : ""} ${isDrawn ? "drawn" : ""}` }, index + 1);
  });
  const hits = outcome.hits.length ? ngettext("{count} hit", "{count} hits", outcome.hits.length) : gettext("No hits");
  const summary = outcome.payout === undefined ? gettext("{hits} so far", { hits })
    : outcome.payout ? gettext("{hits}: pays {coins}", { hits, coins: coins(outcome.payout) }) : gettext("{hits}: pays nothing", { hits });
  return element("div", { class: "keno" },
    element("ol", {}, ...cells), outcome.balls.length > 0 && element("p", { class: "summary" }, summary));
}

export const drawLayout = (rules) => draw(rules, { balls: [], hits: [] });
