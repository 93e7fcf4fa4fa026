// Draws a game's layout on its rules page, if it has one.

import "./brand.js";
import { load } from "./games.js";

const rules = JSON.parse(document.getElementById("rules").textContent);
const { drawLayout } = await load(rules.kind, "draw");
if (drawLayout) document.getElementById("layout").append(drawLayout(rules));
