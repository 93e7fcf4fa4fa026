// This client bets on a seed pair that it started itself, with a client seed that the server could not foresee.

import { betOf } from "../fairness/check.js";
import { canonical } from "../fairness/stream.js";
import { gettext } from "../sdk/strings.js";
import { lasting } from "../storage.js";
import * as api from "./api.js";
import { me } from "./player.js";
import { button, link, say } from "./ui.js";

// This browser's own notes, which the server cannot change: client seeds by commitment, and its latest bets and actions by round.
const notes = (name) => JSON.parse(lasting.getItem(`evenhand.${name}.${me.id}`) ?? "{}");
function note(name, key, value) {
  const latest = Object.fromEntries(Object.entries(notes(name)).slice(-1000));
  lasting.setItem(`evenhand.${name}.${me.id}`, JSON.stringify({ ...latest, [key]: value }));
}

export const startedHere = ({ server_seed_hash, client_seed }) => notes("pairs")[server_seed_hash] === client_seed;

// Seeds that the server or a client made are long and hex.
export const wasTyped = ({ client_seed: seed }) => !/^[0-9a-f]{16,}$/.test(seed);

const upcoming = new Map(); // by player: the seeds and nonce of their next bet

// `send` places a bet that names these seeds, so the server refuses it if they have been rotated since they were read.
// `patience` is the bet's signal and deadline, which also hold for reading and rotating the seeds.
export async function onOwnPair(send, tell, patience, betAgain, mayRetry = true) {
  const seeds = upcoming.get(me.id) ?? await ownPair(tell, patience, betAgain);
  upcoming.delete(me.id);
  try {
    const round = await send(seeds);
    upcoming.set(me.id, { ...seeds, nonce: round.fairness.nonce + 1 });
    return round;
  } catch (error) {
    if (error.problem?.code === "seeds_changed" && mayRetry) return onOwnPair(send, tell, patience, betAgain, false);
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

async function ownPair(tell, patience, betAgain) {
  const current = await api.get("seeds", patience);
  if (startedHere(current) || notes("accepted")[current.server_seed_hash]) return current;
  const rotation = await rotate(current, undefined, patience).catch((error) => offerToKeep(current, error, betAgain));
  if (wasTyped(current)) {
    tell(gettext("Your client seed “{client_seed}” was set somewhere else, so this browser has replaced it with a random one.", current), " ", link("fairness", gettext("Choose your own")));
  }
  return rotation.current;
}

// A round that was begun elsewhere must not keep its player from the other games. But only the player can give up the guarantee.
function offerToKeep({ server_seed_hash }, error, betAgain) {
  if (!error.gameName) throw error;
  const accept = ({ target }) => {
    note("accepted", server_seed_hash, true);
    say(target.parentNode);
    betAgain();
  };
  const message = gettext("You have an unfinished round of {gameName} that was started elsewhere. Until you finish it, this browser cannot fully check that new rounds are fair.", error);
  throw Object.assign(new Error(message), { links: [...error.links, button(gettext("Play here anyway"), accept, "quiet")] });
}

const placed = (round, seeds) => canonical([round.rules_hash, round.bets ?? round.stake, round.selection ?? null,
  seeds.server_seed_hash, seeds.nonce, round.table_spin ? null : seeds.client_seed,
  ...seeds.beacon ? [seeds.beacon.chain, seeds.beacon.round] : [], ...seeds.hash_chain ? [seeds.hash_chain] : []]);

// The request's `body`, the `rulesHash` and the `seeds` are as they were before the bet was sent, so that an answer on any others shows.
// A live bet also has its `spin`, with its `fairness` and `seenAt`, the time when this browser first saw its commitment.
export async function noteBet(round, { body, rulesHash, seeds, spin }) {
  const { nonce } = round.fairness;
  const expected = spin?.fairness ?? (await wereUsed(seeds, nonce) ? { ...seeds, nonce } : seeds);
  note("bets", round.id, placed({ ...body, rules_hash: rulesHash }, expected));
  if (spin) note("live", round.id, { seenAt: spin.seenAt });
}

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
  if (bet) return bet === placed(betOf(round), round.fairness);
  return clientSeed !== undefined && clientSeed !== round.fairness.client_seed ? false : undefined;
}

export async function rotate(current, clientSeed = api.randomHex(16), patience = {}) {
  // Naming the pair to retire makes a retry harmless.
  const asked = { client_seed: clientSeed, server_seed_hash: current.server_seed_hash };
  const rotation = await api.post("seeds/rotate", asked, patience).catch(explain);
  const { server_seed_hash: committed, client_seed: taken } = rotation.current;
  if (committed !== current.next_server_seed_hash || taken !== clientSeed) {
    throw new Error(gettext("The new seeds are not the ones that were announced, so nothing was bet on them. Try again."));
  }
  note("pairs", committed, clientSeed);
  upcoming.delete(me.id);
  return rotation;
}

async function explain(error) {
  if (error.problem?.code !== "round_open") throw error;
  const { game, next } = await api.get(`rounds/${error.problem.round}`);
  const gameName = await api.nameOfGame(game);
  const message = gettext("Your seeds cannot be changed while your round of {gameName} is open.", { gameName });
  throw Object.assign(new Error(message), { gameName, links: next ? [link(`game/${game}`, gettext("Finish it first"), "button")] : [] });
}
