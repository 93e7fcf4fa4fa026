// Who is playing: their summary, the balance on show, and the reminder of time and result.

import { coins, currency, element, showAmountsIn } from "../elements.js";
import * as api from "./api.js";
import { tell } from "./launch.js";
import { lasting, ofThisTab } from "./storage.js";
import { signed } from "./ui.js";

const EVERY = "evenhand.reminder-minutes";

export let me = null;
let showings = 0;
let [sessionBegan, remindedAt, reminder] = [0, 0, Promise.resolve()];

export async function refresh() {
  try {
    me = api.hasToken() ? await api.get("me") : null;
    if (me?.external_wallet) me.balance = await balanceNow(me.balance);
  } catch (error) {
    if (error.problem?.code !== "unauthenticated") throw error;
    api.setToken(me = null);
  }
  if (me) sessionBegan = Date.now() - 1000 * me.session.elapsed_seconds;
  showAmountsIn(currencyOf(me?.currency));
  showBalance(me?.balance);
  return me;
}

// An operator's own wallet is asked afresh. If it does not answer, the balance is the one that it last gave.
export const balanceNow = (lastGiven) => api.get("wallet").then(({ balance }) => balance, (error) => {
  if (error.problem?.code === "unauthenticated") throw error;
  return lastGiven;
});

// That wallet is told of a win only after the player is. It gives up once anything else has shown a balance.
export async function showWinWhenTaken(before) {
  for (let [pause, mine] = [300, showings]; pause < 20_000; pause *= 2) {
    const balance = await balanceNow(before).catch(() => before);
    if (mine !== showings) return;
    if (balance !== before) return showBalance(balance);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

export const currencyOf = (code) => me?.currencies.find((each) => each.code === code);

export function showBalance(balance) {
  showings += 1;
  const [output, text] = [document.getElementById("balance"), balance === undefined ? "" : coins(balance)];
  if (text && text !== output.value) tell("balance", { balance, currency: currency.code });
  output.value = text;
}

export const reminderMinutes = () => Number(lasting.getItem(EVERY) ?? 30);
export const setReminderMinutes = (minutes) => lasting.setItem(EVERY, minutes);

// Autoplay waits for this, so that it stops while the reminder is up.
export const reminderAnswered = () => reminder;

export function remindWhenDue() {
  remindedAt = Number(ofThisTab.getItem("evenhand.reminded-at"));
  setInterval(() => {
    if (!me || document.querySelector("dialog") || Date.now() < Math.max(sessionBegan, remindedAt) + 60_000 * reminderMinutes()) return;
    ofThisTab.setItem("evenhand.reminded-at", remindedAt = Date.now());
    reminder = remind().catch(() => {});
  }, 1000);
}

async function remind() {
  const { elapsed_seconds: seconds, staked, net } = (await api.get("me")).session;
  const own = currencyOf(me.currency);
  const dialog = element("dialog", { "aria-labelledby": "reminder" },
    element("h2", { id: "reminder" }, `You have been signed in for ${Math.round(seconds / 60)} minutes`),
    element("p", {}, `You have staked ${coins(staked, own)}, and your net result is ${signed(net, own)}.`),
    element("form", { method: "dialog" },
      element("button", { value: "break" }, "Take a break"), element("button", { class: "quiet" }, "Keep playing")));
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed));
  dialog.remove();
  ofThisTab.setItem("evenhand.reminded-at", remindedAt = Date.now());
  if (dialog.returnValue === "break") location.hash = "#/limits";
}
