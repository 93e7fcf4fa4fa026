// Draws an outcome with its game's own script. A table's spin has no bet.

import { load } from "../client/games.js";
import { showAmountsIn } from "../client/sdk/amounts.js";

const { rules, outcome, bet, currency } = JSON.parse(document.getElementById("drawing-data").textContent);
const place = document.getElementById("drawing");
showAmountsIn(currency);
try {
  place.append((await load(rules.kind, "draw")).draw(rules, outcome, bet));
} catch (error) {
  place.append("The game's draw.js failed. The browser's console has the error.");
  throw error;
}
