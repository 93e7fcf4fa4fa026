// Following the player's stream on whichever page is open, which keeps the balance current on all of them.

import { noteBalance } from "./balance.js";
import { askOperatorsWallet, me } from "./player.js";
import { follow } from "./room/stream.js";

// Follows the stream until `signal` aborts. A page that shows more than the balance is given each event through
// `onEvent(name, data)`, and is told of each cut through `onEnd()`. `table` adds the spins of that game's live table.
export function followUpdates(signal, { table, onEvent = () => {}, onEnd = () => {} } = {}) {
  // The server does not hear of a deposit into an operator's own wallet, so ask when the player comes back from one.
  if (me.external_wallet) addEventListener("focus", () => askOperatorsWallet().catch(() => {}), { signal });

  function takeEvent(name, data) {
    if (name === "balance") noteBalance(data);
    onEvent(name, data);
  }

  follow(table ? `stream?table=${table}` : "stream", signal, { onEvent: takeEvent, onEnd }).catch((error) => {
    if (!signal.aborted) throw error;
  });
}

// Returns whether an event tells of other free rounds than the ones in `player`, an answer to `GET me`.
export function changesFreeRounds(name, data, player) {
  const summary = ({ free_rounds: grants }) => grants.map(({ id, left }) => `${id}:${left}`).join();
  return name === "free_rounds" && summary(data) !== summary(player);
}
