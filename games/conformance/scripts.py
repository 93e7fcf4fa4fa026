"""Checking a game's scripts with Node.js: all three must load, and `recompute.js` must agree with the engine.

The fairness page tells a player that a round is wrong if `recompute.js` disagrees with the server. So the rounds that
the other checks have played are given to that page's own code, which `fairness_page.mjs` runs.
"""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

from casino.core.documents import canonical
from games.conformance.samples import Played
from games.sdk.contract import Engine
from games.sdk.pots import SeedsInPot
from games.sdk.registry import installed
from games.sdk.ruleset import book_files_of_vectors
from games.sdk.stream import commitment
from games.sdk.tables import END

OLDEST_NODE = 18
SECONDS_PER_DOCUMENT = 30.0  # for all the rounds of one rules document, which usually take under a second

_BUTTON = re.compile(r"""\{\s*type:\s*["'](?P<type>[^"']+)["'],\s*label\b""")


def why_skipped() -> str | None:
    """Return the reason that scripts cannot be checked on this machine, or None if they can."""
    advice = f"so the game's scripts were not run. Install Node.js {OLDEST_NODE} or later, and check again."
    if not shutil.which("node"):
        return f"There is no `node` on the PATH, {advice}"
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
    major = re.match(r"v(\d+)\.", version)
    return None if major and int(major[1]) >= OLDEST_NODE else f"`node --version` gives {version!r}, {advice}"


def check_scripts(engine: Engine[Any, Any], rounds: Sequence[Played]) -> Iterator[str]:
    """Load the game's scripts, have the fairness page check these finished rounds, and yield the first problem."""
    yield from _check_buttons(engine)
    documents = {played.ruleset.hash: played.ruleset.document for played in rounds}
    folders = {f"/static/games/{kind}/": str(each.folder / "static") for kind, each in installed().packages.items()}
    request = {
        "kind": engine.kind,
        "folders": folders | {"/static/client/": str(files("casino") / "client" / "static" / "client")},
        "exports": {
            "recompute.js": ["play", *["playTable"] * bool(engine.timed_table), *["deal"] * bool(engine.pot)],
            "draw.js": ["draw", "drawPastSpin"] if engine.table else ["draw"],
            "controls.js": ["open"],
        },
        "rules": documents,
        "bookFiles": {name: text.decode() for name, text in book_files_of_vectors(engine.kind).items()},
        "rounds": [
            {"round": _as_the_api_shows(played), "seal": _first_seal(played), "table": _last_table_outcome(played)}
            for played in rounds
        ],
    }
    answers, why_it_ended = _run_node(canonical(request), SECONDS_PER_DOCUMENT * max(len(documents), 1))
    for step, played in enumerate([None, *rounds]):  # The first step loads the scripts.
        if problem := answers[step] if step < len(answers) else why_it_ended:
            yield f"{_which_round(played)}, {problem}" if played else problem
            return
    for played, problem in zip(rounds, answers[1 + len(rounds) :], strict=False):  # Then the rounds are drawn.
        if problem:
            yield f"{_which_round(played)}, {problem}"


def _check_buttons(engine: Engine[Any, Any]) -> Iterator[str]:
    """Yield each button for an action that the engine lacks, if controls.js writes it out as the docs do."""
    file = installed().packages[engine.kind].folder / "static" / "controls.js"
    source = file.read_text(encoding="utf-8") if file.is_file() else ""
    for button in _BUTTON.finditer(source) if "actionButtons(" in source else ():
        if button["type"] not in engine.actions:
            known = ", ".join(each.type for each in engine.action_types) or "none"
            yield f'controls.js has a button for the action "{button["type"]}". The engine\'s actions are: {known}.'


def _which_round(played: Played) -> str:
    actions = canonical([action.document() for action in played.actions]).decode()
    with_actions = f", with the actions {actions}" if played.actions else ""
    return f"Under the rules {played.ruleset.slug!r}, for {played}{with_actions}"


def _run_node(request: bytes, seconds: float) -> tuple[list[str | None], str]:
    """Return the answers that Node gave, and an explanation for use if there are too few of them."""
    command = ["node", "--experimental-vm-modules", "--no-warnings", str(files(__package__) / "fairness_page.mjs")]
    try:
        done = subprocess.run(command, input=request, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired as expired:
        printed = expired.stdout or b""
        why_it_ended = f"recompute.js was stopped at the time limit of {seconds:g} s. Does one of its loops never end?"
    else:
        printed = done.stdout
        complaint = done.stderr.decode(errors="replace").strip()[-1000:] or "Does it await something that never comes?"
        why_it_ended = f"Node.js ended before recompute.js had answered. {complaint}"
    return [json.loads(line) for line in printed.split(b"\n")[:-1]], why_it_ended


def _as_the_api_shows(played: Played) -> dict[str, object]:
    """Return the fields of a settled round that the fairness page reads."""
    first, last, seeds = played.states[0], played.states[-1], played.seeds_in_full
    in_pot = {}
    if isinstance(seeds, SeedsInPot) and seeds.pot:
        in_pot = {"table_seq": seeds.table_seq, "pot_hash": seeds.pot.hash, "pot": seeds.pot.entries}
    return {
        "rules_hash": played.ruleset.hash,
        "stake": last.stake,
        "first_stake": first.stake,
        "bets": played.bet.get("bets"),
        "selection": played.bet.get("selection"),
        "actions": [action.document() for action in played.actions],
        "outcome": played.ruleset.engine.outcome(last),
        "payout": last.payout,
        "fairness": {
            "server_seed": seeds.server_seed,
            "server_seed_hash": commitment(seeds.server_seed),
            "client_seed": seeds.client_seed,
            "nonce": seeds.nonce,
            **in_pot,
        },
    }


def _last_table_outcome(played: Played) -> object:
    """Return what `playTable` must give for a round's spin, or None if the game does not count ticks."""
    return played.spin.outcome(END) if played.ruleset.engine.timed_table else None


def _first_seal(played: Played) -> object:
    """Return the seal that the fairness page would find: the first `seal` field among the round's events."""
    return next(filter(None, (getattr(event, "seal", None) for event in played.events)), None)
