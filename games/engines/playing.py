"""Driving an engine: the steps that workers, replay, practice and verification have in common."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from casino.core.documents import MAX_INTEGER
from casino.core.refusals import Invalid
from games.engines.contract import Event, OptionPicked, Request, SpinsRequested, State, Turn
from games.engines.reading import Node, place_of
from games.engines.ruleset import Ruleset
from games.engines.stream import Seeds, Stream

DEFAULT_CHOICE = 0


def start(ruleset: Ruleset, bet: Mapping[str, object]) -> State:
    node = Node(bet)
    state: State = ruleset.engine.start(ruleset.rules, node)
    if node.problems:
        errors = defaultdict(list)
        for problem in node.problems:
            field = place_of(problem.path[:1])
            errors[field].append(problem.message if problem.place == field else f"At {problem}")
        raise Invalid(errors)
    return state


def draw(ruleset: Ruleset, state: State, seeds: Seeds) -> Sequence[Event]:
    return ruleset.engine.decide(ruleset.rules, state, Stream(seeds, state.cursor))


def request_to_finish(state: State, choice: int = DEFAULT_CHOICE) -> Request:
    """What takes a waiting round on towards its end."""
    return OptionPicked(choice) if state.turn is Turn.PICK else SpinsRequested(MAX_INTEGER)


def play_out(ruleset: Ruleset, state: State, seeds: Seeds, choice: int = DEFAULT_CHOICE) -> State:
    """Play to the end with nobody to wait for and nothing stored."""
    engine = ruleset.engine
    while state.turn is not Turn.OVER:
        if state.turn is Turn.DRAW:
            events = draw(ruleset, state, seeds)
        else:
            events = engine.accept(state, request_to_finish(state, choice))
        for event in events:
            state = engine.evolve(state, event)
    return state
