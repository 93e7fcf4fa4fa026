// A game's modes, and what a round of each costs. A cost is a decimal of up to four places, which is kept as text.

import { share } from "/static/client/sdk.js";

const PARTS = 10_000;
const costInParts = ({ cost }) => Math.round(Number(cost) * PARTS);
const folded = (name) => name.toUpperCase().toLowerCase();

export const modeOf = ({ modes }, { selection }) =>
  selection ? modes.find(({ name }) => folded(name) === folded(selection.mode)) : modes[0];

export const priceOf = (mode, baseStake) => share(baseStake, costInParts(mode), PARTS);
export const baseStakeOf = (mode, stake) => share(stake, PARTS, costInParts(mode));
export const buysBonus = ({ cost }) => Number(cost) >= 10;
