"""`games check` and the registry hold a `LiveGame` to its contract. Each test breaks Crash in one way."""

from dataclasses import replace

import pytest

from games.conformance.samples import Sample
from games.conformance.tables import check_table
from games.engines.crash import ENGINE, flight, play
from games.sdk import OptionPicked, registry
from games.sdk.contract import EngineError
from games.sdk.ruleset import read
from tests.support.crash import VECTOR
from tests.support.plugins import engine_changed


def shows_the_crash_point(drawn, tick):
    return replace(flight.outcome(drawn, tick), crash100=drawn.crash100)


def slows_before_the_end(drawn, tick):
    shown = flight.outcome(drawn, tick)
    return replace(shown, at100=shown.at100 - 1) if tick and tick == flight.last_tick(drawn) - 1 else shown


def tells_a_winner_the_crash_point(drawn, state):
    won = state.target100 <= drawn.crash100
    return [play.TargetReached(drawn.crash100)] if won else play.tell(drawn, state)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"outcome": shows_the_crash_point}, "outcome on tick 0 differs from spin to spin"),
        ({"outcome": slows_before_the_end}, "only the spins that are about to end look different"),
        ({"tell": tells_a_winner_the_crash_point}, "depend on what the table has yet to show"),
        ({"last_tick": lambda drawn: 0}, "the spin ends on tick 0"),
        ({"interrupt": lambda state, tick: play.CashedOut(0)}, "interrupt() must give one of the engine's actions"),
    ],
)
def test_games_check_names_the_fault(change, words):
    with engine_changed("crash", table=replace(ENGINE.table, **change)):
        assert words in " ".join(check_table(Sample(read(VECTOR["rules"]))))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"decide": lambda rules, state, stream: []}, "cannot have both"),
        ({"table": None}, "needs either a `decide`"),
        ({"action_types": (play.CashedOut, OptionPicked)}, "must extend TimedAction"),
        ({"table": replace(ENGINE.table, tick_milliseconds=10)}, "must be from 100 to 60,000"),
    ],
)
def test_an_engine_that_does_not_fit_its_table_is_not_loaded(change, words):
    with pytest.raises(EngineError, match=words):
        registry._usable("crash", replace(ENGINE, **change))
