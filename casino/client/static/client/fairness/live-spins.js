// Where a live spin's client seed came from: a public beacon, or its first bettors. Each check comes with its result.

import { gettext } from "../sdk/strings.js";
import { sha256 } from "./stream.js";

// drand's quicknet. The key is this page's own copy, never the server's word.
const QUICKNET = {
  hash: "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
  key: "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451"
    + "0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
  genesis: 1692803367_000,
  period: 3000,
};
const DOMAIN = "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";
const MARGIN = 2000;
const FIRST_BETTORS = 3;

export const dueAt = (round) => QUICKNET.genesis + (round - 1) * QUICKNET.period;

// `committed` has the `chain`, `round` and `betting_ends_at` that the spin had before its draw.
export async function checkBeacon({ fairness: { beacon, client_seed: clientSeed }, created_at: placedAt }, committed) {
  if (!beacon || !committed) return [[gettext("The spin was drawn on the beacon that it committed to"), false]];
  if (beacon.chain !== QUICKNET.hash) return [[gettext("Its beacon is drand's quicknet, not a chain that the house could run itself"), false]];
  const { bytesOf, hash, hexOf, isSigned } = await import("./bls.js");
  const message = await hash(bytesOf(BigInt(beacon.round).toString(16).padStart(16, "0")));
  const hasSigned = await isSigned(QUICKNET.key, message, DOMAIN, beacon.signature);
  const [due, earliest] = [dueAt(beacon.round), Date.parse(committed.betting_ends_at) + MARGIN];
  return [
    [gettext("Beacon {round} has the signature of drand's quicknet", beacon), hasSigned],
    [gettext("The spin's client seed is that beacon's randomness"), hasSigned && hexOf(await hash(bytesOf(beacon.signature))) === clientSeed],
    [gettext("It is the beacon that the spin committed to"), beacon.chain === committed.chain && beacon.round === committed.round],
    // A browser drops microseconds, so the very last millisecond counts both ways.
    [gettext("It was the first that fell due after betting closed"), earliest <= due && due <= earliest + QUICKNET.period && Date.parse(placedAt) < due],
  ];
}

// `own` is the bet's first event, if this is its player's browser.
export async function checkBettors({ fairness }, bettors, own) {
  const isInOrder = bettors.length <= FIRST_BETTORS && bettors.every((each, index) => (bettors[index - 1]?.table_seq ?? 0) < each.table_seq);
  const checks = [[gettext("The spin's client seed is made of its first bettors' seeds"),
    isInOrder && bettors.length > 0 && bettors.map((each) => each.digest).join() === fairness.client_seed]];
  if (!own) return checks;
  if (bettors.length === FIRST_BETTORS && own.table_seq > bettors.at(-1).table_seq) return [...checks, [gettext("Three bets came before yours, so your seed is not among them"), true]];
  const digest = await sha256(own.client_seed);
  return [...checks, [gettext("Your own seed is among them, in its place"), bettors.some((each) => each.table_seq === own.table_seq && each.digest === digest)]];
}
