// The player's seeds, and the ways to have a round checked.

import { element } from "../../sdk/elements.js";
import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { me } from "../player.js";
import { facts, report, rotation } from "../round-report.js";
import { startedHere } from "../seeds.js";
import { form, panel } from "../ui.js";
import { pagedRounds } from "./history.js";

export async function fairness(main, signal, roundId) {
  main.append(element("h1", {}, gettext("Fairness")));
  if (/^[0-9a-f-]{36}$/.test(roundId) && me) return main.append(await oneRound(roundId, signal, main));
  main.append(element("p", {}, gettext("Each round follows from a server seed, committed to beforehand, and a client seed made in this browser. Once the server seed is revealed, this page recomputes the round by itself.")));
  if (me) main.append(element("div", { class: "columns" }, await yourSeeds(), panel(gettext("Your rounds"), ...await pagedRounds())));
  main.append(anyRound(signal));
}

async function yourSeeds() {
  const [seeds, { results: [last] }] = await Promise.all([api.get("seeds"), api.get("seeds/history?limit=1")]);
  const origin = startedHere(seeds) ? gettext("This browser started this pair.") : gettext("This browser did not start this pair, so it will replace it before your next bet.");
  return element("div", {},
    panel(gettext("Your seeds"), element("p", {}, origin), facts([
      [gettext("Server seed’s hash"), seeds.server_seed_hash], [gettext("Next seed’s hash"), seeds.next_server_seed_hash],
      [gettext("Client seed"), seeds.client_seed], [gettext("Next nonce"), seeds.nonce],
    ]), rotation(gettext("Rotate, and reveal the server seed"), seeds)),
    last && panel(gettext("Last revealed"), facts([
      [gettext("Server seed"), last.server_seed], [gettext("Server seed’s hash"), last.server_seed_hash],
      [gettext("Client seed"), last.client_seed], [gettext("Rounds played on it"), last.rounds],
    ])));
}

async function oneRound(roundId, signal, waiting) {
  const [round, events] = await Promise.all([api.get(`rounds/${roundId}`), api.everything(`rounds/${roundId}/events`)]);
  return report(round, signal, waiting, events.find((event) => event.data.seal)?.data.seal ?? null, events[0].data);
}

function anyRound(signal) {
  const result = element("div", {});
  const text = element("label", { class: "wide" }, gettext("A round’s JSON, from the foot of its page"), element("textarea", { name: "text", rows: 4, required: true }));
  return panel(gettext("Check anyone’s round"), form(gettext("Check"), [text], async (values) => {
    result.replaceChildren();
    try {
      const round = JSON.parse(values.text.trim());
      if (!round.fairness.server_seed) throw new TypeError();
      result.replaceChildren(await report(round, signal, result));
    } catch (error) {
      const isMalformed = [SyntaxError, TypeError, RangeError].some((kind) => error instanceof kind);
      throw isMalformed ? new Error(gettext("That is not a whole round with a revealed server seed.")) : error;
    }
  }), result);
}
