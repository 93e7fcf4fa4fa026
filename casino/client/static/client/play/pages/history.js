// Past rounds, and every change to the balance.

import { amount, coins, currency, element } from "../../elements.js";
import * as api from "../api.js";
import { currencyOf } from "../player.js";
import { form, link, panel, row, signed, table, when } from "../ui.js";

const KINDS = { welcome: "Welcome coins", daily_bonus: "Daily coins", credit: "Credit", stake: "Stake", payout: "Payout", adjustment: "Adjustment", debit: "Debit" };

export async function history(main) {
  const [rounds, entries] = await Promise.all([
    pagedRounds(),
    paged("wallet/entries?limit=10", "No coins have moved yet.", ["Time", "Kind", "Coins", "Balance"],
      (entry) => [when(entry.created_at), KINDS[entry.kind] ?? entry.kind, signed(entry.amount), entry.balance === null ? "" : amount(entry.balance)]),
  ]);
  main.append(element("h1", {}, "History"), panel("Rounds", ...rounds), panel("Coins", ...entries));
}

const inItsCurrency = (round, units) => (round.currency === currency.code ? amount(units) : coins(units, currencyOf(round.currency)));

export const pagedRounds = () => paged("rounds?limit=10", "You have not played yet.", ["Placed", "Game", "Stake", "Payout", ""], (round) => [
  when(round.created_at), round.game, round.free_rounds ? "Free" : inItsCurrency(round, round.stake), round.payout === null ? "Open" : inItsCurrency(round, round.payout),
  link(`fairness/${round.id}`, "See and check"),
]);

async function paged(path, whenEmpty, headings, cells) {
  let page = await api.get(path);
  if (!page.results.length) return [element("p", {}, whenEmpty)];
  const list = table(headings, page.results.map(cells));
  const more = form("Show more", [], async () => {
    page = await api.get(api.nextPage(page));
    list.querySelector("tbody").append(...page.results.map(cells).map(row));
    more.hidden = !page.next;
  }, "quiet");
  more.hidden = !page.next;
  return [list, more];
}
