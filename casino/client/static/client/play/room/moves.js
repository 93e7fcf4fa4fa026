// Asking the player for a round's next move, which another tab, support or the clock may make first.

import { canonical } from "../../fairness/stream.js";
import { sleep } from "../../sdk/timing.js";
import { noteBalance } from "../balance.js";
import { refusalOfFurtherStake } from "../refusals.js";
import { costOf } from "./rounds.js";

// Resolves once the round has moved on, to whether it was by this player's move here.
export async function move({ id, next, table_spin }, { state, view, source, frame }) {
  const [overtaken, hasMoved] = [new AbortController(), () => state.rounds.get(id).next?.step !== next.step];
  const stop = state.onChange(() => hasMoved() && overtaken.abort());
  state.signal.addEventListener("abort", () => overtaken.abort(), { signal: overtaken.signal });
  try {
    state.signal.throwIfAborted();
    while (!hasMoved()) {
      let action;
      try {
        action = await view.ask(next, overtaken.signal);
        state.takeRound(await source.act({ id, next, table_spin }, action));
        return true;
      } catch (error) {
        state.signal.throwIfAborted();
        if (error.name === "AbortError") break;
        if (!error.problem) throw error;
        const cost = action && costOf(action, next);
        // Catching up can take as long as a cut lasts, and the player must know at once that their stake is in doubt.
        if (cost) frame.noteRefusal(refusalOfFurtherStake(error, cost));
        if (Number.isInteger(error.problem.balance)) noteBalance(error.problem);
        if (state.player) await state.catchUp();
        // A move can have been taken although its answer was lost.
        if (hasMoved()) return canonical(state.rounds.get(id).actions?.[next.step] ?? null) === canonical(action);
        if (cost) continue;
        frame.complain(error);
        await sleep(2000, state.signal);
      }
    }
    frame.say();
    return false;
  } finally {
    stop();
    overtaken.abort(); // which removes the listener above
  }
}
