// All that a game's scripts may import, as "/static/client/sdk.js". docs/game-sdk.md describes it.

export { amount, coins, element, lineDiagrams, shape } from "./elements.js";
export { range, repeat, share, sum } from "./fairness/stream.js";
export { animated, beat, choose, field, number, select, stakesOf, table, untilLeft } from "./play/ui.js";
export { gettext, ngettext } from "./strings.js";
