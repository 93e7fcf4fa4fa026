"""Checking how an engine plays. Each check yields its problems."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cache, reduce
from typing import Any

import msgspec

from casino.core.documents import canonical
from casino.core.refusals import Refusal
from games.conformance.samples import Played, Sample, any_action
from games.sdk import playing
from games.sdk.contract import EndlessRound, Engine, State, Turn, no_requests
from games.sdk.events import SHARED_ACTIONS, Action, Event, Offer, OptionPicked, SpinsRequested
from games.sdk.stream import Stream

PROBED_ROUNDS = 200
PROBES = 100


def check_shown(sample: Sample) -> Iterator[str]:
    """Ask the engine for all that the API and the admin show of a round."""
    engine = sample.ruleset.engine
    for played in sample.rounds:
        if played.error:
            if not played.states and isinstance(played.error, Refusal):
                yield f"start() refuses {played}, which the engine itself lists: {played.error.detail}"
            # The checks of actions and of absence explain these two errors.
            if played.states and isinstance(played.error, EndlessRound | Refusal):
                return
            raise played.error
        last, shares = played.states[-1], engine.split(played.states[-1])
        if "selection" in played.bet:
            if not engine.selection_type:
                yield "Its bets have a selection, so it needs a selection_type."
            msgspec.convert(played.bet["selection"], engine.selection_type or Any)
        for state in played.states:
            offers = [offer.document() for offer in engine.offers(state)]
            canonical([engine.outcome(state), engine.prompt(state), engine.split(state), offers])
        engine.is_bought(played.states[0])
        if engine.has_bonus:
            engine.has_bonus(last)
        if not all(event.describe() for event in played.events):
            yield "An event's describe() is empty."
        outcome = engine.outcome(last)
        if msgspec.json.decode(canonical(outcome), type=engine.outcome_type) != outcome:
            yield f"For {played}, the outcome is not as {engine.outcome_type.__name__} declares it: {outcome}."
        if getattr(outcome, "payout", None) != playing.require_coins(last.payout):
            yield f"For {played}, the outcome needs a `payout` of {last.payout}, as the state has."
        if (sum(each.stake for each in shares.values()), sum(each.payout for each in shares.values())) != (
            last.stake,
            last.payout,
        ):
            yield f"For {played}, split() does not add up to the stake and the payout."


def check_determinism(sample: Sample) -> Iterator[str]:
    started = [each for each in sample.rounds if each.states]
    for played in started:  # all of them first: chance can repeat one round, and would then look like a changed state
        if sample.play(played.bet, played.seeds).stored != played.stored:
            yield f"Played twice, {played} gave other events. Draw from the stream alone, and keep nothing."
    for played in started:
        if sample.play(played.bet, played.seeds, played.states[0]).stored != played.stored:
            yield f"For {played}, a state was changed in place. evolve() must return a new one."
    if sample.digests_in_another_process() != sample.digests():
        yield "Another process gave other events. Does it depend on the order of a set, or on hash()?"


def check_storage(sample: Sample) -> Iterator[str]:
    engine = sample.ruleset.engine
    for played in (each for each in sample.rounds if each.states):
        read = []
        for event in played.events:
            name, data = type(event).__name__, canonical(event)
            if not (decoder := engine.decoders.get((name, event.version))):
                yield f"{name} is not among the engine's event_types or action_types."
                return
            read.append(decoder.decode(data))
            if read[-1] != event or canonical(json.loads(data)) != data:
                yield f"{event} is read back as {read[-1]}. Give each field the very type that it declares."
        folded = reduce(engine.evolve, read, playing.start(sample.ruleset, played.bet))
        if not played.error and _seen(engine, folded) != _seen(engine, played.states[-1]):
            yield f"For {played}, the stored events give another state. Only evolve() may change it."


def check_actions(sample: Sample) -> Iterator[str]:
    engine = sample.ruleset.engine
    with_actions = [
        each for each in sample.rounds if each.error or each.waiting_states or each.actions
    ] or sample.rounds
    probes = _probes(with_actions)

    @cache  # Each probe is sent in every state.
    def read(document: bytes) -> Action:
        return playing.read_action(engine, json.loads(document))

    def send(state: State, document: bytes) -> list[Event] | Refusal:
        try:
            return list(engine.accept(state, read(document)))
        except Refusal as refusal:
            return refusal

    for played in [*with_actions[:PROBED_ROUNDS], with_actions[-1]]:
        dice, taken = Stream(played.seeds), _by_document(played.actions)
        for state, events in zip(played.states, [*played.steps, ()], strict=False):
            if state.turn is Turn.DRAW and any(isinstance(event, Action) for event in events):
                yield "decide() returned an action. Only a player takes those."
            offers = engine.offers(state)
            if state.turn is Turn.OVER and offers:
                yield f"For {played}, an action is offered after the round is over."
            open_now = [any_action(offer, dice) for offer in offers for _ in range(3)]
            if state.turn not in (Turn.DRAW, Turn.OVER):
                if engine.accept is no_requests:
                    yield f"For {played}, the round waits for its player, and the Engine is given no `accept`."
                if not offers:
                    yield f"For {played}, the round waits for its player, and offers() has nothing."
                if engine.strategy and not _is_offered(best := engine.strategy(state), offers):
                    yield f"For {played}, strategy() gives {best}, which is not offered."
            for document, action in (_by_document(open_now) | probes | taken).items():
                if problem := _disagreement(action, send(state, document), offers):
                    yield f"For {played}, {problem} The state was {state}."


def check_absence(sample: Sample, note: Callable[[str], None]) -> Iterator[str]:
    engine = sample.ruleset.engine
    for played in sample.rounds:
        for state in [*played.states[:1], *played.waiting_states]:
            try:
                playing.play_out(sample.ruleset, state, played.seeds)
            except EndlessRound as error:
                yield f"For {played}: {error} default_action() and decide() must each bring the end nearer."
            except Refusal as refusal:
                yield f"For {played}, default_action() was refused: {refusal.detail}"
        for state in played.waiting_states:
            if engine.default_action(state) != engine.default_action(state):
                yield f"For {played}, default_action() gives two actions for one state."
    if set(engine.action_types) - set(SHARED_ACTIONS) and not engine.default_in_words(sample.ruleset.rules):
        note(f"{sample.ruleset.slug}: with no `default_in_words`, players are not told what happens if they leave.")


def _seen(engine: Engine[Any, Any], state: State) -> object:
    return state.turn, state.cursor, state.stake, state.payout, engine.outcome(state)


def _is_offered(action: Action, offers: Sequence[Offer]) -> bool:
    return any(action in offer for offer in offers)


def _probes(rounds: Sequence[Played]) -> dict[bytes, Action]:
    """Return actions that were open at some time, their near neighbours, and the two that any game can be sent."""
    seen = list(_by_document(action for played in rounds for action in played.actions).values())[:PROBES]
    beside = [
        replace(action, **{field.name: other})
        for action in seen
        for field in fields(action)
        for other in _neighbours(getattr(action, field.name))
    ]
    return _by_document([*seen, *beside, OptionPicked(0), SpinsRequested(1)])


def _by_document(actions: Iterable[Action]) -> dict[bytes, Action]:
    """Index actions by the JSON that a client would send for them, which also drops any repeats."""
    return {canonical(action.document()): action for action in actions}


def _neighbours(value: object) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value - 1, value + 1, -1, 10**9]
    return [f"{value}?"] if isinstance(value, str) else []


def _disagreement(action: Action, answer: list[Event] | Refusal, offers: Sequence[Offer]) -> str | None:
    """Say how the engine's answer to an action contradicts its offers, if it does."""
    is_offered = _is_offered(action, offers)
    if isinstance(answer, Refusal):
        return f"{action} is offered, but is refused: {answer.detail}" if is_offered else None
    if is_offered:
        return None if answer == [action] else f"accept() must return [{action}], not {answer}."
    return f"{action} is accepted, but is not offered." if answer else None
