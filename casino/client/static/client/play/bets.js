// Sending a bet, and making sure that its player is shown what became of it.
//
// This tab keeps a record of each room's latest bet, from before it is sent until its result has been shown. If the
// player leaves or reloads in between, the next page finds the record and tells them. A room is named by its path,
// such as "game/keno". A record holds the bet's idempotency key until the server has answered, and then the round's id.

import { gettext } from "../sdk/strings.js";
import { ofThisTab } from "../storage.js";
import * as api from "./api.js";
import { me } from "./player.js";
import { Refusal } from "./refusals.js";
import { resultOf } from "./results.js";
import { noteBet } from "./seeds.js";
import { link, notice } from "./ui.js";

const storageKey = () => `evenhand.unshown.${me.id}`;
const records = () => JSON.parse(ofThisTab.getItem(storageKey()) ?? "{}");
const setRecord = (room, record) => ofThisTab.setItem(storageKey(), JSON.stringify({ ...records(), [room]: record }));

export const rememberRound = (room, round) => setRecord(room, { roundId: round.id });
export const forgetRound = (room) => setRecord(room, undefined);

// Sends a bet until it is answered or `patience` runs out, and returns its round. `bet` is as `noteBet` takes it.
// When this throws a refusal, the bet has not been placed and never will be. `tell` is given news for the player.
export async function sendBet(room, bet, patience, tell) {
  const { signal } = patience;
  const key = api.randomHex(16);
  signal.throwIfAborted();
  setRecord(room, { key, bet });
  const round = await api.post("rounds", bet.body, { ...patience, key }).catch(async (error) => {
    signal.throwIfAborted();
    if (error.mayHaveArrived) {
      tell(gettext("There was no answer, so your bet is no longer being sent. Checking whether it arrived…"));
      const placed = await cancel(key, signal).finally(() => tell());
      if (placed) return placed;
    }
    forgetRound(room);
    throw error;
  });
  await noteBet(round, bet);
  signal.throwIfAborted();
  rememberRound(room, round);
  return round;
}

// Returns the round that this room was showing when the player left it or reloaded, if there was one.
export async function unshownRound(room, signal) {
  const { roundId } = records()[room] ?? {};
  return roundId && (await readRound(room, roundId, signal));
}

// Returns a notice for each bet whose fate the player has not seen. `path` is that of the page that is being opened:
// a game's room shows its own round on its stage, so that round gets no notice.
export async function unshownBets(path, signal) {
  const notices = [];
  const finished = [];
  for (const [room, { key, bet, roundId }] of Object.entries(records())) {
    const isShownHere = room === path && room.startsWith("game/");
    if (roundId && (isShownHere || me.open_rounds.some(({ id }) => id === roundId))) continue;
    const round = roundId ? await readRound(room, roundId, signal) : await cancel(key, signal);
    if (round && bet) {
      await noteBet(round, bet);
      rememberRound(room, round);
    }
    if (round ? isShownHere : roundId) continue;
    notices.push(await describe(room, round));
    if (!round || round.status === "settled") finished.push(room);
  }
  signal.throwIfAborted();
  finished.forEach(forgetRound);
  return notices;
}

// Returns the round of the bet that was sent with this key, or null once the server has promised not to accept it.
async function cancel(key, signal) {
  const { round } = await api.post("rounds/cancel", undefined, { key, signal, deadline: Infinity });
  return round;
}

// A round can be gone after the server's database has been restored. Its record is then dropped.
async function readRound(room, roundId, signal) {
  try {
    return await api.get(`rounds/${roundId}`, { signal });
  } catch (error) {
    if (!(error instanceof Refusal) || error.problem.code !== "not_found") throw error;
    forgetRound(room);
    return null;
  }
}

async function describe(room, round) {
  const game = await api.nameOfGame(room.split("/")[1]);
  if (!round) return notice(gettext("Your last bet on {game} was not placed, and nothing was staked.", { game }));
  if (round.status !== "settled") {
    const text = gettext("Your last bet on {game} was placed, and its round is still open.", { game });
    return notice(text, link(room, gettext("Go back to it"), "button"));
  }
  const text = gettext("Your last bet on {game} was played. {result}", { game, result: resultOf(round) });
  return notice(text, link(`fairness/${round.id}`, gettext("Check this round")));
}
