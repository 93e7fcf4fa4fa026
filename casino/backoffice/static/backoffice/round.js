// Draws a round's outcome with the module for its kind of game.

const { rules, outcome } = JSON.parse(document.getElementById("drawing-data").textContent);
const { draw } = await import(`../client/drawing/${rules.kind}.js`);
document.getElementById("drawing").append(draw(rules, outcome));
