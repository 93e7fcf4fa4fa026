// Following a spin that unfolds on ticks, and sending the player's action in it.
//
// The server announces only some ticks. The rest are drawn by the time, but never past the clock's `drawable_through`.
// A page that has heard nothing by then stops, and says so, because the spin may have ended.

import { gettext, ngettext } from "../../sdk/strings.js";
import * as api from "../api.js";

const TICKS_BEHIND = 1; // so that the page does not show a tick before the server has stored it
const LATE_AFTER_MS = 400; // past the last tick that may be drawn
const ASK_EVERY_MS = 1000;

export class RunningSpin {
  #askedAt = 0;
  #isAsking = false;
  #sendingFor = null; // the id of the round whose action is on its way

  constructor({ state, view, source, frame }) {
    Object.assign(this, { state, view, source, frame });
  }

  // Returns what the game's controls need to draw this instant. `tick` has a fraction, so that a picture can be smooth.
  moment(round) {
    const { outcome, clock, pot } = this.state.spin;
    if (!clock || clock.is_over) return { outcome, tick: null, round, pot, isStale: false };
    const elapsed = clock.tick_at ? this.state.serverTime - Date.parse(clock.tick_at) : 0;
    const position = clock.tick + elapsed / clock.tick_milliseconds;
    const limit = Math.max(clock.drawable_through, clock.tick + 1);
    const isLate = (position - limit) * clock.tick_milliseconds > LATE_AFTER_MS;
    const tick = Math.min(Math.max(position - TICKS_BEHIND, clock.tick), clock.drawable_through);
    return { outcome, tick, round, pot, isStale: isLate || this.state.isCutOff };
  }

  draw(round) {
    const moment = this.moment(round);
    this.view.showTick(moment);
    if (moment.isStale) this.#askForNews();
    return moment;
  }

  // The seconds until an interrupted spin goes on, or 0.
  get secondsOfWarning() {
    const resumesAt = this.state.spin.clock?.tick_at;
    const milliseconds = resumesAt ? Date.parse(resumesAt) - Date.parse(this.state.spin.server_time) : 0;
    return milliseconds > 0 ? Math.max(Math.ceil((Date.parse(resumesAt) - this.state.serverTime) / 1000), 0) : 0;
  }

  // Says what the table is doing, if it is running or has just ended.
  heading({ outcome, tick, isStale }) {
    if (tick === null) return outcome && this.view.describeEnd(outcome);
    if (isStale) return gettext("The connection is lost, or the table has stopped");
    return this.secondsOfWarning ? gettext("The table had stopped, and is about to go on") : gettext("Under way");
  }

  playersIn() {
    const { clock, pot } = this.state.spin;
    if (pot) return pot.players ? ngettext("{count} player in the pot", "{count} players in the pot", pot.players) : "";
    if (!clock?.players || clock.is_over) return "";
    const values = { still: clock.players_in };
    return ngettext("{still} of {count} player still in", "{still} of {count} players still in", clock.players, values);
  }

  // Returns the main button's `label` and `action` while the player can act, or else null. The action may be null.
  offer(moment) {
    const { round, tick } = moment;
    if (!round?.next || tick === null) return null;
    return this.#sendingFor === round.id ? { label: gettext("Sending…"), action: null } : this.view.actionOn(moment);
  }

  // The page says that an action was taken only once the server has said so, through the round.
  async act(round, action) {
    this.#sendingFor = round.id;
    this.state.changed();
    try {
      this.state.takeRound(await this.source.act(round, action));
    } catch (error) {
      if (error.problem?.code === "wrong_state") this.frame.note(gettext("That reached the server too late to count."));
      else this.frame.complain(error);
    }
    this.#sendingFor = null;
    this.state.changed();
  }

  async #askForNews() {
    if (this.#isAsking || document.hidden || performance.now() < this.#askedAt + ASK_EVERY_MS) return;
    this.#isAsking = true;
    const { state } = this;
    try {
      state.takeSpin(await api.get(`tables/${state.spin.game}`, { signal: state.signal, isUrgent: true }));
    } catch (error) {
      this.frame.complain(error);
    }
    this.#isAsking = false;
    this.#askedAt = performance.now();
  }
}
