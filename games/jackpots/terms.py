"""A jackpot's arithmetic: who wins, and what the pot holds. Play, the audit and `casino verify` all use this."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from msgspec import Struct

from games.sdk.stream import Seeds, Stream
from ledger.models import Kind

PARTS_OF_A_COIN = 10_000
MOST_JACKPOTS = 20  # that a brand has at one time
LONGEST_ODDS = 10**14  # With these odds, and with a reset as large, an award stays far below 2^53.


class Terms(Struct, frozen=True):
    """The terms on which a round takes part in a jackpot.

    For each coin of its first stake, the round adds `contribution` ten-thousandths of a coin to the pot, and has one
    chance in `one_in` of winning the pot together with `reset`.
    """

    slug: str
    contribution: int
    reset: int
    one_in: int

    @property
    def added_return(self) -> Fraction:
        """The share of the stakes that the jackpot pays out in the long run."""
        return Fraction(self.contribution, PARTS_OF_A_COIN) + Fraction(self.reset, self.one_in)

    def draw(self, seeds: Seeds) -> int:
        """Return the number that decides the jackpot for the round that has these seeds."""
        return Stream(Seeds(seeds.server_seed, f"jackpot-{self.slug}-{seeds.client_seed}", seeds.nonce)).below(
            self.one_in
        )

    def is_won(self, seeds: Seeds, stake: int) -> bool:
        return self.draw(seeds) < stake


def slugs_won(jackpots: Iterable[Terms], seeds: Seeds, stake: int) -> list[str]:
    """Return which of its jackpots a round wins, given its seeds and its first stake."""
    return [terms.slug for terms in jackpots if terms.is_won(seeds, stake)]


class Pot(Struct, frozen=True):
    """A jackpot's running totals. `contributed` is in ten-thousandths of a coin, so that no fraction is ever lost."""

    contributed: int = 0
    resets: int = 0
    awards: int = 0

    @property
    def coins(self) -> int:
        """The whole coins that have been contributed since the last win, which is the pot's balance in the ledger."""
        return self.parts // PARTS_OF_A_COIN

    @property
    def parts(self) -> int:
        """All that has been contributed and not yet won, in ten-thousandths of a coin."""
        return self.contributed + (self.resets - self.awards) * PARTS_OF_A_COIN


class Step(Struct, frozen=True):
    """One change to a pot: the totals that it leaves, any award, and the transfers that record it, in their order."""

    pot: Pot
    award: int | None
    transfers: list[tuple[Kind, int]]


def after_stakes(pot: Pot, terms: Terms, stakes: Sequence[int], *, last_wins: bool) -> Step:
    """Add some rounds' contributions to a pot and, if the last of those rounds wins, award the pot to it."""
    grown = Pot(pot.contributed + sum(stakes) * terms.contribution, pot.resets, pot.awards)
    changes = {Kind.POT_CONTRIBUTION: grown.coins - pot.coins}
    if not last_wins:
        return Step(grown, None, _without_zeros(changes))
    award = terms.reset + grown.coins
    changes |= {Kind.POT_RESET: terms.reset, Kind.POT_AWARD: -award}
    return Step(Pot(grown.contributed, pot.resets + terms.reset, pot.awards + award), award, _without_zeros(changes))


def after_move(pot: Pot, parts: int) -> Step:
    """Add the contributions of a jackpot that has ended or, if `parts` is negative, take them from that jackpot."""
    changed, moved = Pot(pot.contributed + parts, pot.resets, pot.awards), int(Fraction(parts, PARTS_OF_A_COIN))
    # The two pots' fractions can make up one more coin.
    changes = {Kind.POT_MOVE: moved, Kind.POT_CONTRIBUTION: changed.coins - pot.coins - moved}
    return Step(changed, None, _without_zeros(changes))


def _without_zeros(changes: dict[Kind, int]) -> list[tuple[Kind, int]]:
    return [(kind, change) for kind, change in changes.items() if change]
