// A keno outcome: the board with the numbers drawn and the hits. While balls are still being drawn, it has no `payout`.

import { coins, element } from "./elements.js";

export function draw(rules, outcome, picks = outcome.hits) {
  const cells = Array.from({ length: rules.numbers }, (_, index) => {
    const [isPicked, isDrawn] = [picks.includes(index + 1), outcome.balls.includes(index + 1)];
    return element("li", { class: `${isPicked ? "picked" : ""} ${isDrawn ? "drawn" : ""}` }, index + 1);
  });
  const hits = `${outcome.hits.length || "No"} hit${outcome.hits.length === 1 ? "" : "s"}`;
  const pays = outcome.payout === undefined ? " so far" : outcome.payout ? `: pays ${coins(outcome.payout)}` : ": pays nothing";
  return element("div", { class: "keno" },
    element("ol", {}, ...cells), outcome.balls.length > 0 && element("p", { class: "summary" }, hits + pays));
}

export const drawLayout = (rules) => draw(rules, { balls: [], hits: [] });
