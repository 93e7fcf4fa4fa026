"""Following what each chain of a cascade has won so far, which gives every result of a spin."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, count

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton
from games.engines.reels.exact.budget import Budget, TooLarge
from games.engines.reels.exact.counts import CREDIT_BITS, SCATTER_BITS, WON_BITS, Counted, Moves, Tally
from games.engines.reels.rules import MOST_STEPS
from games.sdk import Strips

_MOST_CHAINS = 2 ** (63 - WON_BITS) - 1  # that keys can number


class CascadeWins:
    """Is told of every combination while the means are counted.

    It has a budget of its own. If that runs out, or a key would overflow, it gives up and the means are still counted.
    """

    def __init__(self, automaton: Automaton, strips: Strips) -> None:
        self._automaton, self._count_type, self._budget = automaton, automaton.count_type(strips), Budget()
        self._awards: defaultdict[int, int] = defaultdict(count().__next__)  # a small number for each total of spins
        self._counted = Counted(np.zeros(0, np.int64), np.zeros(0, self._count_type))
        self._tally, self._has_given_up = Tally(self._budget), False
        rules = automaton.rules
        self._multipliers = np.array(list(map(rules.step_multiplier, range(MOST_STEPS))))
        best_run = int(max(layer.credits.max() for layer in automaton.layers))
        best_step = best_run * automaton.tracks + max(rules.scatter.pays.values(), default=0) * rules.credits
        self._most_credits = [best_step * each for each in accumulate(self._multipliers.tolist(), initial=0)]

    def add_first_reels(self, chains: Array, steps: int, stakes: Array, spins: Array) -> None:
        """Count spins that end after so many steps, given their chains' numbers and what their scatters awarded."""
        awards, which = np.unique(spins, return_inverse=True)
        numbers = np.array([self._awards[each] for each in awards.tolist()], np.int64).take(which)
        if len(self._awards) >> SCATTER_BITS or self._most_credits[steps] >> CREDIT_BITS:
            self._has_given_up = True
        if self._can_number(chains):
            with self._giving_up_if_too_large():
                keys = chains << WON_BITS | stakes * self._automaton.rules.credits << SCATTER_BITS | numbers
                self._tally.add(Counted.of(keys, np.ones(len(keys), self._count_type)))

    def begin_reel(self, stops: int) -> None:
        """Start on the next reel. A spin with no run going is the same whichever of its stops comes up."""
        if not self._has_given_up:
            with self._giving_up_if_too_large():
                self._counted, self._tally = self._tally.merged(), Tally(self._budget)
                keys, combinations = self._counted.with_runs(np.zeros(1, np.int64))
                self._tally.add(Counted(keys, combinations * stops))

    def add_moves(self, reel: int, numbers: Array, before: Array, after: Array, next_numbers: Array) -> None:
        """Move some chains past a reel. `after` is indexed by chain, stop, step and track, and `before` has no stop."""
        if self._can_number(next_numbers):
            with self._giving_up_if_too_large():
                worth = self._automaton.layers[reel].credits.take(before) * self._multipliers[: before.shape[1], None]
                won = np.einsum("csit,cit->cs", after == 0, worth)
                keys = next_numbers.reshape(won.shape) << WON_BITS | won << SCATTER_BITS
                moves = Moves.of(keys, np.ones(won.shape[1], np.int64))
                self._tally.add_joined(self._counted.with_runs(numbers), moves)

    def results(self) -> Counter[tuple[int, int]]:
        """Return the combinations of stops by the credits and free spins that they win, or raise `TooLarge`."""
        if self._has_given_up:
            raise TooLarge("Its spins have too many different results to count.")
        awards, results = list(self._awards), self._tally.merged().results(self._budget)
        return Counter({(credits, awards[number]): times for credits, number, times in results})

    def _can_number(self, chains: Array) -> bool:
        self._has_given_up |= bool(chains.max(initial=0) >= _MOST_CHAINS)
        return not self._has_given_up

    @contextmanager
    def _giving_up_if_too_large(self) -> Iterator[None]:
        try:
            yield
        except TooLarge:
            self._tally, self._has_given_up = Tally(self._budget), True
