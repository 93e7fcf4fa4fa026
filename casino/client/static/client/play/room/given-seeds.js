// The practice room's form for playing a round on seeds that are given, such as those from `casino rules find`.

import { element } from "../../sdk/elements.js";
import { gettext } from "../../sdk/strings.js";
import { seedFields, seedsIn } from "../seed-fields.js";
import { form } from "../ui.js";

// `query` is the address's, and fills the form. `play` is given the seeds, and the bet if the address names one.
export function givenSeeds(query, play) {
  return element("details", { class: "panel", open: query.has("server_seed") },
    element("summary", {}, gettext("Play given seeds")),
    element("p", {}, gettext("This replays one round for nothing. A real round’s seeds can never be chosen.")),
    form(gettext("Play these seeds"), seedFields(Object.fromEntries(query)), (values) => play(seedsIn(values), betIn(query)), "quiet"));
}

function betIn(query) {
  try {
    const bet = JSON.parse(query.get("bet"));
    return bet && { stake: bet.stake, bets: bet.bets, selection: bet.selection };
  } catch {
    throw new Error(gettext("The bet in this page’s address is damaged. Copy the whole address again."));
  }
}
