// Past rounds, and every change to the balance.

import { amount, coins, currency, signed, when } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { row, table } from "../../sdk/fields.js";
import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { currencyOf } from "../player.js";
import { form, link, panel } from "../ui.js";

const KINDS = {
  welcome: gettext("Welcome coins"), daily_bonus: gettext("Daily coins"), credit: gettext("Credit"), debit: gettext("Debit"),
  stake: gettext("Stake"), payout: gettext("Payout"), adjustment: gettext("Adjustment"),
};

export async function history(main) {
  const [rounds, entries] = await Promise.all([
    pagedRounds(),
    paged("wallet/entries?limit=10", gettext("Your balance has not changed yet."), [gettext("What"), gettext("Amount"), gettext("Balance")], (entry) => [
      dated(KINDS[entry.kind] ?? gettext("Transfer"), entry.created_at), signed(entry.amount), entry.balance === null ? "" : amount(entry.balance)]),
  ]);
  main.append(element("h1", {}, gettext("History")), element("div", { class: "columns" }, panel(gettext("Rounds"), ...rounds), panel(gettext("Your balance"), ...entries)));
}

const dated = (what, time, ...more) => element("div", {}, what, element("small", {}, [when(time), ...more].filter(Boolean).join(" · ")));
const inItsCurrency = (round, units) => (round.currency === currency.code ? amount(units) : coins(units, currencyOf(round.currency)));

export const pagedRounds = () => paged("rounds?limit=10", gettext("You have not played yet."), [gettext("Game"), gettext("Stake"), gettext("Payout")], async (round) => [
  dated(link(`fairness/${round.id}`, await api.nameOfGame(round.game)), round.created_at, round.finished_by && gettext("finished for you")),
  round.free_rounds ? gettext("Free") : inItsCurrency(round, round.stake), round.payout === null ? gettext("Still open") : inItsCurrency(round, round.payout),
]);

async function paged(path, whenEmpty, headings, cells) {
  let page;
  try {
    page = await api.get(path);
  } catch (error) {
    // The archive that holds old history can be away by itself, and the rest of the page must still work.
    if (error.problem?.code !== "archive_unavailable") throw error;
    return [element("p", {}, error.message)];
  }
  if (!page.results.length) return [element("p", {}, whenEmpty)];
  const list = table(headings, await Promise.all(page.results.map(cells)));
  const more = form(gettext("Show more"), [], async () => {
    page = await api.get(api.nextPage(page));
    list.querySelector("tbody").append(...(await Promise.all(page.results.map(cells))).map(row));
    more.hidden = !page.next;
  }, "quiet");
  more.hidden = !page.next;
  return [list, more];
}
