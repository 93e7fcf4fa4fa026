"""Tuning a document's strips with its engine, and saying how near that came."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from games.rules.figures import percent
from games.rules.strips import with_strips
from games.sdk import ruleset
from games.sdk.ruleset import LOWEST_RETURN, InvalidRules, Ruleset
from games.sdk.stream import Seeds, Stream
from games.sdk.strips import Target

RETURNS = (100 * LOWEST_RETURN, Fraction(9999, 100))  # that can be asked for, in percent


@dataclass(frozen=True, slots=True)
class Tuned:
    document: Any
    is_reached: bool  # and the document may be published
    summary: str


def tune(rules: Ruleset, target: Target, seed: int, progress: Callable[[float], None]) -> Tuned:
    game = rules.engine.strips
    assert game
    document: Mapping[str, Any] = rules.document
    for name, strips in game.tune(rules.rules, target, Stream(Seeds("tuner", str(seed), 0)), progress).items():
        document = with_strips(document, game.places[name], strips)
    tuned, problems = ruleset.read(document), []
    first, *others = tuned.sheet.bets
    try:
        ruleset.check(document, lambda _: tuned.price)
    except InvalidRules as invalid:
        problems = [problem.message for problem in invalid.problems]
    figures = f"a return of {percent(first.rtp)} before any cap, and a hit rate of {percent(first.hit_rate)}."
    is_met = target.is_met(first.rtp, first.hit_rate)
    opening = "The tuned strips have" if is_met else "The target was not reached. The nearest strips have"
    sentences = [f"{opening} {figures}", *(f"The bet {bet.bet} returns {percent(bet.rtp)}." for bet in others)]
    return Tuned(document, is_met and not problems, " ".join([*sentences, *problems]))
