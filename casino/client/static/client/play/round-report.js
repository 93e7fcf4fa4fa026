// One round, checked. The server supplies the facts; this browser does the recomputing.

import { betOf, check, recomputeTable } from "../fairness/check.js";
import { checkHashChain } from "../fairness/hash-chains.js";
import { checkBeacon, checkBettors, dueAt } from "../fairness/live-spins.js";
import { canonical } from "../fairness/stream.js";
import { load } from "../games.js";
import { coins, showAmountsIn } from "../sdk/amounts.js";
import { element } from "../sdk/elements.js";
import { field } from "../sdk/fields.js";
import { gettext } from "../sdk/strings.js";
import * as api from "./api.js";
import { earlyEndOf } from "./hash-chains.js";
import { currencyOf, me } from "./player.js";
import { whoFinished } from "./results.js";
import { seedFields, seedsIn } from "./seed-fields.js";
import { firstSaw, isAsPlaced, rotate, sentSeed, startedHere, tookMyActions, wasTyped } from "./seeds.js";
import { form, link, panel, reopen } from "./ui.js";

export const facts = (entries) => element("dl", {}, ...entries.flatMap(([name, value]) =>
  [element("dt", {}, name), element("dd", {}, value === null ? gettext("Hidden") : element("code", {}, value))]));

// The house has seen the present client seed, so the next pair needs a new one.
export const rotation = (label, current) => form(label, [
  wasTyped(current) && element("p", {}, gettext("This replaces your client seed, “{client_seed}”.", current)),
  field(gettext("New client seed (empty for a random one)"), { name: "seed", maxlength: 64, autocomplete: "off" }),
], async ({ seed }) => {
  const { revealed } = await rotate(await api.get("seeds"), seed || undefined);
  reopen(element("span", {}, gettext("Your server seed is revealed:"), " ", element("code", {}, revealed.server_seed)));
});

// `seal` and `opened`, the first event, are known only for the player's own rounds.
// `waiting` is an element in which to show the progress of a long check.
export async function report(round, signal, waiting, seal, opened) {
  if (round.status === "settled" && round.outcome === null) {
    return panel(gettext("Not checked"), element("p", {}, gettext("Its game is out of order. The round can be checked once that is mended.")));
  }
  const game = await api.get(`games/${encodeURIComponent(round.game)}/versions/${Number(round.rules_version)}`);
  const { draw } = await load(game.kind, "draw");
  const seeds = round.fairness;
  const table = `tables/${encodeURIComponent(round.game)}`;
  const shown = seeds.server_seed && game.live_only && (await api.get(`${table}/spins/${Number(round.table_spin)}`)).outcome;
  const ofTable = shown && crypto.subtle && await recomputeTable(game.rules, seeds, shown);
  const pot = seeds.server_seed && seeds.pot_hash && (await api.get(`${table}/pots/${encodeURIComponent(seeds.pot_hash)}`)).results;
  const fetchBookFile = async (name) => (await api.get(`book-files/${encodeURIComponent(name)}`)).text;
  const inFull = { ...round, fairness: { ...seeds, pot, fetchBookFile } };
  const { outcome, verdict } = seeds.server_seed ? await recomputed(inFull, game.rules, seal, opened, ofTable && { ofTable, shown }, { signal, waiting }) : { outcome: round.outcome, verdict: await hidden(round) };
  signal.throwIfAborted(); // or the next page would show its amounts in this round's currency
  const code = round.currency ?? "COIN";
  showAmountsIn(currencyOf(code) ?? { code: code === "COIN" ? code : gettext("of {code}’s smallest unit", { code }), decimals: 0 });
  const values = { game: game.name, stake: coins(round.stake) };
  const drawn = (shown) => element("div", { "data-kind": game.kind, "data-game": game.rules.variant_of ?? game.slug }, shown && draw(game.rules, shown, betOf(round)));
  return element("div", {}, verdict,
    panel(round.free_rounds ? gettext("{game}, for {stake}, free", values) : gettext("{game}, for {stake}", values),
      furtherStakes(round), whoFinished(round) && element("p", {}, whoFinished(round)), drawn(outcome),
      ofTable && element("div", { "data-kind": game.kind }, element("h3", {}, gettext("The whole spin")), draw(game.rules, ofTable)), facts([
        [gettext("Server seed’s hash"), seeds.server_seed_hash], [gettext("Server seed"), seeds.server_seed], [gettext("Client seed"), seeds.client_seed], [gettext("Nonce"), seeds.nonce],
        ...seeds.hash_chain ? [[gettext("Hash chain’s commitment"), seeds.hash_chain.commitment]] : [],
        ...seeds.beacon ? [[gettext("Beacon’s round"), seeds.beacon.round], [gettext("Beacon’s signature"), seeds.beacon.signature]] : [],
      ])),
    seeds.server_seed && experiment(inFull, game.rules, drawn), seeds.server_seed && opened && forOthers(round));
}

function furtherStakes(round) {
  const first = betOf(round).stake;
  const values = { first: coins(first), further: coins(round.stake - first) };
  return round.stake > first && element("p", {}, gettext("The first stake was {first}, and further stakes came to {further}.", values));
}

function verdictOf(checks, right, wrong, ...more) {
  const holds = checks.every(([, passed]) => passed);
  const verdict = panel(holds ? right : wrong, element("ul", { class: "checks" }, ...checks.map(([claim, passed]) =>
    element("li", { class: passed ? "passed" : "error" }, passed ? `✓ ${claim}` : `✗ ${gettext("Not so: {claim}", { claim })}`))), ...more);
  verdict.classList.add(holds ? "right" : "wrong");
  return verdict;
}

async function recomputed(round, rules, seal, opened, spin, work) {
  if (!crypto.subtle) throw new Error(gettext("A browser can check a round only on a secure (https) address."));
  const { outcome, checks } = await withProgress(gettext("Dealing to every bet in the pot again…"), work, (onProgress) => check(round, rules, seal, onProgress));
  const isLive = round.table_spin || round.fairness.beacon || round.fairness.hash_chain || opened?.table_spin || (me && firstSaw(round));
  const chains = isLive ? await api.everything(`tables/${encodeURIComponent(round.game)}/hash-chains`) : [];
  const chain = chains.find((each) => each.first_spin <= round.table_spin);
  if (isLive) checks.push(...await checkSpin(round, opened, chain, work));
  // A bet that was lost looks the same however early its spin ended, so the spin's own outcome is checked too.
  if (spin) checks.push([gettext("The table showed the result that follows from the seeds"), canonical(spin.shown) === canonical(spin.ofTable)]);
  const asPlaced = me ? isAsPlaced(round) : undefined;
  if (asPlaced !== undefined) checks.push([gettext("The bet, rules, seeds and nonce are those that this browser noted before betting"), asPlaced]);
  const asSent = me ? tookMyActions(round) : undefined;
  if (asSent !== undefined) checks.push([gettext("The moves are those that this browser sent"), asSent]);
  const caveat = asPlaced === undefined ? gettext("It did not place this bet, so it takes the server’s word for which seeds were committed.")
    : !round.table_spin && !startedHere(round.fairness) && gettext("It did not choose the client seed, so it cannot vouch that the house had not seen it.");
  return {
    outcome,
    verdict: verdictOf(checks, gettext("This round is right"), gettext("This round is wrong"),
      element("p", {}, gettext("Below is the round as this browser computed it."), " ", caveat), round.fairness.beacon ? whenCommitted(round) : null,
      chain?.ended_early && element("p", { class: "warning" }, earlyEndOf(chain))),
  };
}

// Runs a check that may be long. It is given a function to call with the share that it has done.
function withProgress(text, { signal, waiting }, run) {
  const bar = element("progress", {});
  const label = element("label", {}, text, bar);
  return run((done) => {
    signal.throwIfAborted();
    bar.value = done;
    waiting.append(label);
  }).finally(() => label.remove());
}

// `chain` is the hash chain that the table lists for the round's spin, if it lists one.
async function checkSpin(round, opened, chain, work) {
  if (round.table_spin !== round.fairness.nonce) return [[gettext("Its nonce is the number of its spin"), false]];
  const path = `tables/${encodeURIComponent(round.game)}/spins/${Number(round.table_spin)}`;
  const spin = opened ? null : await api.get(path);
  const committed = opened ? opened.beacon : spin.fairness.beacon && { ...spin.fairness.beacon, betting_ends_at: spin.betting_ends_at };
  const ofChain = chain || round.fairness.hash_chain ? await checkChain(round, chain, work) : [];
  if (committed || round.fairness.beacon) return [...ofChain, ...await checkBeacon(round, committed)];
  if (ofChain.length) return ofChain;
  const own = opened && { table_seq: opened.table_seq, client_seed: sentSeed(round) ?? opened.client_seed };
  return checkBettors(round, (await api.get(`${path}/first-bettors`)).results, own);
}

async function checkChain(round, listed, work) {
  const named = round.fairness.hash_chain;
  if (named?.commitment !== listed?.commitment || named.first_spin !== listed.first_spin) return [[gettext("Its hash chain is the one that the table lists for its spin"), false]];
  return withProgress(gettext("Following the hash chain back to its first spin…"), work, (onProgress) => checkHashChain(round, work.signal, onProgress));
}

// It rests on this device's clock, which may be wrong, so it is not among the checks.
function whenCommitted(round) {
  const seenAt = me && firstSaw(round);
  if (!seenAt) return element("p", {}, gettext("This browser did not see the spin before its beacon was due, so it takes the server’s word for when it was committed."));
  return seenAt < dueAt(round.fairness.beacon.round)
    ? element("p", {}, gettext("This browser saw the spin’s commitment before its beacon was due."))
    : element("p", { class: "error" }, gettext("By this device’s clock, the beacon was already public when this browser first saw the spin. If the clock is right, the house could have steered it."));
}

async function hidden(round) {
  const notYet = (...content) => panel(gettext("Not yet revealed"), ...content);
  if (round.table_spin) return notYet(element("p", {}, gettext("A table reveals its seed once the spin has settled.")));
  if (round.status !== "settled") return panel(gettext("Still open"), link(`game/${round.game}`, gettext("Finish the round"), "button"));
  return notYet(element("p", {}, gettext("Its server seed is hidden until you stop using it.")), rotation(gettext("Rotate my seeds, and check"), await api.get("seeds")));
}

// So that a player can see the checks fail.
function experiment(round, rules, drawn) {
  const result = element("div", { "aria-live": "polite" });
  async function tryThem(values) {
    result.replaceChildren();
    // On other seeds, the round's moves may lead somewhere else, or run out.
    const played = await check({ ...round, fairness: { ...round.fairness, ...seedsIn(values) } }, rules).catch(() => null);
    const checks = played?.checks ?? [[gettext("The outcome follows from the seeds"), false]];
    result.append(verdictOf(checks, gettext("These seeds give this round"), gettext("These seeds do not give this round"), drawn(played?.outcome)));
  }
  return element("details", { class: "panel" }, element("summary", {}, gettext("Change a seed, and see the check fail")),
    form(gettext("Try these seeds"), seedFields(round.fairness), tryThem, "quiet"), result);
}

// Without the balance, which is nobody else's business.
function forOthers({ balance: _, ...round }) {
  const text = element("textarea", { readonly: true, rows: 4 }, JSON.stringify(round));
  async function copy() {
    text.select();
    return navigator.clipboard.writeText(text.value).then(() => gettext("Copied."), () => gettext("It is selected, so copy it as you would any text."));
  }
  return element("details", { class: "panel" }, element("summary", {}, gettext("Let someone else check it")),
    form(gettext("Copy"), [element("label", { class: "wide" }, gettext("Send them this, to paste into the fairness page"), text)], copy, "quiet"));
}
