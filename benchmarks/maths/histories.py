"""Histories of a game, sampled from its distribution many rounds at a time, as the return monitor would see them."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from games.engines.keno.maths import results
from games.sdk import playing
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds
from verification.monitor.verdicts import Sample, Sums, next_look

STAKE_MIX = (0.90, 0.09, 0.01)  # of the lowest stake, ten times that, and the highest
ABANDONED = 0.2  # of bonuses, which then stay open
OPEN_FOR_ROUNDS = 200_000

Pool = Counter[tuple[str, float, bool]]
"""Real rounds' wins, counted by bet, stakes won, and whether they waited."""


def play(ruleset: Ruleset, nonces: range) -> Pool:
    """On other seeds than the product's own simulation, which the monitor leans on."""
    engine, pool = ruleset.engine, Pool()
    [bet] = engine.every_bet(ruleset.rules, ruleset.stakes.allowed[0])
    opening, is_slot = playing.start(ruleset, bet), engine.kind == "slots"
    waits = {each.bet: bool(each.mean_bonus) for each in ruleset.sheet.bets}
    for nonce in nonces:
        state = playing.play_out(ruleset, opening, Seeds(ruleset.hash, "study", nonce))
        for name, share in engine.split(state).items():
            if share.payout or is_slot:
                won = share.payout / share.stake
                pool[name, won, waits[name] and bool(engine.has_bonus and engine.has_bonus(state))] += 1
    return pool


@dataclass(frozen=True)
class Wins:
    """What one bet can pay, given what came up, in stakes."""

    bet: str
    stakes_won: NDArray[np.float64]
    chances: NDArray[np.float64]
    waits: NDArray[np.bool_]


class Game:
    """Each round has one result, from exact chances: a segment, or a count of lines. A slot has just the one.

    The wins for a result are those of the pool, scaled so that their mean is exact.
    """

    def __init__(self, ruleset: Ruleset, pool: Pool) -> None:
        self.ruleset, rules, self._kind = ruleset, ruleset.rules, ruleset.engine.kind
        chances = ruleset.engine.frequencies.chances(rules)
        self.labels, self.chances = list(chances), np.array([float(chance) for chance in chances.values()])
        wins = {
            bet.bet: _wins(bet.bet, pool, float(bet.net_return / (bet.hit_rate or 1))) for bet in ruleset.sheet.bets
        }
        self._wins: list[Wins | None]
        if self._kind == "wheel":
            self._wins = [wins.get(segment) for segment in rules.segments]  # a respin is no round
        elif self._kind == "bingo":
            pays = (rules.pay100_for(lines) / 100 for lines in range(len(chances)))
            self._wins = [Wins("stake", np.array([each]), np.ones(1), np.array([False])) for each in pays]
        else:
            self._wins = [wins["stake"]]
        allowed = ruleset.stakes.allowed
        self._stakes = np.array([allowed[0], 10 * allowed[0], allowed[-1]])

    def looks(
        self, random: np.random.Generator, rounds: int, *, chances: NDArray[np.float64] | None = None, paying: float = 1
    ) -> Iterator[tuple[Sample, int]]:
        """The sample, and the count of open bonuses, at each look. `chances` and `paying` make a game faulty."""
        chances = self.chances if chances is None else chances
        settled, placed = np.zeros(self._width), 0
        still_open: deque[tuple[int, NDArray[np.float64]]] = deque()
        while placed < rounds:
            more = min(next_look(placed), rounds) - placed
            placed += more
            now, later = self._play(random, more, chances, paying)
            still_open.append((placed + OPEN_FOR_ROUNDS, later))
            settled += now
            while still_open[0][0] <= placed:
                settled += still_open.popleft()[1]
            yield self._sample(settled), int(sum(part[0] for _, part in still_open))

    @property
    def _width(self) -> int:
        """Totals are one row: rounds, then each label's count, then each bet's total and squares."""
        return 1 + len(self.labels) + 2 * len(self.ruleset.sheet.bets)

    def _play(
        self, random: np.random.Generator, draws: int, chances: NDArray[np.float64], paying: float
    ) -> NDArray[np.float64]:
        """The totals of the rounds that settle now, and of those left open."""
        totals, is_slot = np.zeros((2, self._width)), self._kind == "slots"
        bets = [bet.bet for bet in self.ruleset.sheet.bets]
        results = [draws] if is_slot else random.multinomial(draws, chances)
        for place, (wins, count) in enumerate(zip(self._wins, results, strict=True)):
            if wins is None:
                totals[0, 1 + place] = count
                continue
            played = random.multinomial(count, np.outer(STAKE_MIX, wins.chances).ravel()).reshape(3, -1)
            left = random.binomial(played * wins.waits, ABANDONED) if wins.waits.any() else 0 * played
            coins = np.outer(self._stakes, paying * wins.stakes_won)
            won, column = coins / self._stakes[:, None], 1 + len(self.labels) + 2 * bets.index(wins.bet)
            for row, part in zip(totals, (played - left, left), strict=True):
                row[0] += (rounds := part.sum())
                row[column : column + 2] += (part * won).sum(), (part * won * won).sum()
                if is_slot:
                    cells = rounds * self.ruleset.rules.reels * self.ruleset.rules.rows
                    row[1 : 1 + len(self.labels)] = random.multinomial(cells, chances)
                else:
                    row[1 + place] = rounds
        return totals

    def _sample(self, totals: NDArray[np.float64]) -> Sample:
        rounds, counts = int(totals[0]), totals[1 : 1 + len(self.labels)]
        sums = totals[1 + len(self.labels) :].reshape(-1, 2)
        by_bet = zip(self.ruleset.sheet.bets, sums.tolist(), strict=True)
        bets = {bet.bet: Sums(rounds, total, squares) for bet, (total, squares) in by_bet}
        return Sample(rounds, bets, dict(zip(self.labels, map(int, counts), strict=True)))


class Keno:
    """Its bets are played equally often, each from the exact chances of its hits."""

    def __init__(self, ruleset: Ruleset) -> None:
        rules, allowed = ruleset.rules, ruleset.stakes.allowed
        self._numbers, self._stakes = rules.numbers, np.array([allowed[0], 10 * allowed[0], allowed[-1]])[:, None]
        rows = {f"{risk}/{len(row) - 1}": row for risk, table in rules.risks.items() for row in table}
        self._bets = {bet: np.array(results(rules, len(row) - 1, row), dtype=float).T for bet, row in rows.items()}

    def looks(self, random: np.random.Generator, rounds: int) -> Iterator[tuple[Sample, int]]:
        sample, balls = Sample(bets={bet: Sums() for bet in self._bets}), np.zeros(self._numbers, dtype=int)
        while sample.rounds < rounds:
            more = min(next_look(sample.rounds), rounds) - sample.rounds
            shares = random.multinomial(more, [1 / len(self._bets)] * len(self._bets))
            for (bet, (chances, pays)), count in zip(self._bets.items(), shares, strict=True):
                played = random.multinomial(count, np.outer(STAKE_MIX, chances).ravel()).reshape(3, -1)
                won, sums = self._stakes * pays / self._stakes, sample.bets[bet]
                sums.rounds += int(count)
                sums.total += float((played * won).sum())
                sums.squares += float((played * won * won).sum())
            balls += random.multinomial(more, [1 / self._numbers] * self._numbers)
            sample.rounds, sample.seen = sample.rounds + more, {str(n): int(count) for n, count in enumerate(balls, 1)}
            yield sample, 0


def _wins(bet: str, pool: Pool, mean: float) -> Wins:
    found = sorted((won, waits, count) for (name, won, waits), count in pool.items() if name == bet)
    stakes_won, waits, counts = map(np.array, zip(*found, strict=True))
    chances = counts / counts.sum()
    return Wins(bet, stakes_won * mean / (stakes_won @ chances), chances, waits)
