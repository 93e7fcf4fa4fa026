// The games, the daily coins, and any round that is waiting.

import { amount, coins, element } from "../../elements.js";
import { loadStyle } from "../../games.js";
import * as api from "../api.js";
import { me, showBalance } from "../player.js";
import { form, link, when } from "../ui.js";

export async function lobby(main) {
  const games = await api.everything("games");
  games.sort((one, other) => one.kind.localeCompare(other.kind));
  await Promise.all(games.filter((game) => game.enabled).map((game) => loadStyle(game.kind)));
  main.append(element("h1", {}, "Games"), ...(me ? notices(games) : [welcome()]),
    element("ul", { class: "games" }, ...games.map(card)));
}

const welcome = () => element("p", { class: "notice" },
  "Every round can be checked by anyone. Try any game in practice, or play for virtual coins.", link("sign-in", "Sign in or sign up", "button"));

function notices(games) {
  const nameOf = (slug) => games.find((game) => game.slug === slug)?.name ?? slug;
  const waiting = me.open_rounds.map((round) => element("p", { class: "notice" },
    `You have a round of ${nameOf(round.game)} open.`,
    link(`${round.table_spin ? "table" : "game"}/${round.game}`, "Go back to it", "button")));
  const free = me.free_rounds.map(({ game, left, stake, expires_at: expiresAt }) => element("p", { class: "notice" },
    `You have ${left} free round${left === 1 ? "" : "s"} of ${nameOf(game)}, at ${coins(stake)}, until ${when(expiresAt)}.`,
    link(`game/${game}`, "Play free", "button")));
  if (me.status === "active") return [...waiting, ...free, me.daily_bonus ? dailyCoins() : ""];
  const why = me.excluded_until ? `You have excluded yourself until ${when(me.excluded_until)}.` : "This account is blocked. Contact support.";
  return [...waiting, element("p", { class: "notice" }, why)];
}

function dailyCoins() {
  const { amount: gift, available_at: availableAt } = me.daily_bonus;
  if (new Date(availableAt) > new Date()) return element("p", {}, `Your next daily coins come ${when(availableAt)}.`);
  const notice = element("div", { class: "notice" }, "Your daily coins are ready.", form(`Claim ${coins(gift)}`, [], async () => {
    const claimed = await api.post("wallet/daily-bonus");
    showBalance(claimed.balance);
    notice.replaceChildren(`You got ${coins(claimed.amount)}. Come back tomorrow for more.`);
  }));
  return notice;
}

function card({ slug, name, kind, icon, rules, enabled, live_table: hasTable, rules_page: rulesPage }) {
  const ways = enabled
    ? [link(`game/${slug}`, "Play", "button"), hasTable && link(`table/${slug}`, "Live table", "button"), link(`practice/${slug}`, "Practice")]
    : ["Not taking bets"];
  return element("li", { class: `panel ${kind}-card` },
    element("span", { class: "icon", "aria-hidden": "true" }, icon),
    element("h2", {}, name),
    element("p", {}, `Stakes of ${amount(rules.stake.min)} to ${amount(rules.stake.max)}`),
    element("p", { class: "ways" }, ...ways, element("a", { href: rulesPage }, "Rules")));
}
