// All that a game's scripts may import, as "/static/client/sdk.js". docs/game-sdk.md describes it.

export { range, repeat, share, sum } from "./fairness/stream.js";
export { actionButtons } from "./sdk/action-buttons.js";
export { amount, coins, number } from "./sdk/amounts.js";
export { BINGO_LINES, dealBingoCard } from "./sdk/bingo.js";
export { element, shape } from "./sdk/elements.js";
export { choose, field, moveWithArrows, select, setTo, stakesOf, table } from "./sdk/fields.js";
export { freeSpinsPrompt } from "./sdk/free-spins.js";
export { drawMultiplier, targetField, times } from "./sdk/multipliers.js";
export { drawReels, lineColour, lineDiagrams, spinReels, tumbleReels } from "./sdk/reels.js";
export { sound } from "./sdk/sound.js";
export { gettext, ngettext } from "./sdk/strings.js";
export { drawSymbol, symbolLegend, symbolsOf } from "./sdk/symbols.js";
export { animated, beat, pauseToRead, untilLeft } from "./sdk/timing.js";
