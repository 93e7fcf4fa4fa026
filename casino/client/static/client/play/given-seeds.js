// The practice room's form for playing a round on seeds that are given, such as those from `casino rules find`.

import { element } from "../elements.js";
import { field, form } from "./ui.js";

// `query` is the address's, and fills the form. `play` is given the seeds, and the bet if the address names one.
export function givenSeeds(query, play) {
  const input = (label, name, attributes) => field(label, { name, value: query.get(name) ?? "", required: true, autocomplete: "off", ...attributes });
  const fields = [
    input("Server seed", "server_seed", { size: 64 }),
    input("Client seed", "client_seed", { maxlength: 64 }),
    input("Nonce", "nonce", { type: "number", min: 0 }),
  ];
  const onsubmit = ({ server_seed: seed, client_seed, nonce }) => play({ server_seed: seed.trim(), client_seed, nonce: Number(nonce) }, betIn(query));
  return element("details", { class: "panel", open: query.has("server_seed") },
    element("summary", {}, "Play given seeds"),
    element("p", {}, "This replays one round for nothing. A real round's seeds can never be chosen."),
    form("Play these seeds", fields, onsubmit, "quiet"));
}

function betIn(query) {
  try {
    const bet = JSON.parse(query.get("bet"));
    return bet && { stake: bet.stake, bets: bet.bets, selection: bet.selection };
  } catch {
    throw new Error("The bet in this page's address is damaged. Copy the whole address again.");
  }
}
