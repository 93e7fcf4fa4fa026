// Asking the player for a round's next move, which another tab, support or the clock may make first.

import { sleep } from "../../sdk/timing.js";

// Resolves once the round has moved on, to whether it was by this player's move here.
export async function move({ id, next }, { state, view, source, frame }) {
  const [overtaken, hasMoved] = [new AbortController(), () => state.rounds.get(id).next?.step !== next.step];
  const stop = state.onChange(() => hasMoved() && overtaken.abort());
  state.signal.addEventListener("abort", () => overtaken.abort(), { signal: overtaken.signal });
  try {
    state.signal.throwIfAborted();
    while (!hasMoved()) {
      try {
        const action = await view.ask(next, overtaken.signal);
        state.takeRound(await source.act({ id, next }, action));
        return true;
      } catch (error) {
        state.signal.throwIfAborted();
        if (error.name === "AbortError") break;
        if (!error.problem) throw error;
        if (state.player) await state.catchUp();
        if (hasMoved()) break;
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
