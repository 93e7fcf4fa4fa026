// What every room has around its game: the title, the notices, the messages and the dock that holds the controls.

import { currency } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { hasSound, setSound, sound } from "../../sdk/sound.js";
import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { holdBalance, noteBalance, releaseBalance } from "../balance.js";
import { tellOfRound } from "../launch.js";
import { me, whyNoBets } from "../player.js";
import { isWin, resultOf, whoFinished } from "../results.js";
import { button, complain, link, reopen, rulesLink, say } from "../ui.js";
import { showCharts } from "./charts.js";

const RECHECK_BLOCKER = 10_000;

export class Frame {
  #message = element("p", { role: "status", tabindex: -1 });
  #note = element("p", { class: "note", "aria-live": "polite" });
  #blocker = element("p", { class: "blocker", role: "alert" });
  #room = element("div", { class: "room" });

  constructor(game, state) {
    Object.assign(this, { game, state });
  }

  say = (...content) => say(this.#message, ...content);
  complain = (error) => complain(this.#message, error);
  focus = (options) => this.#message.focus(options);
  // It stays beside the messages until the next bet.
  note = (...content) => say(this.#note, ...content);
  // This also stays, while the game asks for another move.
  noteRefusal = (error) => complain(this.#note, error);

  // A game's controls offer the stakes in its rules, so they are given rules that have the session's own range.
  get gameAsOffered() {
    return { ...this.game, rules: { ...this.game.rules, stake: this.game.stake } };
  }

  // What a game's controls are given.
  forGame(live) {
    const { game, say: tell, state: { signal } } = this;
    return {
      signal, live, mayBuyBonus: me?.bonus_buy ?? true, say: tell,
      gameAt: (stake) => api.get(`games/${game.slug}/versions/${game.version}?stake=${stake}`),
      showCharts: (...lead) => showCharts(game, lead, signal),
    };
  }

  // `above` goes over the stage, and `lead` and `controls` in the dock, on either side of the messages.
  build(view, { above = [], lead = [], controls, isPractice = false }) {
    const { game } = this;
    const dock = element("div", { class: "dock" }, ...lead, this.#blocker, this.#note, this.#message, view.actions, controls);
    Object.assign(this.#room.dataset, { kind: game.kind, game: game.rules.variant_of ?? game.slug });
    this.#room.classList.toggle("practice", isPractice);
    this.#room.append(element("div", { class: "art" }),
      element("div", { class: "title" }, element("h1", {}, game.name), rulesAtChosenStake(game, controls), soundButton()),
      element("div", { class: "floor" }, ...above, view.stage), dock, view.aside ?? "");
    // So that what is scrolled or focused into view never lands under the dock.
    const sizes = new ResizeObserver(() => this.#room.style.setProperty("--dock", `${dock.offsetHeight}px`));
    sizes.observe(dock);
    const timer = setInterval(() => this.#blocker.textContent && !document.hidden && this.#catchUp(), RECHECK_BLOCKER);
    this.state.signal.addEventListener("abort", () => clearInterval(timer));
    return this.#room;
  }

  // The header's balance includes a win only once the room has played it out. A room that has been left holds nothing.
  holdBalanceIf(isHeld, amount) {
    if (!this.state.player || this.state.signal.aborted) return;
    if (isHeld) holdBalance(amount);
    else releaseBalance();
  }

  // Says why no bet would be taken, if that is so, and returns it. A break closes the practice room too.
  showBlocker(otherwise) {
    const { game } = this;
    const player = this.state.player ?? (me?.excluded_until ? me : null);
    const why = (player && whyNoBets(player)) || (!game.enabled && gettext("This game is not taking bets just now.")) || otherwise || "";
    if (why !== this.#blocker.textContent) say(this.#blocker, why);
    return why;
  }

  clear() {
    this.#room.classList.remove("celebrating");
    this.say();
    this.note();
  }

  // A refusal means that the room was out of date, so it is brought up to date.
  async refused(error) {
    this.complain(error);
    if (Number.isInteger(error.problem?.balance)) noteBalance(error.problem);
    if (error.problem?.code === "rules_changed") return reopen(error.message);
    if (error.problem?.code === "self_excluded" && !this.state.player) return reopen();
    if (!error.problem || error.problem.code === "unauthenticated" || !this.state.player) return;
    await this.#catchUp();
    if (this.showBlocker()) this.say();
  }

  async #catchUp() {
    const { state, game } = this;
    try {
      game.enabled = (await api.get(`games/${game.slug}`)).enabled;
      await (state.player ? state.catchUp() : state.changed());
    } catch (error) {
      this.complain(error);
    }
  }

  showResult(round, prefix) {
    const isReal = Boolean(this.state.player);
    const text = [prefix, resultOf(round)].filter(Boolean).join(" ");
    this.say(element(isWin(round) ? "strong" : "span", {}, text), isReal && link(`fairness/${round.id}`, gettext("Check this round")));
    if (round.finished_by) this.note(whoFinished(round));
    this.#room.classList.toggle("celebrating", isWin(round));
    if (isWin(round)) sound("win");
    if (isReal) tellOfRound(round);
  }
}

// The rules page gives its costs and its jackpots' chances at the stake that the link names.
function rulesAtChosenStake(game, controls) {
  const rules = rulesLink(game, gettext("Rules"));
  const noteStake = () => {
    const [address, stake] = [new URL(rules.href), Number(controls.elements?.stake?.value)];
    if (stake >= game.stake.min && stake <= game.stake.max) address.searchParams.set("stake", stake / 10 ** currency.decimals);
    rules.href = address;
  };
  for (const name of ["pointerdown", "focus"]) rules.addEventListener(name, noteStake);
  return rules;
}

function soundButton() {
  const toggle = button(gettext("Sound"), () => {
    setSound(!hasSound());
    toggle.setAttribute("aria-pressed", hasSound());
    sound("chip");
  }, "quiet sound");
  toggle.setAttribute("aria-pressed", hasSound());
  return toggle;
}
