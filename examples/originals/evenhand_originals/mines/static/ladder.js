// What safe tiles pay, for the room and the fairness page.

// The payout for each 100 staked after 1, 2, 3… safe tiles. The round cannot go past the last.
export function ladder({ tiles, return100, max_win }, mines) {
  const rungs = [];
  // The ways to open that many tiles, and to open only safe ones. They soon outgrow what a Number holds exactly.
  let [ways, safeWays] = [1n, 1n];
  for (let open = 0; open < tiles - mines; open++) {
    ways *= BigInt(tiles - open);
    safeWays *= BigInt(tiles - mines - open);
    const pay100 = BigInt(return100) * ways / safeWays;
    if (pay100 > 100n * BigInt(max_win)) break;
    rungs.push(Number(pay100));
  }
  return rungs;
}
