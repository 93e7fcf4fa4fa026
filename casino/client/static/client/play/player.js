// Who is playing: their summary, and what stops them from betting.

import { showAmountsIn, when } from "../sdk/amounts.js";
import { gettext } from "../sdk/strings.js";
import * as api from "./api.js";
import { moment, noteBalance, showBalanceIn } from "./balance.js";
import { MESSAGES } from "./refusals.js";

export let me = null;
export let sessionBegan = 0;

export async function refresh() {
  try {
    const askedAt = moment();
    me = api.hasToken() ? await api.get("me") : null;
    if (me) sessionBegan = Date.now() - 1000 * me.session.elapsed_seconds; // before any wait, or the reminder would seem due
    if (me?.external_wallet) me.balance = await askOperatorsWallet() ?? me.balance;
    if (me) noteBalance(me, askedAt);
  } catch (error) {
    if (error.problem?.code !== "unauthenticated") throw error;
    api.setToken(me = null);
  }
  playIn(me?.currency);
  return me;
}

// Chooses the currency of the balance and of every other amount.
export function playIn(code) {
  showAmountsIn(currencyOf(code));
  showBalanceIn(currencyOf(code));
}

// Asks an operator's own wallet for the balance, and returns it. If the wallet does not answer, the last balance that it gave stays on show.
export async function askOperatorsWallet() {
  const askedAt = moment();
  try {
    const wallet = await api.get("wallet");
    noteBalance(wallet, askedAt);
    return wallet.balance;
  } catch (error) {
    if (error.problem?.code === "unauthenticated") throw error;
    return null;
  }
}

export const currencyOf = (code) => me?.currencies.find((each) => each.code === code);

export const onBreakUntil = (time) => (time.startsWith("9999-") ? gettext("You have excluded yourself from play permanently.")
  : gettext("You are on a break until {time}.", { time: when(time) }));

export const whyNoBets = ({ status, excluded_until: until }) => (status === "active" ? null : until ? onBreakUntil(until) : MESSAGES.player_blocked);
