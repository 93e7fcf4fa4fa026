// The games, the daily coins, and any round that is waiting.

import { brand } from "../../brand.js";
import { loadStyle } from "../../games.js";
import { coins, when } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { stakesOf } from "../../sdk/fields.js";
import { gettext, ngettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { moment, noteBalance } from "../balance.js";
import { JackpotBoard } from "../jackpots.js";
import { me, refresh, whyNoBets } from "../player.js";
import { shelves } from "../shelves.js";
import { form, link, notice, rulesLink } from "../ui.js";
import { changesFreeRounds } from "../updates.js";

export async function lobby(main, signal) {
  const [games, { is_ordered: isOrdered, categories = [] }, jackpots] = await Promise.all([api.everything("games"), me ? api.get("lobby") : {}, me ? JackpotBoard.load() : new JackpotBoard([])]);
  const card = (game) => cardOf(game, jackpots.namesOn(game.slug));
  await Promise.all(games.filter((game) => game.enabled).map((game) => loadStyle(game.kind)));
  const top = element("div", {}, ...(me ? await notices(games) : [welcome()]));
  main.append(element("h1", {}, gettext("Games")), top, jackpots.element,
    games.length ? shelves(isOrdered ? games : mixed(games), { card, categories, hasSearch: Boolean(brand || categories.length) }) : element("p", {}, gettext("There are no games here yet.")));
  return async (name, data) => {
    jackpots.takeEvent(name, data);
    if (changesFreeRounds(name, data, me) && await refresh() && !signal.aborted) top.replaceChildren(...await notices(games));
  };
}

// One of each kind in turn, so that the first screen shows the range.
function mixed(games) {
  const turn = (game) => games.filter(({ kind }) => kind === game.kind).indexOf(game);
  return games.toSorted((one, other) => other.enabled - one.enabled || turn(one) - turn(other) || other.kind.localeCompare(one.kind));
}

const welcome = () => notice(gettext("Every round can be checked by anyone. Try any game in practice, or play for virtual coins."),
  link("sign-in", gettext("Sign in or sign up"), "button"));

async function notices(games) {
  const nameOf = (slug) => games.find((game) => game.slug === slug)?.name ?? api.nameOfGame(slug);
  const waiting = await Promise.all(me.open_rounds.map(async (round) => notice(gettext("You have a round of {game} open.", { game: await nameOf(round.game) }),
    link(`${round.table_spin ? "table" : "game"}/${round.game}`, gettext("Go back to it"), "button"))));
  if (whyNoBets(me)) return [...waiting, notice(whyNoBets(me))];
  const playable = me.free_rounds.filter(({ game }) => games.some(({ slug }) => slug === game)); // The brand may have dropped a game.
  const free = await Promise.all(playable.map(async ({ game, left, stake, expires_at: expiresAt }) => notice(
    ngettext("You have {count} free round of {game}, at {stake}, until {time}.", "You have {count} free rounds of {game}, at {stake}, until {time}.",
      left, { game: await nameOf(game), stake: coins(stake), time: when(expiresAt) }),
    link(`game/${game}`, gettext("Play free"), "button"))));
  return [...waiting, ...free, me.daily_bonus ? dailyCoins() : ""];
}

function dailyCoins() {
  const { amount: gift, available_at: availableAt } = me.daily_bonus;
  if (new Date(availableAt) > new Date()) return element("p", { class: "muted" }, gettext("Your next daily coins come on {time}.", { time: when(availableAt) }));
  const offer = notice(gettext("Your daily coins are ready."), form(gettext("Claim {coins}", { coins: coins(gift) }), [], async () => {
    const askedAt = moment();
    const claimed = await api.post("wallet/daily-bonus");
    noteBalance(claimed, askedAt);
    offer.replaceChildren(gettext("You got {coins}. There will be more tomorrow.", { coins: coins(claimed.amount) }));
  }));
  offer.setAttribute("aria-live", "polite");
  return offer;
}

function cardOf(game, jackpots) {
  const { slug, name, kind, icon, rules, stake, enabled, live_table: hasTable, live_only: isLiveOnly } = game;
  const way = (room, text, look) => element("a", { href: `#/${room}/${slug}`, class: look, "aria-label": `${text}: ${name}` }, text);
  return element("li", { "data-kind": kind, "data-game": rules.variant_of ?? slug, class: !enabled && "closed" },
    element("div", { class: "art", "aria-hidden": "true" }, icon),
    element("h2", {}, name),
    jackpots.length > 0 && element("p", { class: "has-jackpots" }, ngettext("Jackpot: {names}", "Jackpots: {names}", jackpots.length, { names: jackpots.join(", ") })),
    element("p", { class: "muted" }, enabled ? gettext("Stakes of {min} to {max}", { min: stakesOf(stake)[0][1], max: stakesOf(stake).at(-1)[1] }) : gettext("Not taking bets")),
    enabled && element("p", { class: "ways" }, isLiveOnly ? way("table", gettext("Play live"), "button play") : way("game", gettext("Play"), "button play"),
      hasTable && !isLiveOnly && way("table", gettext("Live"), "button live")),
    element("p", { class: "links" }, enabled && !isLiveOnly && !me?.excluded_until && way("practice", gettext("Practice")), rulesLink(game, gettext("Rules"), { "aria-label": `${gettext("Rules")}: ${name}` })));
}
