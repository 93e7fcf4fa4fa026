// The multiplier on each tick, worked out in whole numbers exactly as the engine does.

import { share } from "/static/client/sdk.js";

const MILLION = 1_000_000;
const curves = new Map();

// Returns the multiplier on show on each tick, in hundredths, up to the first that is above the rules' highest.
export function curveOf({ growth, max100 }) {
  const key = `${growth} ${max100}`;
  if (!curves.has(key)) {
    const curve = [100];
    for (let millionths = MILLION; curve.at(-1) <= max100; ) {
      millionths += share(millionths, growth, MILLION);
      curve.push(Math.floor(millionths / 10_000));
    }
    curves.set(key, curve);
  }
  return curves.get(key);
}

// These two convert between a multiplier and a time in ticks, with no rounding, so that a picture can be smooth.
export const heightAt = ({ growth }, ticks) => 100 * (1 + growth / MILLION) ** ticks;
export const ticksTo = ({ growth }, multiplier100) => Math.log(multiplier100 / 100) / Math.log(1 + growth / MILLION);
