"""A machine's figures. What needs NumPy is in `exact`, and is imported only when it is asked for."""

from collections import Counter, defaultdict
from collections.abc import Callable
from fractions import Fraction

from games.engines.reels.rules import Rules
from games.sdk import Sheet, Stream, Strips, Target


def sheet(rules: Rules) -> Sheet:
    from games.engines.reels.exact.sheet import sheet

    return sheet(rules)


def tune(rules: Rules, target: Target, stream: Stream, progress: Callable[[float], None]) -> dict[str, Strips]:
    from games.engines.reels.exact.tuner import tune

    return tune(rules, target, stream, progress)


def symbol_chances(rules: Rules) -> dict[str, Fraction]:
    """At a stop of any reel. The reels differ, which can only make a spin's counts vary less."""
    chances: defaultdict[str, Fraction] = defaultdict(Fraction)
    for strip in rules.strips:
        for symbol, stops in Counter(strip).items():
            chances[symbol] += Fraction(stops, len(strip) * rules.reels)
    return {symbol: chances[symbol] for symbol in rules.symbols if symbol in chances}
