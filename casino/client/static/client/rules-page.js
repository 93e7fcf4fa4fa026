// Draws a game's lines or wheel on its rules page.

const rules = JSON.parse(document.getElementById("rules").textContent);
const { drawLayout } = await import(`./drawing/${rules.kind}.js`);
document.getElementById("layout").append(drawLayout(rules));
