"""Programs written against `games.engines` keep working."""

from dataclasses import dataclass, replace
from fractions import Fraction
from importlib import import_module

import pytest

from casino.core.refusals import WrongState

RELEASED = {
    "contract": "Event OptionPicked SpinsRequested Request Turn State Share Prompt no_requests accept_pick single_bet "
    "Frequencies TableGame Engine",
    "playing": "DEFAULT_CHOICE start draw request_to_finish play_out",
    "reading": "MAX_ITEMS MAX_TEXT MAX_WEIGHT MOST_UNKNOWN Path Problem Node report_repeats check_weights place_of",
    "ruleset": "ENGINES SLUG MOST_MEBIBYTES LOWEST_RETURN AT_LEAST InvalidRules Ruleset read check",
    "sharing": "SharedDraw shared_draw",
    "sheet": "TopAward BetReturn Row Breakdown Sheet Topic",
    "simulation": "Z_95 BANDS Estimate Tally simulate",
    "stakes": "Stakes read_stakes read_single_stake",
    "stream": "commitment Seeds Stream",
    **dict.fromkeys(("bingo", "keno", "slots", "wheel"), "ENGINE guide maths play rules"),
}


@pytest.mark.parametrize("name", RELEASED)
def test_every_name_still_imports(name):
    module = import_module(f"games.engines.{name}")
    assert [each for each in RELEASED[name].split() if not hasattr(module, each)] == []


def test_an_engine_written_to_the_released_contract_still_plays(monkeypatch):
    from games.engines.contract import Engine, Event, Frequencies, OptionPicked, Prompt, Turn, accept_pick
    from games.engines.sheet import BetReturn, Sheet
    from games.engines.stream import Seeds

    from games.engines import playing, ruleset, simulation

    @dataclass(frozen=True)
    class Flipped(Event):
        side: int

    @dataclass(frozen=True)
    class State:
        stake: int
        turn: Turn = Turn.PICK
        called: int | None = None
        payout: int = 0
        cursor: int = 0

    def evolve(state, event):
        if isinstance(event, OptionPicked):
            return replace(state, turn=Turn.DRAW, called=event.choice)
        return replace(state, turn=Turn.OVER, payout=19 * (event.side == state.called))

    engine = Engine(
        kind="coin",
        fields=(),
        event_types=(Flipped,),
        outcome_type=State,
        read_rules=lambda node, stakes: None,
        check_rules=lambda rules, node: None,
        priced_by=(),
        sheet=lambda rules: Sheet((BetReturn("stake", Fraction(19, 20), Fraction(), None, None),), ()),
        most_paid=lambda rules: Fraction(2),
        frequencies=Frequencies("Sides", lambda rules: {}, lambda state: []),
        guide=lambda rules: [],
        start=lambda rules, bet: State(bet["stake"].integer()),
        decide=lambda rules, state, stream: [Flipped(stream.below(2))],
        evolve=evolve,
        outcome=lambda state: state,
        accept=lambda state, request: accept_pick(request, options=2, chosen=state.called),
        prompt=lambda state: Prompt(options=2),
    )
    monkeypatch.setitem(ruleset.ENGINES, "coin", engine)
    rules = ruleset.check({"kind": "coin", "slug": "coin", "name": "Coin", "stake": {"min": 10, "max": 10, "step": 10}})
    opening, seeds = playing.start(rules, {"stake": 10}), Seeds("0" * 63 + "1", "betkyo", 1)  # its first flip is 0
    assert playing.request_to_finish(opening) == OptionPicked(playing.DEFAULT_CHOICE)
    assert [playing.play_out(rules, opening, seeds, *choice).payout for choice in ((), (0,), (1,))] == [19, 19, 0]
    assert simulation.simulate(rules, range(100))["stake"].rounds == 100
    with pytest.raises(WrongState):
        ruleset.ENGINES["bingo"].accept(opening, OptionPicked(0))
