"""What a rules document says. Every multiplier is in hundredths, so 250 means ×2.50."""

from dataclasses import dataclass
from functools import lru_cache

from games.sdk import Multipliers, Node, Stakes

LOWEST_RESULT = 100


@dataclass(frozen=True)
class Rules:
    stakes: Stakes
    multipliers: Multipliers  # from the fields `return100` and `max100`


def read(node: Node, stakes: Stakes) -> Rules:
    return Rules(stakes, Multipliers.read(node))


def check(rules: Rules, node: Node) -> None:
    if node["stake"].sound and rules.stakes.step % 100:
        node["stake"]["step"].report("Must be a multiple of 100, so that every target pays whole coins.")


@lru_cache(maxsize=16)  # because the monitor asks for every round
def bands(rules: Rules) -> dict[str, range]:
    """Divide the possible multipliers at the listed targets, and name each band, for the return monitor."""
    starts = [LOWEST_RESULT, *rules.multipliers.listed_targets]
    ends = [*starts[1:], rules.multipliers.max100 + 1]
    return {
        f"×{start / 100:,.2f}" + (f" to ×{(end - 1) / 100:,.2f}" if end - start > 1 else ""): range(start, end)
        for start, end in zip(starts, ends, strict=True)
    }
