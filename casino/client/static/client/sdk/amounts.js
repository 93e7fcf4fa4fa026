// Amounts, numbers and times, as the reader writes them.

import { locale, ngettext } from "./strings.js";

const COINS = { code: "COIN", decimals: 0 };
export let currency = COINS;
export const showAmountsIn = (chosen) => (currency = chosen ?? COINS);

export const number = (value) => value.toLocaleString(locale).replace("-", "−");

// Amounts are whole numbers of a currency's smallest unit. This gives "1,200" of coins, or "12.00" of one with cents.
export const amount = (units, { decimals } = currency) =>
  new Intl.NumberFormat(locale, { minimumFractionDigits: decimals, maximumFractionDigits: decimals + 3 }).format(`${units}e-${decimals}`).replace("-", "−");

export const signed = (units, of) => (units > 0 ? "+" : "") + amount(units, of);

export const coins = (units, of = currency) => (of.code === "COIN"
  ? ngettext("{amount} coin", "{amount} coins", units / 10 ** of.decimals, { amount: amount(units, of) }) : `${amount(units, of)} ${of.code}`);

export const when = (time) => new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
