// The balance in the header. Every answer and event that carries a balance reports it here, and only this module
// draws it, so all screens show the same figure.

import { coins } from "../sdk/amounts.js";
import { tell } from "./launch.js";

const latestByCurrency = new Map();
let headerCurrency = null;
let shownAmount = null;
let heldAmount = null;
let momentsTaken = 0;

// Returns a mark that is later than every earlier one. Take one before a request, and pass it on with the answer.
export function moment() {
  momentsTaken += 1;
  return momentsTaken;
}

// Records a balance that the server has given. An answer can be overtaken on its way, so it is ignored if another
// balance has been recorded since it was asked for.
export function noteBalance({ balance, currency = headerCurrency?.code }, askedAt = moment()) {
  if (latestByCurrency.get(currency)?.askedAt > askedAt) return;
  latestByCurrency.set(currency, { balance, askedAt });
  drawSoon();
}

// Chooses the currency whose balance the header shows, and ends any hold. A visitor has no currency.
export function showBalanceIn(currency) {
  headerCurrency = currency ?? null;
  releaseBalance();
}

// Keeps the header at one amount while a result is being played out, so that the balance does not give a win away.
export function holdBalance(amount = heldAmount ?? shownAmount) {
  heldAmount = amount;
  drawSoon();
}

// Takes a further stake off an amount that is being held. The server's own balance may already include the round's win.
export function lowerHeldBalance(stake, currency) {
  if (heldAmount !== null && currency === headerCurrency?.code) holdBalance(Math.max(heldAmount - stake, 0));
}

export function releaseBalance() {
  heldAmount = null;
  drawSoon();
}

// One event can both bring a balance and begin a hold. Drawing after the event makes their order unimportant.
function drawSoon() {
  queueMicrotask(draw);
}

function draw() {
  shownAmount = headerCurrency && (heldAmount ?? latestByCurrency.get(headerCurrency.code)?.balance ?? null);
  const output = document.getElementById("balance");
  const text = shownAmount === null ? "" : coins(shownAmount, headerCurrency);
  if (text === output.value) return;
  output.value = text;
  if (text) tell("balance", { balance: shownAmount, currency: headerCurrency.code });
}
