// This client bets only on a seed pair that it started itself, with a client seed that the server could not foresee.

import * as api from "./api.js";
import { me } from "./player.js";
import { link } from "./ui.js";

const key = () => `evenhand.pairs.${me.id}`;
const ownPairs = () => JSON.parse(localStorage.getItem(key()) ?? "{}"); // client seeds, by commitment

export const startedHere = ({ server_seed_hash, client_seed }) => ownPairs()[server_seed_hash] === client_seed;

// The server could have rotated since the last bet, so ask before each.
export async function requireOwnPair() {
  const current = await api.get("seeds");
  if (!startedHere(current)) await rotate(current);
}

export async function rotate(current, clientSeed = api.randomHex(16)) {
  // Naming the pair to retire makes a retry harmless.
  const asked = { client_seed: clientSeed, server_seed_hash: current.server_seed_hash };
  const rotation = await api.post("seeds/rotate", asked).catch(explain);
  const { server_seed_hash: committed, client_seed: taken } = rotation.current;
  if (committed !== current.next_server_seed_hash || taken !== clientSeed) {
    throw new Error("The new seeds are not the ones that were announced, so nothing was bet on them. Try again.");
  }
  const latest = Object.entries(ownPairs()).slice(-200);
  localStorage.setItem(key(), JSON.stringify({ ...Object.fromEntries(latest), [committed]: clientSeed }));
  return rotation;
}

async function explain(error) {
  if (error.problem?.code !== "round_open") throw error;
  const { game } = await api.get(`rounds/${error.problem.round}`);
  const message = "Your seeds cannot be changed while a round on them is open. ";
  throw Object.assign(new Error(message), { links: [link(`game/${game}`, "Finish it first")] });
}
