"""Checking what a game's folder holds besides its Python."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from importlib.resources.abc import Traversable
from typing import Any

from casino.core.documents import canonical, parse
from games.conformance.publishing import as_published
from games.conformance.samples import Played, record
from games.sdk import playing, ruleset
from games.sdk.contract import EngineError, explained
from games.sdk.events import Action
from games.sdk.pots import Pot, SeedsInPot
from games.sdk.registry import Package
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds
from games.sdk.tables import PotEntry

STATIC_FILES = ("draw.js", "recompute.js", "controls.js", "style.css")


def check_files(package: Package) -> Iterator[str]:
    if missing := [name for name in STATIC_FILES if not (package.folder / "static" / name).is_file()]:
        yield f"{package.folder / 'static'} lacks {', '.join(missing)}."
    if not (package.documents("shipped") or rules_with_books(package)):
        yield f"{package.folder / 'shipped'} has no rules document."


def rules_with_books(package: Package) -> list[object]:
    """Return the rules of each vector that holds its own books. A game of books ships no rules, so these stand in."""
    vectors = (parse(file.read_bytes()) for file in package.documents("vectors"))
    return [vector["rules"] for vector in vectors if "book_files" in vector]


def pins_a_return(package: Package) -> bool:
    """Return whether any of the game's vectors gives a bet's exact return."""
    return any(parse(file.read_bytes()).get("exact") for file in package.documents("vectors"))


def check_vector(file: Traversable, keep: Callable[[Played], None]) -> Iterator[str]:
    """Play a vector's rounds, and yield each difference. Pass each round that is right to `keep`.

    Fields that all its rounds share may stand beside `rounds`.
    """
    vector = parse(file.read_bytes())
    rules = as_published(ruleset.read(vector["rules"]))
    if vector.get("rules_hash", rules.hash) != rules.hash:
        yield f"Its rules have the hash {rules.hash}."
    for bet, figures in vector.get("exact", {}).items():
        if (rtp := {each.bet: each.rtp for each in rules.sheet.bets}.get(bet)) != Fraction(figures["rtp"]):
            yield f"The bet {bet} should return {figures['rtp']}, and the sheet says {rtp}."
    for case in (vector | each for each in vector["rounds"]):
        played = _play(rules, case)
        nonce, last = played.seeds.nonce, played.states[-1]
        if (outcome := canonical(rules.engine.outcome(last))) != canonical(case["outcome"]):
            yield f"Nonce {nonce} should give {canonical(case['outcome']).decode()}, not {outcome.decode()}."
        elif case.get("total_stake", last.stake) != last.stake:
            yield f"Nonce {nonce} should stake {case['total_stake']} in all, not {last.stake}."
        else:
            keep(played)


def _play(rules: Ruleset, case: Mapping[str, Any]) -> Played:
    """Play one round of a vector. Once its actions run out, it is finished as for an absent player."""
    seeds = Seeds(case["server_seed"], case["client_seed"], case["nonce"])
    if "pot" in case:
        pot = Pot.of(PotEntry(**entry) for entry in case["pot"])
        seeds = SeedsInPot(seeds.server_seed, seeds.client_seed, seeds.nonce, case["table_seq"], pot)
    bet = {name: case[name] for name in playing.BET_FIELDS if name in case}
    left = deque(playing.read_action(rules.engine, action) for action in case.get("actions", ()))
    absent = playing.absent_player(rules, case.get("choice"))

    def next_action(_state: object) -> Action | None:
        return left.popleft() if left else None

    played = record(rules, bet, seeds, lambda state: next_action(state) or absent(state), next_action)
    if played.error:
        raise EngineError(f"Nonce {seeds.nonce} cannot be played. {explained(played.error)}")
    return played
