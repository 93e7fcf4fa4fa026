// Playing out the spins of a table whose game is drawn at once, as a wheel is, and asking for any choice.

import { sleep } from "../../sdk/timing.js";
import * as api from "../api.js";
import { move } from "./moves.js";
import { isSettled } from "./state.js";

const TIME_TO_READ_MS = 4000; // for the prizes of a spin that has outlasted its table's time for it

// Shows one spin, from its betting to its prizes, and calls `onShown` once its result is no longer a secret. A spin
// that has begun to play is shown to its end even if the table has moved on. One that was missed altogether is skipped.
export async function playBack(spin, { state, view, source, frame, roundOn, onShown }) {
  const isGone = () => state.spin.spin !== spin;
  const isOver = () => isGone() || (roundOn(spin) ? isSettled(roundOn(spin)) : state.spin.phase === "settled");
  view.reset?.();
  await state.until(() => isGone() || state.spin.outcome);
  if (isGone()) return onShown();
  const wasOver = state.spin.phase === "settled";
  await view.show(state.spin.outcome, { atOnce: state.spin.phase !== "spinning" });

  for (let confirmed = 0; ; ) {
    const actions = () => roundOn(spin)?.actions ?? [];
    await state.until(() => isOver() || roundOn(spin)?.next || actions().length > confirmed);
    if (isOver()) break;
    if (actions().length > confirmed) view.showTaken?.(actions()[confirmed++]);
    else await move(roundOn(spin), { state, view, source, frame });
  }

  const ofTable = async () => (isGone() ? await api.get(`tables/${state.spin.game}/spins/${spin}`) : state.spin);
  // After a lost connection, news of the next spin can come before news of the player's own round.
  if (roundOn(spin) && !isSettled(roundOn(spin))) state.takeRound(await api.get(`rounds/${roundOn(spin).id}`));
  const own = roundOn(spin);
  const { outcome } = own && isSettled(own) && own.outcome ? own : await ofTable();
  frame.say();
  await view.show(outcome, { atOnce: wasOver });
  onShown();
  if (isGone()) await Promise.race([sleep(TIME_TO_READ_MS, state.signal), state.until(() => state.spin.outcome)]);
}
