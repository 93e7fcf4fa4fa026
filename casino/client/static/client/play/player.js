// Who is playing: their summary, what stops them from betting, and the balance on show.

import { coins, currency, showAmountsIn, when } from "../sdk/amounts.js";
import { gettext } from "../sdk/strings.js";
import * as api from "./api.js";
import { tell } from "./launch.js";
import { MESSAGES } from "./refusals.js";

export let me = null;
export let sessionBegan = 0;

export async function refresh() {
  try {
    me = api.hasToken() ? await api.get("me") : null;
    if (me) sessionBegan = Date.now() - 1000 * me.session.elapsed_seconds; // before any wait, or the reminder would seem due
    if (me?.external_wallet) me.balance = await balanceNow(me.balance);
  } catch (error) {
    if (error.problem?.code !== "unauthenticated") throw error;
    api.setToken(me = null);
  }
  showAmountsIn(currencyOf(me?.currency));
  showBalance(me?.balance);
  return me;
}

// An operator's own wallet is asked afresh. If it does not answer, the balance is the one that it last gave.
const balanceNow = (lastGiven) => api.get("wallet").then(({ balance }) => balance, (error) => {
  if (error.problem?.code === "unauthenticated") throw error;
  return lastGiven;
});

export const currencyOf = (code) => me?.currencies.find((each) => each.code === code);

export const onBreakUntil = (time) => gettext("You are on a break until {time}.", { time: when(time) });

export const whyNoBets = ({ status, excluded_until: until }) => (status === "active" ? null : until ? onBreakUntil(until) : MESSAGES.player_blocked);

export function showBalance(balance) {
  const [output, text] = [document.getElementById("balance"), balance === undefined ? "" : coins(balance)];
  if (text === output.value) return;
  if (text) tell("balance", { balance, currency: currency.code });
  output.value = text;
}
