// The reminder of how long the player has been here, and with what result.

import { coins, signed } from "../sdk/amounts.js";
import { gettext } from "../sdk/strings.js";
import { lasting, ofThisTab } from "../storage.js";
import * as api from "./api.js";
import { currencyOf, me, sessionBegan } from "./player.js";
import { minutes } from "./refusals.js";
import { question } from "./ui.js";

const EVERY = "evenhand.reminder-minutes";
const LAST = "evenhand.reminded-at";

let reminder = Promise.resolve();

export const reminderMinutes = () => Number(lasting.getItem(EVERY) ?? 30);
export const setReminderMinutes = (count) => lasting.setItem(EVERY, count);

// Autoplay waits for this, so that it stops while the reminder is up.
export const reminderAnswered = () => reminder;

export function remindWhenDue() {
  setInterval(() => {
    const dueAt = Math.max(sessionBegan, Number(ofThisTab.getItem(LAST))) + 60_000 * reminderMinutes();
    if (!me || document.querySelector("dialog") || Date.now() < dueAt) return;
    ofThisTab.setItem(LAST, Date.now());
    reminder = remind().catch(() => {});
  }, 1000);
}

async function remind() {
  const { elapsed_seconds: seconds, staked, net } = (await api.get("me")).session;
  const own = currencyOf(me.currency);
  const wantsBreak = await question(gettext("You have been signed in for {minutes}", { minutes: minutes(Math.round(seconds / 60)) }),
    gettext("You have staked {staked}, and your net result is {net}.", { staked: coins(staked, own), net: signed(net, own) }), gettext("Take a break"), gettext("Keep playing"));
  ofThisTab.setItem(LAST, Date.now());
  if (!wantsBreak) return;
  await new Promise((left) => {
    addEventListener("hashchange", left, { once: true }); // which ends autoplay
    if (location.hash === "#/break") left();
    location.hash = "#/break";
  });
}
