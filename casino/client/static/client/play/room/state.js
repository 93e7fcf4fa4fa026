// All that a room knows: the player's rounds, and a table's spin. Only what the server says is put here, and the room is drawn from it.

import { untilLeft } from "../../sdk/timing.js";
import * as api from "../api.js";
import { lowerHeldBalance, moment, noteBalance } from "../balance.js";
import { changesFreeRounds, followUpdates } from "../updates.js";

const RECHECK = 2000; // milliseconds for which news may be late before it is asked for
const MOST_ROUNDS = 200;

export const isSettled = ({ status }) => status === "settled";
// While its game is out of order, a round comes without these.
export const isHeldUp = (round) => !["pending", "awaiting_table"].includes(round.status) && !(isSettled(round) ? round.outcome : round.next);

export class RoomState {
  rounds = new Map();
  spin = null;
  isCutOff = false; // whether the stream has ended since the last news of the spin
  #listeners = new Set();
  #serversLead = 0;
  #isConnected = false;
  #mayHaveMissed = true;

  // `player` is as `GET me` gives it. Practice has none.
  constructor(signal, player) {
    Object.assign(this, { signal, player, currency: player?.currency });
    for (const round of player?.open_rounds ?? []) this.rounds.set(round.id, round);
  }

  findRound = (test) => [...this.rounds.values()].findLast(test);

  // Answers and events can overtake each other, so each is taken only if it is the later.
  takeRound(round) {
    const known = this.rounds.get(round.id);
    if (known?.seq > round.seq) return;
    if (this.player && known?.seq !== round.seq) noteBalance(round);
    if (this.player && round.stake > known?.stake) lowerHeldBalance(round.stake - known.stake, round.currency);
    this.rounds.set(round.id, round);
    if (this.rounds.size > MOST_ROUNDS) this.rounds.delete([...this.rounds.values()].find(isSettled)?.id);
    this.changed();
  }

  takeSpin(spin) {
    const place = (each) => [each.spin, ["betting", "spinning", "picking", "running", "settled"].indexOf(each.phase), each.clock?.tick ?? 0, each.clock?.tick_at ? 1 : 0];
    const known = place(this.spin ?? spin);
    if (place(spin).map((each, index) => each - known[index]).find(Boolean) < 0) return;
    // The message that was least delayed tells the server's time best. Going by the latest would make a curve jump back.
    const lead = Date.parse(spin.server_time) - performance.now();
    this.#serversLead = spin.spin === this.spin?.spin && spin.phase === this.spin.phase ? Math.max(this.#serversLead, lead) : lead;
    [this.spin, this.isCutOff] = [spin, false];
    this.changed();
  }

  get serverTime() {
    return performance.now() + this.#serversLead;
  }

  // By the server's clock. It is negative once the phase has overrun, and not a number while a spin is running.
  get millisecondsLeft() {
    return Date.parse(this.spin.phase_ends_at) - this.serverTime;
  }

  changed() {
    for (const listener of [...this.#listeners]) listener();
  }

  onChange(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  // Resolves to what `find` returns, as soon as that is truthy.
  until(find, signal = this.signal) {
    let stop;
    return untilLeft(signal, (done) => {
      const look = () => {
        const found = find();
        if (found) done(found);
      };
      stop = this.onChange(look);
      look();
    }).finally(() => stop?.());
  }

  // Keeps it current until the player leaves. `complain` is told of a refusal, such as that the session has ended.
  // `onOtherEvent` is also given each event of the stream.
  connect(complain, onOtherEvent = () => {}) {
    const onEvent = (name, data) => {
      this.#isConnected = true;
      onOtherEvent(name, data);
      if (name === "round") this.takeRound(data);
      if (name === "table") this.takeSpin(data);
      if (changesFreeRounds(name, data, this.player)) this.catchUp().catch(complain);
    };
    const onEnd = () => ([this.#isConnected, this.#mayHaveMissed, this.isCutOff] = [false, true, true]);
    followUpdates(this.signal, { table: this.spin?.game, onEvent, onEnd });

    let [isAsking, lateBefore] = [false, false];
    const timer = setInterval(async () => {
      const isLate = this.#isWaiting();
      const isDue = !isAsking && !document.hidden && (this.#mayHaveMissed || (isLate && isLate === lateBefore));
      lateBefore = isLate;
      if (!isDue) return;
      [isAsking, this.#mayHaveMissed] = [true, !this.#isConnected];
      await this.catchUp().catch(complain);
      isAsking = false;
    }, RECHECK);
    this.signal.addEventListener("abort", () => clearInterval(timer));
  }

  // What the server is expected to move on at any moment, if anything. A stream can die without a word.
  #isWaiting() {
    const { spin } = this;
    if (spin && this.millisecondsLeft < 0 && (spin.table_open || spin.phase !== "settled")) return `${spin.spin} ${spin.phase}`;
    const isOfPastSpin = (round) => round.game === spin?.game && round.table_spin && (round.table_spin < spin.spin || spin.phase === "settled");
    const round = this.findRound((each) => isHeldUp(each) || each.status === "pending" || (!isSettled(each) && isOfPastSpin(each)));
    return round && `${round.id} ${round.seq}`;
  }

  // A new stream begins with what is open now, so a round that settled during a cut has to be read by its id.
  async catchUp() {
    const askedAt = moment();
    const [player, spin] = await Promise.all([api.get("me"), this.spin && api.get(`tables/${this.spin.game}`)]);
    const ended = [...this.rounds.values()].filter((round) => (!isSettled(round) || isHeldUp(round)) && !player.open_rounds.some(({ id }) => id === round.id));
    const rounds = [...player.open_rounds, ...await Promise.all(ended.map(({ id }) => api.get(`rounds/${id}`)))];
    this.signal.throwIfAborted();
    this.player = player;
    if (spin) this.takeSpin(spin);
    noteBalance(player, askedAt);
    for (const round of rounds) this.takeRound(round);
    this.changed();
  }
}
