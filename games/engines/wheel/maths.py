"""A wheel's exact figures. A spot wins (odds + prize) × top slot × respins, three draws that are independent."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import prod

from games.engines.wheel.chances import ALWAYS_ONE, Chances, Moments
from games.engines.wheel.rules import Board, Rules, Spot, Tiles
from games.sdk import BetReturn, Breakdown, Row, Sheet, TopAward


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


@lru_cache(maxsize=4)
def sheet(rules: Rules) -> Sheet:
    final_segments = len(rules.segments) - rules.respin_segments.total()
    respins = Chances.of_repeats(rules.respin_segments, len(rules.segments), rules.max_odds)
    bets, prizes = [], []
    for spot in rules.spots.values():
        lands, win = Fraction(rules.segments.count(spot.id), final_segments), _win(spot, rules.max_odds)
        bets.append(_price(spot, lands, win, _top_slot(rules, spot), respins, rules.max_odds))
        prizes += [Row(spot.id, lands, mean_prize=win.mean_prize)] if spot.bonus else []
    return Sheet(tuple(bets), (Breakdown("Bonus games", tuple(prizes)),) if prizes else ())


def segment_chances(rules: Rules) -> dict[str, Fraction]:
    return {rules.segment_label(stop): Fraction(1, len(rules.segments)) for stop in range(len(rules.segments))}


def most_paid(rules: Rules) -> Fraction:
    return max(bet.top_award.pays for bet in sheet(rules).bets if bet.top_award)


def _price(spot: Spot, lands: Fraction, win: _Win, top_slot: Chances, respins: Chances, cap: int) -> BetReturn:
    draws = (win.few, win.many, top_slot, respins)
    total = prod(draw.total for draw in draws)
    under_cap, first, second = (Fraction(each, total) for each in _moments_under_cap(win, top_slot, respins, cap))
    capped = 1 - under_cap
    mean, mean_square = first + capped * cap, second + capped * cap**2
    if capped:
        top_award = TopAward(Fraction(1 + cap), lands * capped)
    else:
        (few, many, *boosts), weights = zip(*(draw.rising[-1] for draw in draws), strict=True)
        top_award = TopAward(Fraction(1 + (win.odds + few * many) * prod(boosts)), lands * prod(weights) / total)
    rtp = lands * (1 + (win.odds + win.mean_prize) * top_slot.mean * respins.mean)
    returned = lands * (1 + mean)
    return BetReturn(
        spot.id,
        rtp,
        cap_cost=rtp - returned,
        hit_rate=lands,
        variance=lands * (1 + 2 * mean + mean_square) - returned**2,
        variance_before_cap=_variance_before_cap(lands, win, top_slot, respins, rtp),
        top_award=top_award,
        mean_bonus=1 + mean if spot.bonus and spot.bonus.player_chooses else Fraction(),
    )


def _variance_before_cap(
    lands: Fraction, win: _Win, top_slot: Chances, respins: Chances, rtp: Fraction
) -> Fraction | None:
    """None if it is infinite, as it is when repeats multiply by enough."""
    squares = [draw.mean_square for draw in (win.few, win.many, top_slot, respins) if draw.mean_square is not None]
    if len(squares) < 4:
        return None
    few, many, *boosts = squares
    square = (win.odds**2 + 2 * win.odds * win.mean_prize + few * many) * prod(boosts)
    return 2 * rtp - lands + lands * square - rtp**2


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


def _win(spot: Spot, cap: int) -> _Win:
    """Every option of a bonus game has the same chances, so no way of choosing is better than another."""
    match spot.bonus:
        case Board() as board:
            return _Win(spot.odds, Chances.of(board.prizes), Chances.of_repeats(board.factors, len(board.cells), cap))
        case Tiles(prizes=prizes):
            weights = sum((Counter({prize.value: prize.weight}) for prize in prizes), Counter[int]())
            return _Win(spot.odds, ALWAYS_ONE, Chances.of(weights))
        case None:
            return _Win(0, ALWAYS_ONE, Chances.of(Counter([spot.odds])))


def _top_slot(rules: Rules, spot: Spot) -> Chances:
    multipliers: Counter[int] = Counter()
    for entry in rules.top_slot:
        multipliers[entry.multiplier if entry.spot == spot.id else 1] += entry.weight
    return Chances.of(multipliers) if multipliers else ALWAYS_ONE


def _divided_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
