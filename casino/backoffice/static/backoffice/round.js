// Draws an outcome with its game's own script. A table's spin has no bet.

import { load } from "../client/games.js";

const { rules, outcome, bet } = JSON.parse(document.getElementById("drawing-data").textContent);
const { draw } = await load(rules.kind, "draw");
document.getElementById("drawing").append(draw(rules, outcome, bet));
