// Who is playing: their summary, the balance on show, and the reminder of time and result.

import { coins, element } from "../elements.js";
import * as api from "./api.js";
import { signed } from "./ui.js";

const EVERY = "evenhand.reminder-minutes";

export let me = null;
let [sessionBegan, remindedAt, reminder] = [0, 0, Promise.resolve()];

export async function refresh() {
  try {
    me = api.hasToken() ? await api.get("me") : null;
  } catch (error) {
    if (error.problem?.code !== "unauthenticated") throw error;
    api.setToken(me = null);
  }
  if (me) sessionBegan = Date.now() - 1000 * me.session.elapsed_seconds;
  showBalance(me?.balance);
  return me;
}

export function showBalance(balance) {
  document.getElementById("balance").value = balance === undefined ? "" : coins(balance);
}

export const reminderMinutes = () => Number(localStorage.getItem(EVERY) ?? 30);
export const setReminderMinutes = (minutes) => localStorage.setItem(EVERY, minutes);

// Autoplay waits for this, so that it stops while the reminder is up.
export const reminderAnswered = () => reminder;

export function remindWhenDue() {
  remindedAt = Number(sessionStorage.getItem("evenhand.reminded-at"));
  setInterval(() => {
    if (!me || document.querySelector("dialog") || Date.now() < Math.max(sessionBegan, remindedAt) + 60_000 * reminderMinutes()) return;
    sessionStorage.setItem("evenhand.reminded-at", remindedAt = Date.now());
    reminder = remind().catch(() => {});
  }, 1000);
}

async function remind() {
  const { elapsed_seconds: seconds, staked, net } = (await api.get("me")).session;
  const dialog = element("dialog", { "aria-labelledby": "reminder" },
    element("h2", { id: "reminder" }, `You have been signed in for ${Math.round(seconds / 60)} minutes`),
    element("p", {}, `You have staked ${coins(staked)}, and your net result is ${signed(net)}.`),
    element("form", { method: "dialog" },
      element("button", { value: "break" }, "Take a break"), element("button", { class: "quiet" }, "Keep playing")));
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed));
  dialog.remove();
  sessionStorage.setItem("evenhand.reminded-at", remindedAt = Date.now());
  if (dialog.returnValue === "break") location.hash = "#/limits";
}
