"""A rules document joined to its engine: reading it, and deciding whether it may be published."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from casino.core.documents import MAX_INTEGER, digest, quote
from games.engines import bingo, keno, slots, wheel
from games.engines.contract import Engine
from games.engines.reading import Node, Problem
from games.engines.sheet import Sheet
from games.engines.stakes import Stakes, read_stakes

ENGINES: dict[str, Engine[Any, Any]] = {
    engine.kind: engine for engine in (bingo.ENGINE, slots.ENGINE, wheel.ENGINE, keno.ENGINE)
}

SLUG = re.compile(r"[a-z0-9][a-z0-9-]{0,49}")
MOST_MEBIBYTES = 1
LOWEST_RETURN = Fraction(75, 100)
AT_LEAST = f"at least {float(LOWEST_RETURN):.0%}"


class InvalidRules(Exception):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


@dataclass(frozen=True, eq=False)
class Ruleset:
    document: Mapping[str, Any]
    slug: str
    name: str
    stakes: Stakes
    engine: Engine[Any, Any]
    rules: Any

    @cached_property
    def hash(self) -> str:
        return digest(self.document)

    @cached_property
    def sheet(self) -> Sheet:
        return self.engine.sheet(self.rules)


def read(document: object) -> Ruleset:
    """Rules that can be played, such as those of a published version."""
    node = Node(document)
    ruleset = _read(node)
    if node.problems:
        raise InvalidRules(node.problems)
    return ruleset


def check(document: object) -> Ruleset:
    """Rules that may be published; otherwise every problem that they have."""
    node = Node(document)
    ruleset = _read(node)
    engine = ruleset.engine
    can_be_priced = all(node[name].sound for name in engine.priced_by) and engine.has_price(ruleset.rules)
    has_stakes = node["stake"].sound
    engine.check_rules(ruleset.rules, node)
    if can_be_priced:
        _check_returns(ruleset.sheet, node)
    if can_be_priced and has_stakes:
        most = int(engine.most_paid(ruleset.rules) * ruleset.stakes.allowed[-1])
        if most > MAX_INTEGER:
            node["stake"]["max"].report(f"A round could pay {most:,} coins. That must stay below 2^53.")
    if node.problems:
        raise InvalidRules(node.problems)
    return ruleset


def _read(node: Node) -> Ruleset:
    kind, slug, name = node["kind"].one_of(*ENGINES), node["slug"].text(), node["name"].text()
    if slug and not SLUG.fullmatch(slug):
        node["slug"].report(
            f"Must be up to 50 of a-z, 0-9 and hyphens, not starting with a hyphen; {quote(slug)} is not."
        )
    stakes = read_stakes(node["stake"])
    common = ("kind", "slug", "name", "stake")
    if kind not in ENGINES:
        # With no engine, nothing can be said of the other fields.
        node.fields(*common, optional=tuple(node.value) if isinstance(node.value, dict) else ())
        raise InvalidRules(node.problems)
    engine = ENGINES[kind]
    node.fields(*common, *engine.fields)
    return Ruleset(node.value, slug, name, stakes, engine, engine.read_rules(node, stakes))


def _check_returns(sheet: Sheet, node: Node) -> None:
    for bet in sheet.bets:
        if bet.rtp >= 1:
            node.report(f"The bet {quote(bet.bet)} returns {float(bet.rtp):.4%}. It must return under 100%.")
        elif bet.net_return < LOWEST_RETURN:
            returned = float(bet.net_return)
            node.report(f"The bet {quote(bet.bet)} returns {returned:.4%}. It must return {AT_LEAST}.")
