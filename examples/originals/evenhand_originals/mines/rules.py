"""What a rules document says."""

from dataclasses import dataclass
from math import comb

from games.sdk import Node, Stakes

MOST_TILES = 100  # ten by ten is as many as a finger can tell apart on a phone


@dataclass(frozen=True)
class Rules:
    stakes: Stakes
    tiles: int
    return100: int  # the return for each 100 staked, before rounding
    max_win: int  # in stakes

    @property
    def mine_counts(self) -> range:
        return range(1, self.tiles)

    def ladder(self, mines: int) -> dict[int, int]:
        """The payout for each 100 staked, by the number of safe tiles open. The round cannot go past the last."""
        rungs = {}
        for safe in range(1, self.tiles - mines + 1):
            pay100 = self.return100 * comb(self.tiles, safe) // comb(self.tiles - mines, safe)
            if pay100 > 100 * self.max_win:
                break
            rungs[safe] = pay100
        return rungs


def read(node: Node, stakes: Stakes) -> Rules:
    tiles = node["tiles"].integer(2, MOST_TILES)
    return100 = node["return100"].integer(75, 99)  # the returns that Evenhand publishes
    max_win = node["max_win"].integer(least=tiles)  # so that every ladder has a first rung
    return Rules(stakes, tiles, return100, max_win)


def check(rules: Rules, node: Node) -> None:
    step = node["stake"]["step"]
    if step.sound and rules.stakes.step % 100:
        step.report("Must be a multiple of 100, or a win could be part of a coin.")
