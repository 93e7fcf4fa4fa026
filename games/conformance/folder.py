"""Checking what a game's folder holds besides its Python."""

from collections.abc import Iterator
from fractions import Fraction
from importlib.resources.abc import Traversable

from casino.core.documents import canonical, parse
from games.sdk import playing, ruleset
from games.sdk.registry import Package
from games.sdk.stream import Seeds

STATIC_FILES = ("draw.js", "recompute.js", "controls.js", "style.css")


def check_files(package: Package) -> Iterator[str]:
    if missing := [name for name in STATIC_FILES if not (package.folder / "static" / name).is_file()]:
        yield f"{package.folder / 'static'} lacks {', '.join(missing)}."
    if not package.documents("shipped"):
        yield f"{package.folder / 'shipped'} has no rules document."


def check_vector(file: Traversable) -> Iterator[str]:
    """Play a vector's rounds, and yield each difference. Fields that all its rounds share may stand beside `rounds`."""
    vector = parse(file.read_bytes())
    rules = ruleset.read(vector["rules"])
    if vector.get("rules_hash", rules.hash) != rules.hash:
        yield f"Its rules have the hash {rules.hash}."
    for bet, figures in vector.get("exact", {}).items():
        if (rtp := {each.bet: each.rtp for each in rules.sheet.bets}.get(bet)) != Fraction(figures["rtp"]):
            yield f"The bet {bet} should return {figures['rtp']}, and the sheet says {rtp}."
    for case in (vector | each for each in vector["rounds"]):
        seeds = Seeds(case["server_seed"], case["client_seed"], case["nonce"])
        placed = {name: case[name] for name in playing.BET_FIELDS if name in case}
        state = playing.play_bet(rules, placed, seeds, case.get("actions", ()), choice=case.get("choice"))
        if (outcome := canonical(rules.engine.outcome(state))) != canonical(case["outcome"]):
            yield f"Nonce {seeds.nonce} should give {canonical(case['outcome']).decode()}, not {outcome.decode()}."
