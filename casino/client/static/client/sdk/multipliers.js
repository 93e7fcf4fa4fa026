// Drawing, reading and writing multipliers. They are whole numbers of hundredths, so 250 means ×2.50.

import { share } from "../fairness/stream.js";
import { number } from "./amounts.js";
import { field } from "./fields.js";
import { gettext } from "./strings.js";

const LOWEST_RESULT = 100;
const LOWEST_TARGET = 101;
const DRAWS = 2 ** 52;

const wholePart = (hundredths) => Math.floor(hundredths / 100);
const decimalPart = (hundredths) => number(0.5)[1] + String(hundredths % 100).padStart(2, "0");
const asTyped = (hundredths) => `${wholePart(hundredths)}${decimalPart(hundredths)}`;

export const times = (hundredths) => `×${number(wholePart(hundredths))}${decimalPart(hundredths)}`;

// Draws as the engine's `Multipliers.draw` does. `share` works in whole numbers, since the product is too large for a float.
export async function drawMultiplier({ return100, max100 }, stream) {
  const drawn = await stream.below(DRAWS);
  return Math.min(max100, Math.max(LOWEST_RESULT, share(return100, DRAWS, DRAWS - drawn)));
}

// A labelled input for a target. `read()` returns the target that has been typed, or null if the rules have no such
// target. Either a point or a comma may be the decimal mark. "1,000" is refused, because it means one in some languages
// and a thousand in others. `write(target100)` sets the input, and `advice` says what may be typed.
export function targetField(label, { max100 }, attributes) {
  const input = field(label, { name: "target", inputmode: "decimal", autocomplete: "off", ...attributes });
  return Object.assign(input, {
    advice: gettext("Enter a target from {lowest} to {highest}, with at most two decimal places.", {
      lowest: asTyped(LOWEST_TARGET),
      highest: asTyped(max100),
    }),
    read() {
      const parts = /^[×x]?(\d+)(?:[.,](\d{0,2}))?[×x]?$/i.exec(input.control.value.trim());
      const target100 = parts && Number(parts[1]) * 100 + Number((parts[2] ?? "").padEnd(2, "0"));
      return target100 >= LOWEST_TARGET && target100 <= max100 ? target100 : null;
    },
    write(target100) {
      input.control.value = target100 ? asTyped(target100) : "";
    },
  });
}
