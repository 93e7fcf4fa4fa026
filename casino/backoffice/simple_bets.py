"""The bets that the admin can make up for a game from a stake alone, to try them or to grant them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from casino.core.refusals import Refusal
from casino.players.models import Brand
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.offerings import stakes_for
from games.rules.queries import Published
from games.sdk import playing
from games.sdk.ruleset import Ruleset


@dataclass(frozen=True, slots=True)
class SimpleBet:
    name: str  # the game's slug, followed by whatever the bet chooses: "mines: mines 3"
    document: dict[str, Any]
    stake: int


def simple_bets(version: Published, brand: Brand, currency: str, stake: int | None = None) -> Iterator[SimpleBet]:
    """Yield the bets that the game's engine lists, at this stake or the brand's lowest, leaving out bought bonuses.

    A bet on several spots becomes one bet on each. A game that is out of order has none.
    """
    with suppress(OutOfOrder), calling_engine(version.slug):
        stakes = stakes_for(brand, currency, version.slug, version.ruleset.stakes)
        ruleset = version.ruleset.with_stakes(stakes)
        for whole in map(dict, ruleset.engine.every_bet(ruleset.rules, stake or stakes.allowed[0])):
            on_single_spots = [whole | {"bets": dict([spot])} for spot in whole.get("bets", {}).items()]
            yield from _accepted(ruleset, on_single_spots) or _accepted(ruleset, [whole])


def _accepted(ruleset: Ruleset, documents: list[dict[str, Any]]) -> list[SimpleBet]:
    accepted = []
    for document in documents:
        with suppress(Refusal):
            state = playing.start(ruleset, document)
            if not ruleset.engine.is_bought(state):
                accepted.append(SimpleBet(_name(ruleset.slug, document), document, state.stake))
    return accepted


def _name(slug: str, document: Mapping[str, Any]) -> str:
    choices = [f"on {spot}" for spot in document.get("bets", {})]
    choices += [_in_words(value) for field, value in document.items() if field not in ("stake", "bets")]
    return f"{slug}: {', '.join(choices)}" if choices else slug


def _in_words(choice: object) -> str:
    if isinstance(choice, Mapping):
        return ", ".join(f"{field} {_in_words(value)}" for field, value in choice.items())
    return " ".join(map(_in_words, choice)) if isinstance(choice, list | tuple) else str(choice)
