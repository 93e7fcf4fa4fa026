"""Driving an engine: the steps that workers, replay, practice, verification and simulation have in common."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache
from typing import Any, get_type_hints

from casino.core.documents import MAX_INTEGER, quote
from casino.core.refusals import AlreadyChosen, Invalid, InvalidStake, WrongState
from games.sdk import pots
from games.sdk.contract import EndlessRound, Engine, EngineError, State, Turn
from games.sdk.events import Action, Event, OptionPicked, TimedAction
from games.sdk.reading import Node, Path, place_of
from games.sdk.ruleset import Ruleset
from games.sdk.stakes import Stakes
from games.sdk.stream import Seeds, Stream

BET_FIELDS = ("stake", "bets", "selection")
MOST_STEPS = 5000  # draws and actions in a row, with nobody to wait for
MOST_ACTIONS = 2000  # that a player may send in one round

Player = Callable[[Any], Action | None]
"""A function that is given a waiting state, and returns the action to take, or None to leave the round waiting."""


def start(ruleset: Ruleset, bet: Mapping[str, object], stakes: Stakes | None = None) -> State:
    """Return the state in which a bet opens its round. Raise a refusal if the engine does not take the bet.

    `stakes` replaces the range in the rules, as a brand's own range does. It decides only whether the bet is taken.
    """
    if stakes and stakes != ruleset.stakes:
        start(ruleset.with_stakes(stakes), bet)
        return start_again(ruleset, bet)
    node = Node(bet)
    state: State = ruleset.engine.start(ruleset.rules, node)
    if node.problems:
        raise _invalid(node)
    require_coins(state.stake, least=1)
    return state


def start_again(ruleset: Ruleset, bet: Mapping[str, object]) -> State:
    """Return the state in which an accepted bet opened its round, whatever range of stakes it was accepted under.

    The state depends only on the published rules and the bet, so a round replays after its brand's range has changed.
    """
    with suppress(InvalidStake, Invalid):
        return start(ruleset, bet)
    return start(ruleset.with_stakes(Stakes(1, MAX_INTEGER, ruleset.stakes.step)), bet)


def draw(ruleset: Ruleset, state: State, seeds: Seeds) -> Sequence[Event]:
    """Return the events of a round's next draw. In a `LiveGame`, they are what the table next tells the bet."""
    if ruleset.engine.pot:
        return pots.draw(ruleset, state, seeds)
    if table := ruleset.engine.timed_table:
        return table.tell(table.draw(ruleset.rules, Stream(seeds)), state)
    return ruleset.engine.decide(ruleset.rules, state, Stream(seeds, state.cursor))


def is_in_time(ruleset: Ruleset, state: State, seeds: Seeds, action: TimedAction) -> bool:
    """Return whether a live table could have taken this action before it next told the bet anything."""
    table = ruleset.engine.timed_table
    return table is not None and table.is_in_time(table.draw(ruleset.rules, Stream(seeds)), state, action)


def is_interruption(engine: Engine[Any, Any], state: State, action: TimedAction) -> bool:
    """Return whether this is the action that the server takes for a player if seeds are retired on its tick."""
    return engine.timed_table is not None and engine.timed_table.interrupt(state, action.tick) == action


def read_action(
    engine: Engine[Any, Any], document: object, path: Path = ("action",), *, on_tick: int | None = None
) -> Action:
    """Read an action from `{"type": …, **fields}`, or raise `Invalid`. `take` decides whether the action is open.

    With `on_tick`, a timed action is given that tick, and the document may not name one.
    """
    node, values = Node(document, path), {}
    if action_type := engine.actions.get(name := node["type"].text()):
        hints = _types_of_fields(action_type)  # type: ignore[arg-type]  # mypy doubts that this class is hashable
        given = {"tick": on_tick} if on_tick is not None and issubclass(action_type, TimedAction) else {}
        values = {field: node[field].typed(hint) for field, hint in hints.items() if field not in given}
        node.fields("type", *values)
        values |= given
    else:
        if name:  # Any game can be sent a pick or free spins, but only the actions that this game lists are named.
            known = ", ".join(each.type for each in engine.action_types)
            problem = f"Must be one of {known}, not" if known else "This game has no action"
            node["type"].report(f"{problem} {quote(name)}.")
        node.fields("type", optional=tuple(document) if isinstance(document, dict) else ())
    if node.problems or not action_type:
        raise _invalid(node)
    return action_type(**values)


@cache
def _types_of_fields(action_type: type[Action]) -> dict[str, Any]:
    hints = get_type_hints(action_type, include_extras=True)
    return {field.name: hints[field.name] for field in fields(action_type)}


def take(engine: Engine[Any, Any], state: State, action: Action) -> Sequence[Event]:
    """Return the events for an action that is open now. Unlike the engine's `accept`, this refuses a repeat."""
    try:
        events = engine.accept(state, action)
    except AlreadyChosen as refusal:
        raise WrongState(refusal.detail) from None
    if not events:
        raise WrongState(f"The action {quote(action.document())} is not open now.")
    return events


def cost_of(ruleset: Ruleset, state: State, action: Action) -> int:
    """Return the further stake at which an action is offered in this state. It is 0 for most actions."""
    offers = ruleset.engine.offers(state) if ruleset.can_stake_more else ()
    return next((offer.cost for offer in offers if action in offer), 0)


def require_stake(ruleset: Ruleset, state: State, *, first: int, staked: int) -> None:
    """Raise `EngineError` unless the state's stake is what the player has been charged, and is within `most_staked`.

    Without this check, an engine could raise its stake, and so its payout, and nobody would be charged for it.
    """
    if state.stake != staked:
        raise EngineError(
            f"The state's stake is {state.stake:,}, but {staked:,} has been staked. Only an action may raise it, "
            "by exactly the `cost` of its Offer, and only if the Engine has a `most_staked` above 1."
        )
    if staked != first and staked > (most := ruleset.engine.most_staked(ruleset.rules)) * first:
        raise EngineError(f"The round has staked {staked:,}, and `most_staked` allows {most} times {first:,}.")


def default_action(ruleset: Ruleset, state: State) -> Action:
    """Return the move for an absent player. Raise `EngineError` if it would stake more in the player's name."""
    if cost_of(ruleset, state, action := ruleset.engine.default_action(state)):
        raise EngineError(f"default_action() gives {action}, which has a cost. Nothing is staked for an absent player.")
    return action


def bounded() -> Iterator[int]:
    """Count a round's steps, and raise `EndlessRound` once there have been too many."""
    yield from range(MOST_STEPS)
    raise EndlessRound(f"The round had not ended after {MOST_STEPS:,} steps.")


def steps(
    ruleset: Ruleset, state: State, seeds: Seeds, player: Player, timed_player: Player | None = None
) -> Iterator[tuple[Sequence[Event], State]]:
    """Yield each step's events and the state after them, until the round ends or is left waiting. Store nothing.

    A bet in a `LiveGame` never waits for its player. `timed_player` is asked for its next action instead, which is
    taken when its tick comes, unless the bet is over by then.
    """
    engine, first = ruleset.engine, (staked := state.stake)
    planned: Action | None = None
    for _ in bounded():
        if (turn := state.turn) is Turn.DRAW:
            if timed_player and engine.timed_table:
                planned = planned or timed_player(state)
            if planned and (events := _take_if_in_time(ruleset, state, seeds, planned)):
                planned = None
            else:
                events = draw(ruleset, state, seeds)
        elif turn is not Turn.OVER and (action := player(state)):
            events = take(engine, state, action)
            staked += cost_of(ruleset, state, action)
        else:
            return
        for event in events:
            state = engine.evolve(state, event)
        require_stake(ruleset, state, first=first, staked=staked)
        yield events, state


def _take_if_in_time(ruleset: Ruleset, state: State, seeds: Seeds, action: Action) -> Sequence[Event]:
    """Return the events for an action in a `LiveGame`, or none if the table has something to tell the bet first."""
    if isinstance(action, TimedAction):
        if not is_in_time(ruleset, state, seeds, action):
            return []
        if is_interruption(ruleset.engine, state, action):
            return [action]
    return take(ruleset.engine, state, action)


def play(ruleset: Ruleset, state: State, seeds: Seeds, player: Player, timed_player: Player | None = None) -> State:
    for _, reached in steps(ruleset, state, seeds, player, timed_player):
        state = reached
    return state


def absent_player(ruleset: Ruleset, choice: int | None = None) -> Player:
    """Return a player who takes each default action, except that a pick takes `choice` if that is given."""

    def absent(waiting: State) -> Action:
        if waiting.turn is Turn.PICK and choice is not None:
            return OptionPicked(choice)
        return default_action(ruleset, waiting)

    return absent


def play_out(ruleset: Ruleset, state: State, seeds: Seeds, choice: int | None = None) -> State:
    """Play a round to its end with the moves of `absent_player`, and return its last state."""
    return play(ruleset, state, seeds, absent_player(ruleset, choice))


def play_bet(
    ruleset: Ruleset,
    bet: Mapping[str, object],
    seeds: Seeds,
    actions: Sequence[object] = (),
    *,
    choice: int | None = None,
    finish: bool = True,
    stakes: Stakes | None = None,
) -> State:
    """Open a round and take the actions in order, and return the state that it reaches.

    If the actions run out before the round ends, it is played out as for an absent player, unless `finish` is False.
    """
    opening = start(ruleset, bet, stakes)
    left = deque(read_action(ruleset.engine, each, ("actions", step)) for step, each in enumerate(actions))

    def next_action(_state: State) -> Action | None:
        return left.popleft() if left else None

    try:
        state = play(ruleset, opening, seeds, next_action, next_action)
    except (Invalid, WrongState) as refusal:
        detail = f"At actions[{len(actions) - len(left) - 1}]: {refusal.detail}"
        raise (Invalid({"actions": [detail]}) if isinstance(refusal, Invalid) else WrongState(detail)) from None
    return play_out(ruleset, state, seeds, choice) if finish else state


def require_coins(amount: int, least: int = 0) -> int:
    """Return an engine's stake or payout, or raise `EngineError` if it is not an amount that the ledger can take."""
    if type(amount) is not int or amount < least:
        raise EngineError(f"A stake or a payout must be a whole number of coins, at least {least}.")
    return amount


def _invalid(node: Node) -> Invalid:
    errors = defaultdict(list)
    for problem in node.problems:
        field = place_of(problem.path[:1])
        errors[field].append(problem.message if problem.place == field else f"At {problem}")
    return Invalid(errors)
