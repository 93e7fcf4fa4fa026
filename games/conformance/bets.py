"""Checking that whatever a player sends as a bet is taken or refused, and never breaks `start`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from casino.core.documents import canonical
from casino.core.refusals import Refusal
from games.sdk import playing
from games.sdk.contract import explained
from games.sdk.ruleset import Ruleset

BETS = 20
UNKNOWN_FIELD = "no such field"
ODD_VALUES: tuple[object, ...] = (None, True, -1, 0, 10**9, "?", [], [[]], {}, {"?": 1})


def check_refusals(ruleset: Ruleset) -> Iterator[str]:
    allowed = ruleset.stakes.allowed
    for bet in ruleset.engine.every_bet(ruleset.rules, allowed[-1] + allowed.step)[:BETS]:
        with suppress(Refusal):
            playing.start(ruleset, bet)
            yield f"start() took {canonical(bet).decode()}, above the highest stake. Call read_single_stake()."
    for good in ruleset.engine.every_bet(ruleset.rules, allowed[0])[:BETS]:
        for bet in _spoiled(good):
            try:
                playing.start(ruleset, bet)
            except Refusal:
                pass
            except Exception as error:
                hint = "A Node gives a stand-in for a wrong value, and start() must survive that."
                yield f"For {canonical(bet).decode()}, start() raised {explained(error)} {hint}"
        for bet in _with_an_unknown_field(good):
            with suppress(Refusal):
                playing.start(ruleset, bet)
                yield f"start() took {canonical(bet).decode()}. Call fields() on every object, to refuse a misspelling."


def _with_an_unknown_field(bet: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Yield the bet with a field that no game has, in each place where a request could put one."""
    for name in ("selection", "bets"):
        if isinstance(part := bet.get(name, {}), Mapping):
            yield {**bet, name: {**part, UNKNOWN_FIELD: bet.get("stake", 1)}}


def _spoiled(value: object) -> Iterator[Any]:
    """Yield copies of a value, each with one part left out or replaced by an odd value."""
    if isinstance(value, Mapping):
        for name, part in value.items():
            yield {other: each for other, each in value.items() if other != name}
            yield from ({**value, name: odd} for odd in (*ODD_VALUES, *_spoiled(part)))
    elif isinstance(value, list | tuple) and value:
        yield from ([odd, *value[1:]] for odd in (*ODD_VALUES, *_spoiled(value[0])))
        yield from (value[1:], [*value, value[0]])
