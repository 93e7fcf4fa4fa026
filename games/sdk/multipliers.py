"""The multiplier that Crash and Limbo draw, and the exact figures of a bet that it reaches a target.

Every multiplier is in hundredths, so 250 means ×2.50. The formula is Bustabit's, with a cap.
"""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from games.sdk.reading import Node
from games.sdk.sheet import BetReturn
from games.sdk.stream import Stream
from games.sdk.strings import number

DRAWS = 2**52  # how many different numbers can be drawn
LOWEST_RESULT, LOWEST_TARGET = 100, 101
USUAL_TARGETS = (LOWEST_TARGET, 150, 200, 500, 1_000, 10_000, 100_000)

# Rounding takes a tiny amount off most targets' returns, so 75 would fall just short of the 75% that publishing needs.
LOWEST_RETURN, HIGHEST_RETURN = 76, 99


@dataclass(frozen=True)
class Multipliers:
    """The multipliers from ×1.00 to `max100`, with chances such that any target returns `return100` percent."""

    return100: int
    max100: int

    @classmethod
    def read(cls, rules: Node) -> "Multipliers":
        """Read the fields `return100` and `max100` of a rules document."""
        return cls(rules["return100"].integer(LOWEST_RETURN, HIGHEST_RETURN), rules["max100"].integer(200, 10_000_000))

    @property
    def targets(self) -> range:
        """Every target that a player may name."""
        return range(LOWEST_TARGET, self.max100 + 1)

    @property
    def listed_targets(self) -> list[int]:
        """The targets for a PAR sheet or a rules page to list, from the lowest target to the highest."""
        return [*(target100 for target100 in USUAL_TARGETS if target100 < self.max100), self.max100]

    def draw(self, stream: Stream) -> int:
        return self.result_of(stream.below(DRAWS))

    def result_of(self, drawn: int) -> int:
        """Return the multiplier for a number below `DRAWS`."""
        return min(self.max100, max(LOWEST_RESULT, self.return100 * DRAWS // (DRAWS - drawn)))

    def chance_of_reaching(self, target100: int) -> Fraction:
        """Return the chance that the multiplier is at least this high.

        It is so exactly when `DRAWS - drawn`, which runs from 1 to DRAWS, is at most return100 × DRAWS ÷ target.
        """
        if target100 <= LOWEST_RESULT:
            return Fraction(1)
        if target100 > self.max100:
            return Fraction(0)
        return Fraction(self.return100 * DRAWS // target100, DRAWS)

    def bet_return(self, target100: int) -> BetReturn:
        """Return the figures of a bet that pays its target if that is reached. The bet is named by the target."""
        chance = self.chance_of_reaching(target100)
        return BetReturn.of(str(target100), [(chance, Fraction(target100, 100)), (1 - chance, Fraction(0))])

    def extreme_targets(self) -> list[int]:
        """Return the targets that have the lowest return, the highest return and the highest top award.

        A return falls short of `return100` in proportion to the remainder of the division in `chance_of_reaching`.
        A power of two, such as 128, leaves no remainder, and so has the highest return.
        """
        worst_target, largest_remainder = self.max100, 0
        for target100 in reversed(self.targets):
            if target100 <= largest_remainder:  # A remainder is less than its divisor, so no lower target is worse.
                break
            if (remainder := self.return100 * DRAWS % target100) > largest_remainder:
                worst_target, largest_remainder = target100, remainder
        return [worst_target, 128, self.max100]


def times(multiplier100: int) -> str:
    """Write a multiplier in the reader's language, as in ×2.50."""
    return f"×{number(Decimal(multiplier100) / 100, ',.2f')}"
