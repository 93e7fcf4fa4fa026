"""What a rules document says: the game's modes, and where its own front end is."""

import re
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from games.sdk import BookMode, Node, ReadBookFile, Stakes, quote

LEAST_COST_OF_A_BONUS = 10  # in base stakes. A brand that forbids buying bonuses refuses such a mode

_URL = re.compile(r"https?://[A-Za-z0-9.-]+(:[0-9]{1,5})?([/?][!\"$-~]*)?")  # with no fragment, since a query is added


def _no_files(sha256: str) -> bytes:
    raise LookupError("These rules have not been given their book files.")


@dataclass(frozen=True, slots=True)
class Rules:
    stakes: Stakes  # the base stakes
    modes: tuple[BookMode, ...]
    read_file: ReadBookFile = _no_files

    def stakes_of(self, mode: BookMode) -> Stakes:
        """Return what a player may pay for a round of this mode."""
        if mode.cost.denominator == 1:
            return self.stakes.times(mode.cost.numerator)
        stakes = self.stakes
        return Stakes(ceil(stakes.min * mode.cost), floor(stakes.max * mode.cost), ceil(stakes.step * mode.cost))


def read(node: Node, stakes: Stakes) -> Rules:
    if node["front_end"].value is not None and (url := node["front_end"].text(2000)) and not _URL.fullmatch(url):
        node["front_end"].report(f"Must be null, or a URL such as https://games.example/lines/, not {quote(url)}.")
    return Rules(stakes, BookMode.read_all(node["modes"]))


def check(rules: Rules, node: Node) -> None:
    if not node["stake"].sound:
        return
    step = rules.stakes.step
    for mode in rules.modes:
        if (step * mode.cost).denominator != 1:
            node["stake"]["step"].report(f"At a stake of {step}, the mode {mode.name} would cost part of a coin.")
        elif (step * Fraction(mode.content.pay100_step, 100)).denominator != 1:
            node["stake"]["step"].report(f"At a stake of {step}, the mode {mode.name} could pay part of a coin.")
