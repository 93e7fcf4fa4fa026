"""What a rules document says. Every multiplier is in hundredths, so 250 means ×2.50."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

from games.sdk import Multipliers, Node, Stakes

TICK_MILLISECONDS = 100
MILLION = 1_000_000


@dataclass(frozen=True)
class Rules:
    stakes: Stakes
    multipliers: Multipliers  # from the fields `return100` and `max100`
    growth: int  # by how many millionths the multiplier rises on each tick

    @cached_property
    def curve(self) -> list[int]:
        """The multiplier on show on each tick, up to the first that is above `max100`."""
        millionths, curve = MILLION, [100]
        while curve[-1] <= self.multipliers.max100:
            millionths += millionths * self.growth // MILLION
            curve.append(millionths // 10_000)
        return curve

    def first_tick_at(self, multiplier100: int) -> int:
        """Return the first tick whose multiplier is at least this high."""
        return bisect_left(self.curve, multiplier100)


def read(node: Node, stakes: Stakes) -> Rules:
    return Rules(stakes, Multipliers.read(node), node["growth"].integer(1_000, 50_000))


def check(rules: Rules, node: Node) -> None:
    if node["stake"].sound and rules.stakes.step % 100:
        node["stake"]["step"].report("Must be a multiple of 100, so that every multiplier pays whole coins.")
