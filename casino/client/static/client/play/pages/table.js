// A game's live table. The table's spin is shown first; the player's own round adds their choice and their win.

import { coins, element } from "../../elements.js";
import { load } from "../../games.js";
import * as api from "../api.js";
import { tellOfRound } from "../launch.js";
import { realRounds } from "../rounds.js";
import { balanceNow, currencyOf, me, showBalance, showWinWhenTaken } from "../player.js";
import { complain, link, say, sleep } from "../ui.js";
import { heading, roomFor } from "./room.js";

const PHASES = { betting: "Place your bets", spinning: "No more bets", picking: "Players are choosing", settled: "Next spin" };

export async function liveTable(main, signal, slug) {
  let spin = await api.get(`tables/${slug}`);
  const game = await api.get(`games/${slug}/versions/${spin.rules_version}`);
  const [{ open }, { drawPastSpin }] = await Promise.all([load(game.kind, "controls"), load(game.kind, "draw")]);
  const [clock, message, past] = [element("h2", {}), element("p", { role: "status" }), element("ol", { class: "past", "aria-label": "Latest spins" })];
  const [view, source] = [open(game, roomFor(game, signal, message, true)), realRounds(game, signal)];
  const go = element("button", {}, "Place bet");
  let round = me.open_rounds.find((each) => each.game === slug && each.table_spin === spin.spin);
  let [placing, watching, seen] = [null, false, {}];

  function onsubmit(event) {
    event.preventDefault();
    placing ??= place().catch((error) => complain(message, error)).finally(() => (placing = null));
  }

  async function place() {
    round = await source.bet(view.bet(), { ...spin, seenAt: seen.at });
    showBalance(round.balance);
    say(message, `Your ${coins(round.stake)} are on spin ${round.table_spin}.`);
    showPhase();
  }

  function showPhase() {
    const seconds = Math.max(Math.ceil((new Date(spin.phase_ends_at) - new Date(spin.server_time)) / 1000), 0);
    const isClosed = spin.phase === "settled" && !spin.table_open;
    const awaitsBeacon = spin.phase === "betting" && spin.fairness.beacon && !seconds;
    const commitment = JSON.stringify([spin.fairness.server_seed_hash, spin.fairness.beacon?.round]);
    if (seen.commitment !== commitment) seen = { commitment, at: Date.now() };
    clock.replaceChildren(isClosed ? "This table is closed"
      : `Spin ${spin.spin}. ${awaitsBeacon ? "No more bets. Waiting for the public beacon" : `${PHASES[spin.phase]}: ${seconds} s`}`);
    go.disabled = spin.phase !== "betting" || awaitsBeacon || round?.table_spin === spin.spin;
    go.replaceChildren(go.disabled ? "Place bet" : `Place bet (${seconds} s)`);
  }

  // From the draw to the payout, while the loop below keeps `spin` current.
  async function watch({ spin: which, outcome, choosing }) {
    await placing;
    let mine = round?.table_spin === which ? round : null;
    const isOver = () => spin.spin !== which || spin.phase === "settled";
    view.reset?.(mine);
    if (mine) view.stage.scrollIntoView({ block: "nearest" });
    await view.show(outcome);
    while (mine ? mine.status !== "settled" : !isOver()) {
      if (mine?.next && !isOver()) mine = await choose(mine, isOver);
      await sleep(500, signal);
      if (mine && (isOver() || !mine.outcome && choosing)) mine = await api.get(`rounds/${mine.id}`);
    }
    await view.show(mine?.outcome ?? (await api.get(`tables/${slug}/spins/${which}`)).outcome);
    if (mine) {
      const balance = await balanceNow(mine.balance);
      showBalance(balance);
      if (me.external_wallet && mine.payout && balance === mine.balance) showWinWhenTaken(balance);
      const result = mine.payout ? element("strong", {}, `You won ${coins(mine.payout, currencyOf(mine.currency))} on spin ${which}.`) : `No win on spin ${which}.`;
      say(message, result, " ", link(`fairness/${mine.id}`, "Check this round"));
      tellOfRound(mine);
    }
    await showPast();
  }

  async function choose(mine, isOver) {
    const timeUp = new AbortController();
    const timer = setInterval(() => isOver() && timeUp.abort(), 200);
    try {
      return await source.act(mine, await view.ask(mine.next, AbortSignal.any([signal, timeUp.signal])));
    } catch (error) {
      if (error !== timeUp.signal.reason) throw error;
      say(message, "Time is up, so the choice is made for you.");
      return mine;
    } finally {
      clearInterval(timer);
    }
  }

  async function showPast() {
    const { results } = await api.get(`tables/${slug}/spins?limit=12`);
    past.replaceChildren(...results.map(({ outcome }) => drawPastSpin(game.rules, outcome)));
  }

  main.append(heading(game, false), element("div", { class: "room" }, element("section", { class: "panel" },
    clock, past, view.stage, message, element("form", { class: "controls", onsubmit }, element("fieldset", {}, ...view.controls, go)))));
  await showPast();
  for (let watched = 0; spin.rules_version === game.version || watching; spin = await api.get(`tables/${slug}`)) {
    showPhase();
    if (spin.outcome && spin.spin > watched && !watching) {
      [watched, watching] = [spin.spin, true];
      watch(spin).catch((error) => complain(message, error)).finally(() => (watching = false));
    }
    await sleep(500, signal);
  }
  dispatchEvent(new Event("changed")); // the table has new rules
}
