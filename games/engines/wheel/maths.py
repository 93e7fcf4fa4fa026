"""A wheel's exact figures. A spot wins (odds + prize) × top slot × respins, three draws that are independent."""

from collections import Counter
from fractions import Fraction
from functools import lru_cache

from games.engines.sheet import BetReturn, Breakdown, Row, Sheet, TopAward
from games.engines.wheel.chances import Chances
from games.engines.wheel.rules import Board, Rules, Spot, Tiles

_ALWAYS_ONE = Chances.of(Counter([1]))


@lru_cache(maxsize=4)
def sheet(rules: Rules) -> Sheet:
    final_segments = len(rules.segments) - rules.respin_segments.total()
    respins = Chances.repeating(Counter({1: final_segments}), rules.respin_segments, rules.max_odds)
    bets, prizes = [], []
    for spot in rules.spots.values():
        lands, prize = Fraction(rules.segments.count(spot.id), final_segments), _prize(spot, rules.max_odds)
        bets.append(_price(rules, spot, lands, prize, respins))
        prizes += [Row(spot.id, lands, mean_prize=prize.mean)] if spot.bonus else []
    return Sheet(tuple(bets), (Breakdown("Bonus games", tuple(prizes)),) if prizes else ())


def most_paid(rules: Rules) -> Fraction:
    return max(bet.top_award.pays for bet in sheet(rules).bets if bet.top_award)


def _price(rules: Rules, spot: Spot, lands: Fraction, prize: Chances, respins: Chances) -> BetReturn:
    cap, top_slot = rules.max_odds, _top_slot(rules, spot)
    before_respins: Counter[int] = Counter()
    for multiplier, times in top_slot.weights.items():
        for value, weight in prize.weights.items():
            if (odds := (spot.odds + value) * multiplier) < cap:
                before_respins[odds] += times * weight

    under_cap = first = second = 0
    for odds, weight in before_respins.items():
        count, boosts, squares = respins.moments_below(-(-cap // odds))
        under_cap += weight * count
        first += weight * boosts * odds
        second += weight * squares * odds**2
    total = prize.total * top_slot.total * respins.total
    capped = 1 - Fraction(under_cap, total)
    mean, mean_square = Fraction(first, total) + capped * cap, Fraction(second, total) + capped * cap**2

    rtp = lands * (1 + (spot.odds + prize.mean) * top_slot.mean * respins.mean)
    returned = lands * (1 + mean)
    if capped:
        top_award = TopAward(Fraction(1 + cap), lands * capped)
    else:  # so there are no respins
        highest = max(before_respins)
        top_award = TopAward(Fraction(1 + highest), lands * before_respins[highest] * respins.total / total)
    variance = lands * (1 + 2 * mean + mean_square) - returned**2
    return BetReturn(spot.id, rtp, cap_cost=rtp - returned, hit_rate=lands, variance=variance, top_award=top_award)


def _prize(spot: Spot, cap: int) -> Chances:
    """Every option of a bonus game has the same chances, so no way of choosing is better than another."""
    match spot.bonus:
        case Board() as board:
            return Chances.repeating(board.prizes, board.factors, cap)
        case Tiles(prizes=prizes):
            return Chances.of(sum((Counter({prize.value: prize.weight}) for prize in prizes), Counter()))
        case None:
            return Chances.of(Counter([0]))


def _top_slot(rules: Rules, spot: Spot) -> Chances:
    multipliers: Counter[int] = Counter()
    for entry in rules.top_slot:
        multipliers[entry.multiplier if entry.spot == spot.id else 1] += entry.weight
    return Chances.of(multipliers) if multipliers else _ALWAYS_ONE
