"""Tuning a document's strips with its engine, and saying how near that came.

The target is a return after the cap, which may take too long to work out for each of a tuner's trials. So the engine
is also given a return before the cap to aim at. Its result is priced in full, and that aim is corrected until the price
meets the target.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from games.rules.figures import percent, return_in_words
from games.rules.strips import with_strips
from games.sdk import ruleset
from games.sdk.ruleset import LOWEST_RETURN, InvalidRules, Ruleset
from games.sdk.sheet import BetReturn
from games.sdk.stream import Seeds, Stream
from games.sdk.strips import Target

RETURNS = (100 * LOWEST_RETURN, Fraction(9999, 100))  # that can be asked for, in percent
MOST_ATTEMPTS = 12
MOST_ATTEMPTS_WITHOUT_GAIN = 2

_INSIDE_THE_BOUNDS = Target.RTP_WITHIN * Fraction(51, 100)  # an engine stops within half the tolerance of its aim
_LEAST_SLOPE = Fraction(1, 20)
_LEFT_AFTER_AN_ATTEMPT = 0.4  # of the progress bar


@dataclass(frozen=True, slots=True)
class Tuned:
    document: Any
    is_reached: bool  # and the document may be published
    summary: str


def tune(rules: Ruleset, target: Target, seed: int, progress: Callable[[float], None]) -> Tuned:
    """Return the nearest document found. The same rules, target and seed give the same one."""
    stream, wanted = Stream(Seeds("tuner", str(seed), 0)), _publishable(target.rtp)
    attempts = [rules]
    for number in range(MOST_ATTEMPTS):
        first, *others = _aims(attempts, wanted)
        names = [bet.bet for bet in rules.sheet.bets[1:]]
        aim = replace(target, rtp=first, other_rtps=dict(zip(names, others, strict=True)), after_cap=wanted)
        attempts.append(tuned := _attempt(attempts[-1], aim, stream, partial(_report, progress, number)))
        misses = [_miss(each, target) for each in attempts[1:]]
        has_stalled = len(misses) - 1 - misses.index(min(misses)) >= MOST_ATTEMPTS_WITHOUT_GAIN
        # Correcting the return cannot mend a hit rate that the engine gave up on.
        has_hit_rate = target.is_met(target.rtp, tuned.sheet.bets[0].hit_rate)
        if not any(misses[-1]) or tuned is attempts[-2] or has_stalled or not has_hit_rate:
            break
    progress(1)
    return _result(min(attempts[1:], key=lambda each: _miss(each, target)), target)


def _publishable(rtp: Fraction) -> Fraction:
    return min(max(rtp, LOWEST_RETURN + _INSIDE_THE_BOUNDS), 1 - _INSIDE_THE_BOUNDS)


def _aims(attempts: list[Ruleset], wanted: Fraction) -> list[Fraction]:
    """Return, for each bet, the return before the cap that should leave `wanted` after it."""
    aims = []
    for first, latest in zip(attempts[0].sheet.bets, attempts[-1].sheet.bets, strict=True):
        # The slope is how much of a further point of return the cap lets through.
        slope = latest.net_return / latest.rtp if latest.rtp else Fraction(1)
        if abs(latest.rtp - first.rtp) > Fraction(1, 100):
            slope = min(slope, (latest.net_return - first.net_return) / (latest.rtp - first.rtp))
        aims.append(latest.rtp + (wanted - latest.net_return) / max(slope, _LEAST_SLOPE))
    return aims


def _attempt(rules: Ruleset, aim: Target, stream: Stream, progress: Callable[[float], None]) -> Ruleset:
    """Run the engine's tuner once. It returns `rules` itself if no strip changed."""
    game = rules.engine.strips
    assert game
    document: Mapping[str, Any] = rules.document
    for name, strips in game.tune(rules.rules, aim, stream, progress).items():
        document = with_strips(document, game.places[name], strips)
    return rules if document == rules.document else ruleset.read(document)


def _report(progress: Callable[[float], None], attempts_before: int, done: float) -> None:
    progress(1 - _LEFT_AFTER_AN_ATTEMPT**attempts_before * (1 - (1 - _LEFT_AFTER_AN_ATTEMPT) * done))


def _miss(rules: Ruleset, target: Target) -> tuple[bool, Fraction]:
    """Return whether the first bet misses the target, and how far all the bets' returns lie outside the tolerance."""
    beyond = [_beyond_tolerance(bet, target) for bet in rules.sheet.bets]
    has_hit_rate = target.is_met(target.rtp, rules.sheet.bets[0].hit_rate)
    return bool(beyond[0]) or not has_hit_rate, sum(beyond, Fraction())


def _beyond_tolerance(bet: BetReturn, target: Target) -> Fraction:
    tolerance = target.RTP_WITHIN
    if bet.after_cap and bet.is_simulated:  # coming nearer than the estimate's own error would only chase its noise
        tolerance = max(tolerance, Fraction(bet.after_cap.high - bet.after_cap.value) / 2)
    return max(abs(bet.net_return - target.rtp) - tolerance, Fraction())


def _result(tuned: Ruleset, target: Target) -> Tuned:
    (first, *others), problems = tuned.sheet.bets, []
    try:
        ruleset.check(tuned.document, lambda _: tuned.price)
    except InvalidRules as invalid:
        problems = [problem.message for problem in invalid.problems]
    is_missed, _ = _miss(tuned, target)
    opening = "The target was not reached. The nearest strips have" if is_missed else "The tuned strips have"
    hit_rate = "" if first.hit_rate is None else f", and a hit rate of {percent(first.hit_rate)}"
    sentences = [
        f"{opening} a return of {return_in_words(first)} after any cap{hit_rate}.",
        *(f"The bet {bet.bet} returns {return_in_words(bet)}." for bet in others),
    ]
    return Tuned(tuned.document, not is_missed and not problems, " ".join([*sentences, *problems]))
