"""What a rules document says. Every multiplier is in hundredths, so 250 means ×2.50."""

from dataclasses import dataclass
from functools import lru_cache

from games.sdk import Node, Stakes

LOWEST_RESULT, LOWEST_TARGET = 100, 101
USUAL_TARGETS = (LOWEST_TARGET, 150, 200, 500, 1_000, 10_000, 100_000)

# Rounding takes a tiny amount off most targets' returns, so 75 would fall just short of the 75% that publishing needs.
LOWEST_RETURN, HIGHEST_RETURN = 76, 99


@dataclass(frozen=True)
class Rules:
    stakes: Stakes
    return100: int  # the return in percent
    max100: int  # the highest multiplier that can be drawn, which is also the highest target


def read(node: Node, stakes: Stakes) -> Rules:
    return100 = node["return100"].integer(LOWEST_RETURN, HIGHEST_RETURN)
    return Rules(stakes, return100, node["max100"].integer(200, 10_000_000))


def check(rules: Rules, node: Node) -> None:
    if node["stake"].sound and rules.stakes.step % 100:
        node["stake"]["step"].report("Must be a multiple of 100, so that every target pays whole coins.")


def targets(rules: Rules) -> range:
    """Return every target that a player may name."""
    return range(LOWEST_TARGET, rules.max100 + 1)


def listed_targets(rules: Rules) -> list[int]:
    """Return the targets that the PAR sheet and the rules page list, from the lowest target to the highest."""
    return [*(target100 for target100 in USUAL_TARGETS if target100 < rules.max100), rules.max100]


@lru_cache(maxsize=16)  # because the monitor asks for every round
def bands(rules: Rules) -> dict[str, range]:
    """Divide the possible multipliers at the listed targets, and name each band, for the return monitor."""
    starts = [LOWEST_RESULT, *listed_targets(rules)]
    ends = [*starts[1:], rules.max100 + 1]
    return {
        f"×{start / 100:,.2f}" + (f" to ×{(end - 1) / 100:,.2f}" if end - start > 1 else ""): range(start, end)
        for start, end in zip(starts, ends, strict=True)
    }
