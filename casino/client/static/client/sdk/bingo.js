// The 75-ball bingo card, for any game that is played on it. A card lists its 25 cells row by row, with 0 in the centre.

import { range, repeat } from "../fairness/stream.js";

const steps = range(0, 5);

// The cells of the five rows, the five columns and the two diagonals.
export const BINGO_LINES = [
  ...steps.map((row) => range(5 * row, 5)),
  ...steps.map((column) => steps.map((row) => 5 * row + column)),
  [0, 6, 12, 18, 24],
  [4, 8, 12, 16, 20],
];

export async function dealBingoCard(stream) {
  const columns = await repeat(5, (column) => stream.take(range(15 * column + 1, 15), 5));
  return steps.flatMap((row) => columns.map((column) => column[row])).with(12, 0);
}
