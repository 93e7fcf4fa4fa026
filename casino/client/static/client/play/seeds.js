// This client bets on a seed pair that it started itself, with a client seed that the server could not foresee.

import { element } from "../elements.js";
import { canonical } from "../fairness/stream.js";
import * as api from "./api.js";
import { me } from "./player.js";
import { lasting } from "./storage.js";
import { link } from "./ui.js";

// This browser's own notes, which the server cannot change: client seeds by commitment, and its latest bets and actions by round.
const notes = (name) => JSON.parse(lasting.getItem(`evenhand.${name}.${me.id}`) ?? "{}");
function note(name, key, value) {
  const latest = Object.fromEntries(Object.entries(notes(name)).slice(-1000));
  lasting.setItem(`evenhand.${name}.${me.id}`, JSON.stringify({ ...latest, [key]: value }));
}

export const startedHere = ({ server_seed_hash, client_seed }) => notes("pairs")[server_seed_hash] === client_seed;

const upcoming = new Map(); // by player: the seeds and nonce of their next bet

// `send` places a bet that names these seeds, so the server refuses it if they have been rotated since they were read.
export async function onOwnPair(send, mayRetry = true) {
  const seeds = upcoming.get(me.id) ?? await ownPair();
  upcoming.delete(me.id);
  try {
    const round = await send(seeds);
    const { nonce } = round.fairness;
    upcoming.set(me.id, round.table_spin ? seeds : { ...seeds, nonce: nonce + 1 });
    return [round, round.table_spin || !await wereUsed(seeds, nonce) ? seeds : { ...seeds, nonce }];
  } catch (error) {
    if (error.problem?.code === "seeds_changed" && mayRetry) return onOwnPair(send, false);
    throw error;
  }
}

// Whether the nonces from the expected one up to this went on the player's own bets, from another tab or program.
async function wereUsed({ server_seed_hash, nonce: expected }, nonce) {
  const used = new Set();
  const missing = () => nonce - expected - used.size;
  for (let path = "rounds"; path && missing() > 0;) {
    const page = await api.get(path);
    for (const { fairness } of page.results) {
      if (fairness.server_seed_hash === server_seed_hash && fairness.nonce >= expected && fairness.nonce < nonce) used.add(fairness.nonce);
    }
    path = api.nextPage(page);
  }
  return missing() === 0;
}

async function ownPair() {
  const current = await api.get("seeds");
  if (startedHere(current) || notes("accepted")[current.server_seed_hash]) return current;
  return (await rotate(current).catch((error) => offerToKeep(current, error))).current;
}

// A round of a game that is out of order cannot be finished, and must not keep its player from the others.
function offerToKeep({ server_seed_hash }, error) {
  if (!error.isStuck) throw error;
  const onclick = ({ target }) => {
    note("accepted", server_seed_hash, true);
    target.parentNode.replaceChildren("You can bet now.");
  };
  const message = "This browser did not choose your seeds, and cannot change them while a round on them is held up. ";
  throw Object.assign(new Error(message), { links: [element("button", { type: "button", onclick }, "Play on these seeds")] });
}

const placed = (round, seeds) => canonical([round.rules_hash, round.bets ?? round.stake, round.selection ?? null,
  seeds.server_seed_hash, seeds.nonce, round.table_spin ? null : seeds.client_seed,
  ...seeds.beacon ? [seeds.beacon.chain, seeds.beacon.round] : []]);

// `asked` and `seeds` are as they were before the bet was sent, so that an answer on any others shows.
export const noteBet = (round, asked, seeds) => note("bets", round.id, placed(asked, seeds));

// For a live bet: the client seed that it was sent with, and when this browser first saw its spin's commitment.
export const noteLiveBet = ({ id }, clientSeed, seenAt) => note("live", id, { clientSeed, seenAt });
export const sentSeed = ({ id }) => notes("live")[id]?.clientSeed;
export const firstSaw = ({ id }) => notes("live")[id]?.seenAt;

export const noteAction = ({ id }, step, action) => note("actions", id, { ...notes("actions")[id], [step]: action });

// Whether the round took each action that this browser was told it had taken. Undefined if it sent none.
export function tookMyActions({ id, actions }) {
  const sent = notes("actions")[id];
  return sent && Object.entries(sent).every(([step, action]) => canonical(action) === canonical(actions?.[step] ?? null));
}

// Undefined where this browser has no note to compare with.
export function isAsPlaced(round) {
  const [bet, clientSeed] = [notes("bets")[round.id], notes("pairs")[round.fairness.server_seed_hash]];
  if (bet) return bet === placed(round, round.fairness);
  return clientSeed !== undefined && clientSeed !== round.fairness.client_seed ? false : undefined;
}

export async function rotate(current, clientSeed = api.randomHex(16)) {
  // Naming the pair to retire makes a retry harmless.
  const asked = { client_seed: clientSeed, server_seed_hash: current.server_seed_hash };
  const rotation = await api.post("seeds/rotate", asked).catch(explain);
  const { server_seed_hash: committed, client_seed: taken } = rotation.current;
  if (committed !== current.next_server_seed_hash || taken !== clientSeed) {
    throw new Error("The new seeds are not the ones that were announced, so nothing was bet on them. Try again.");
  }
  note("pairs", committed, clientSeed);
  upcoming.delete(me.id);
  return rotation;
}

async function explain(error) {
  if (error.problem?.code !== "round_open") throw error;
  const { game, next, status } = await api.get(`rounds/${error.problem.round}`);
  const message = "Your seeds cannot be changed while a round on them is open. ";
  throw Object.assign(new Error(message), { isStuck: !next && status !== "settled", links: [link(`game/${game}`, "Finish it first")] });
}
