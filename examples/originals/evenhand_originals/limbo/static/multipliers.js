// Reading and writing multipliers. They are whole numbers of hundredths, so 250 means ×2.50.

import { number } from "/static/client/sdk.js";

export const LOWEST_RESULT = 100;
export const LOWEST_TARGET = 101;

const DECIMAL_MARK = number(0.5)[1];

const wholePart = (hundredths) => Math.floor(hundredths / 100);
const decimalPart = (hundredths) => DECIMAL_MARK + String(hundredths % 100).padStart(2, "0");

export const times = (hundredths) => `×${number(wholePart(hundredths))}${decimalPart(hundredths)}`;
export const asTyped = (hundredths) => `${wholePart(hundredths)}${decimalPart(hundredths)}`;

// Returns the target that a player typed, or null if the rules have no such target. Either a point or a comma may be
// the decimal mark. "1,000" is refused, because it means one in some languages and a thousand in others.
export function readTarget(rules, text) {
  const parts = /^[×x]?(\d+)(?:[.,](\d{0,2}))?[×x]?$/i.exec(text.trim());
  if (!parts) return null;
  const target100 = Number(parts[1]) * 100 + Number((parts[2] ?? "").padEnd(2, "0"));
  return target100 >= LOWEST_TARGET && target100 <= rules.max100 ? target100 : null;
}
