// The player's seeds, and checking a round. The server supplies the facts; this browser does the recomputing.

import { coins, element, showAmountsIn } from "../../elements.js";
import { check } from "../../fairness/check.js";
import { checkBeacon, checkBettors, dueAt } from "../../fairness/live-spins.js";
import { load } from "../../games.js";
import * as api from "../api.js";
import { currencyOf, me } from "../player.js";
import { firstSaw, isAsPlaced, rotate, sentSeed, startedHere, tookMyActions } from "../seeds.js";
import { field, form, link, panel } from "../ui.js";
import { pagedRounds } from "./history.js";

const facts = (entries) => element("dl", {}, ...Object.entries(entries).flatMap(([name, value]) =>
  [element("dt", {}, name), element("dd", {}, element("code", {}, value ?? "Hidden"))]));

export async function fairness(main, signal, roundId) {
  main.append(element("h1", {}, "Fairness"));
  if (/^[0-9a-f-]{36}$/.test(roundId) && me) return main.append(await oneRound(roundId, signal));
  main.append(element("p", {}, "Each round follows from a server seed, committed to beforehand, and a client seed made in this browser. "
    + "Once the server seed is revealed, this page recomputes the round by itself."));
  if (me) main.append(await yourSeeds(), panel("Your rounds", ...await pagedRounds()));
  main.append(anyRound(signal));
}

async function yourSeeds() {
  const seeds = await api.get("seeds");
  const origin = startedHere(seeds) ? "This browser started this pair." : "This browser did not start this pair, so it rotates before your next bet.";
  return panel("Your seeds", element("p", {}, origin),
    facts({ "Server seed's hash": seeds.server_seed_hash, "Next seed's hash": seeds.next_server_seed_hash, "Client seed": seeds.client_seed, "Next nonce": seeds.nonce }),
    rotation("Rotate, and reveal the server seed", [field("New client seed (empty for a random one)", { name: "seed", maxlength: 64 })]));
}

const rotation = (label, fields) => form(label, fields, async ({ seed }) => {
  await rotate(await api.get("seeds"), seed || undefined);
  dispatchEvent(new Event("changed"));
});

async function oneRound(roundId, signal) {
  const [round, events] = await Promise.all([api.get(`rounds/${roundId}`), api.everything(`rounds/${roundId}/events`)]);
  return report(round, signal, events.find((event) => event.data.seal)?.data.seal ?? null, events[0].data);
}

function anyRound(signal) {
  const result = element("div", {});
  const text = element("label", { class: "wide" }, "A round's JSON, as the API gives it", element("textarea", { name: "text", rows: 4, required: true }));
  return panel("Check anyone's round", form("Check", [text], async (values) => {
    result.replaceChildren();
    try {
      const round = JSON.parse(values.text.trim());
      if (!round.fairness.server_seed) throw new TypeError();
      result.replaceChildren(await report(round, signal));
    } catch (error) {
      const isMalformed = [SyntaxError, TypeError, RangeError].some((kind) => error instanceof kind);
      throw isMalformed ? new Error("That is not a whole round with a revealed server seed.") : error;
    }
  }), result);
}

// `seal` and `opened`, the first event, are known only for the player's own rounds.
async function report(round, signal, seal, opened) {
  if (round.status === "settled" && round.outcome === null) {
    return panel("Not checked", element("p", {}, "Its game is out of order. The round can be checked once that is mended."));
  }
  const game = await api.get(`games/${encodeURIComponent(round.game)}/versions/${Number(round.rules_version)}`);
  const { draw } = await load(game.kind, "draw");
  const seeds = round.fairness;
  const { outcome, verdict } = seeds.server_seed ? await recomputed(round, game.rules, seal, opened) : { outcome: round.outcome, verdict: hidden(round) };
  signal.throwIfAborted(); // or the next page would show its amounts in this round's currency
  const code = round.currency ?? "COIN";
  showAmountsIn(currencyOf(code) ?? { code: code === "COIN" ? code : `of ${code}'s smallest unit`, decimals: 0 });
  return element("div", {}, verdict, panel(`${game.name}, for ${coins(round.stake)}${round.free_rounds ? ", free" : ""}`, outcome && draw(game.rules, outcome, round),
    facts({ "Server seed's hash": seeds.server_seed_hash, "Server seed": seeds.server_seed, "Client seed": seeds.client_seed, Nonce: seeds.nonce,
      ...seeds.beacon && { "Beacon's round": seeds.beacon.round, "Beacon's signature": seeds.beacon.signature } })));
}

async function recomputed(round, rules, seal, opened) {
  if (!crypto.subtle) throw new Error("A browser offers WebCrypto only over HTTPS, or on localhost.");
  const { outcome, checks } = await check(round, rules, seal);
  if (round.table_spin || round.fairness.beacon || opened?.table_spin || (me && firstSaw(round))) checks.push(...await checkSpin(round, opened));
  const asPlaced = me ? isAsPlaced(round) : undefined;
  if (asPlaced !== undefined) checks.push(["The bet, rules, seeds and nonce are those that this browser noted before betting", asPlaced]);
  const asSent = me ? tookMyActions(round) : undefined;
  if (asSent !== undefined) checks.push(["The moves are those that this browser sent", asSent]);
  const holds = checks.every(([, passed]) => passed);
  const verdict = panel(holds ? "This round is right" : "This round is wrong",
    element("ul", { class: "checks" }, ...checks.map(([claim, passed]) =>
      element("li", { class: passed ? "passed" : "error" }, `${passed ? "✓" : "✗ Not so:"} ${claim}`))),
    element("p", {}, "Below is the round as this browser computed it.",
      asPlaced === undefined && " It did not place this bet, so it takes the server's word for which seeds were committed."),
    round.fairness.beacon ? whenCommitted(round) : null);
  return { outcome, verdict };
}

async function checkSpin(round, opened) {
  if (round.table_spin !== round.fairness.nonce) return [["Its nonce is the number of its spin", false]];
  const path = `tables/${encodeURIComponent(round.game)}/spins/${Number(round.table_spin)}`;
  const spin = opened ? null : await api.get(path);
  const committed = opened ? opened.beacon : spin.fairness.beacon && { ...spin.fairness.beacon, betting_ends_at: spin.betting_ends_at };
  if (committed || round.fairness.beacon) return checkBeacon(round, committed);
  const own = opened && { table_seq: opened.table_seq, client_seed: sentSeed(round) ?? opened.client_seed };
  return checkBettors(round, (await api.get(`${path}/first-bettors`)).results, own);
}

// It rests on this device's clock, which may be wrong, so it is not among the checks.
function whenCommitted(round) {
  const seenAt = me && firstSaw(round);
  if (!seenAt) return element("p", {}, "This browser did not see the spin before its beacon was due, so it takes the server's word for when it was committed.");
  return seenAt < dueAt(round.fairness.beacon.round)
    ? element("p", {}, "This browser saw the spin's commitment before its beacon was due.")
    : element("p", { class: "error" }, "By this device's clock, the beacon was already public when this browser first saw the spin. If the clock is right, the house could have steered it.");
}

function hidden(round) {
  if (round.table_spin) return panel("Not yet revealed", element("p", {}, "A table reveals its seed once all the spin's bets are settled."));
  if (round.status !== "settled") return panel("Still open", link(`game/${round.game}`, "Finish the round", "button"));
  return panel("Not yet revealed", element("p", {}, "Its server seed is hidden until you stop using it."), rotation("Rotate my seeds, and check", []));
}
