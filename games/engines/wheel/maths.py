"""A wheel's exact figures. A spot wins (odds + prize) × top slot × respins, three draws that are independent.

A card's cash is one more way for every spot to win, with no top slot.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import lcm, prod

from games.engines.wheel.chances import ALWAYS_ONE, Chances, Moments
from games.engines.wheel.rules import Board, Rules, Spot, Tiles
from games.engines.wheel.walk import Walk
from games.sdk import BetReturn, Breakdown, NoPrice, Row, Sheet, TopAward

MOST_SCALE = 10**27  # the common denominator of all cards' chances. Exact sums grow with its seventeenth power


@dataclass(frozen=True, slots=True)
class _Win:
    """A spot's win before any boost: `odds + few × many`. Sums loop over `few`, and look `many` up."""

    odds: int
    few: Chances
    many: Chances

    @property
    def mean_prize(self) -> Fraction:
        return self.few.mean * self.many.mean

    def moments_below(self, limit: int) -> Moments:
        count = first = second = 0
        for value, weight in self.few.rising:
            if self.odds + value >= limit:
                break
            times, total, squares = self.many.moments_below(_divided_up(limit - self.odds, value))
            count += weight * times
            first += weight * value * total
            second += weight * value * value * squares
        return count, self.odds * count + first, self.odds**2 * count + 2 * self.odds * first + second


@dataclass(frozen=True, slots=True)
class _Part:
    """What one way of winning adds to a bet's figures. All are means, of a payout in stakes or of its square."""

    chance: Fraction
    rtp: Fraction
    returned: Fraction
    square: Fraction
    square_before_cap: Fraction | None  # None if it is infinite, as it is when repeats multiply by enough
    top_award: TopAward


@lru_cache(maxsize=4)
def sheet(rules: Rules) -> Sheet:
    shares, walks = rules.respin_segments, _walks(rules)
    if (scale := lcm(*(share.denominator for share in shares.values()))) > MOST_SCALE:
        raise NoPrice("They are too large to price. Give the decks' weights the same sum.", ("respins",))
    factors = Counter({card.multiplier: int(share * scale) for card, share in shares.items() if card.multiplier})
    cash = Counter({card.cash: int(share * scale) for card, share in shares.items() if card.cash})
    places = len(rules.segments) * scale - factors.pop(1, 0)  # a card of ×1 only spins again
    respins, ends = Chances.of_repeats(factors, places, rules.max_odds), places - factors.total()

    def part(chance: Fraction, win: _Win, top_slot: Chances) -> _Part:
        return _part(chance, win, top_slot, respins, rules.max_odds)

    from_cash = [part(Fraction(cash.total(), ends), _one_of(cash), ALWAYS_ONE)] if cash else []
    bets, prizes = [], []
    for spot in rules.spots.values():
        lands, parts, mean_prize = Fraction(rules.segments.count(spot.id) * scale, ends), [], Fraction()
        for share, win in _wins(spot, rules.max_odds, walks):
            parts.append(part(lands * share, win, _top_slot(rules, spot)) if win else _stake_back(lands * share))
            mean_prize += share * (win.odds + win.mean_prize) if win else 0
        waits = spot.bonus and spot.bonus.player_chooses
        bets.append(_bet(spot.id, parts + from_cash, mean_bonus=parts[0].returned / lands if waits else Fraction()))
        prizes += [Row(spot.id, lands, mean_prize=mean_prize - spot.odds)] if spot.bonus else []
    return Sheet(tuple(bets), (Breakdown("Bonus games", tuple(prizes)),) if prizes else ())


def segment_chances(rules: Rules) -> dict[str, Fraction]:
    return {rules.segment_label(stop): Fraction(1, len(rules.segments)) for stop in range(len(rules.segments))}


def most_paid(rules: Rules) -> Fraction:
    return max(bet.top_award.pays for bet in sheet(rules).bets if bet.top_award)


def _bet(name: str, parts: list[_Part], mean_bonus: Fraction) -> BetReturn:
    def summed(figures: Iterable[Fraction]) -> Fraction:
        return sum(figures, Fraction())

    rtp, returned = summed(part.rtp for part in parts), summed(part.returned for part in parts)
    most = max(part.top_award.pays for part in parts)
    uncapped = [part.square_before_cap for part in parts if part.square_before_cap is not None]
    return BetReturn(
        name,
        rtp,
        cap_cost=rtp - returned,
        hit_rate=summed(part.chance for part in parts),
        variance=summed(part.square for part in parts) - returned**2,
        variance_before_cap=summed(uncapped) - rtp**2 if len(uncapped) == len(parts) else None,
        top_award=TopAward(most, summed(part.top_award.chance for part in parts if part.top_award.pays == most)),
        mean_bonus=mean_bonus,
    )


def _part(chance: Fraction, win: _Win, top_slot: Chances, respins: Chances, cap: int) -> _Part:
    draws = (win.few, win.many, top_slot, respins)
    total = prod(draw.total for draw in draws)
    under_cap, first, second = (Fraction(each, total) for each in _moments_under_cap(win, top_slot, respins, cap))
    capped = 1 - under_cap
    mean, mean_square = first + capped * cap, second + capped * cap**2
    if capped:
        top_award = TopAward(Fraction(1 + cap), chance * capped)
    else:
        (few, many, *boosts), weights = zip(*(draw.rising[-1] for draw in draws), strict=True)
        top_award = TopAward(Fraction(1 + (win.odds + few * many) * prod(boosts)), chance * prod(weights) / total)
    uncapped, uncapped_square = (win.odds + win.mean_prize) * top_slot.mean * respins.mean, None
    if len(squares := [draw.mean_square for draw in draws if draw.mean_square is not None]) == len(draws):
        of_win = win.odds**2 + 2 * win.odds * win.mean_prize + squares[0] * squares[1]
        uncapped_square = chance * (1 + 2 * uncapped + of_win * squares[2] * squares[3])
    square = chance * (1 + 2 * mean + mean_square)
    return _Part(chance, chance * (1 + uncapped), chance * (1 + mean), square, uncapped_square, top_award)


def _stake_back(chance: Fraction) -> _Part:
    return _Part(chance, chance, chance, chance, chance, TopAward(Fraction(1), chance))


def _moments_under_cap(win: _Win, top_slot: Chances, respins: Chances, cap: int) -> Moments:
    """Boosts that leave the same room under the cap are taken together. There are few such rooms."""
    count = first = second = 0
    least = 1
    while least < cap:
        room = _divided_up(cap, least)
        beyond = _divided_up(cap, room - 1)
        boosts = [0, 0, 0]
        for multiplier, weight in top_slot.rising:
            low, high = (respins.moments_below(_divided_up(end, multiplier)) for end in (least, beyond))
            for power in range(3 if low != high else 0):
                boosts[power] += weight * multiplier**power * (high[power] - low[power])
        if boosts[0]:
            wins = win.moments_below(room)
            count, first, second = (
                count + boosts[0] * wins[0],
                first + boosts[1] * wins[1],
                second + boosts[2] * wins[2],
            )
        least = beyond
    return count, first, second


def _wins(spot: Spot, cap: int, walks: dict[Walk, Counter[int]]) -> Iterator[tuple[Fraction, _Win | None]]:
    """Each with its share of the spins that land there. None is a win of nothing, which no boost changes.

    Every option of a bonus game has the same chances, so no way of choosing is better than another.
    """
    match spot.bonus:
        case Board() as board:
            repeats = Chances.of_repeats(board.factors, len(board.cells), cap)
            yield Fraction(1), _Win(spot.odds, Chances.of(board.prizes), repeats)
        case Tiles(prizes=prizes):
            weights = sum((Counter({spot.odds + prize.value: prize.weight}) for prize in prizes), Counter[int]())
            yield Fraction(1), _one_of(weights)
        case Walk() as walk:
            weights = Counter({spot.odds + total: ways for total, ways in walks[walk].items()})
            if nothing := Fraction(weights.pop(0, 0), walks[walk].total()):
                yield nothing, None
            if weights:
                yield 1 - nothing, _one_of(weights)
        case None:
            yield Fraction(1), _one_of(Counter([spot.odds]))


def _one_of(weights: Counter[int]) -> _Win:
    return _Win(0, ALWAYS_ONE, Chances.of(weights))


def _walks(rules: Rules) -> dict[Walk, Counter[int]]:
    from games.engines.wheel.walk_totals import totals_of

    return totals_of(spot.bonus for spot in rules.spots.values() if isinstance(spot.bonus, Walk))


def _top_slot(rules: Rules, spot: Spot) -> Chances:
    multipliers: Counter[int] = Counter()
    for entry in rules.top_slot:
        multipliers[entry.multiplier if entry.spot == spot.id else 1] += entry.weight
    return Chances.of(multipliers) if multipliers else ALWAYS_ONE


def _divided_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
