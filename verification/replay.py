"""Plays a round again from its seeds and rules, and compares the result with what was recorded."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import zip_longest

from casino.core.refusals import Refusal
from casino.core.scrubbing import hidden_draw
from games.jackpots.terms import slugs_won
from games.rounds.events import NO_PREVIOUS, RUNNER_EVENTS, FurtherStakeTaken, Record, RoundSettled
from games.rounds.models import Actor
from games.rounds.state import WAITS, BrokenHistory, FindPot, FindRules, Round, fold, opening_of
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import by_hash
from games.sdk import playing
from games.sdk.contract import Turn
from games.sdk.events import Action, Event, TimedAction
from games.sdk.ruleset import InvalidRules
from games.sdk.stream import Seeds
from games.tables import pots
from verification.findings import Finding, differing, unreadable

Replay = Generator[Finding, None, Round]
SeedsOf = Callable[[Round], Seeds]


def check_chain(records: Sequence[Record]) -> Iterator[Finding]:
    """Report the first event that is missing, and each event before it that does not match its hash."""
    previous = NO_PREVIOUS
    for seq, record in enumerate(records, 1):
        if record.seq != seq:
            yield Finding("event_missing", record.round, f"Event {seq} is missing.")
            return
        if not record.follows(previous):
            yield Finding("hash_chain_broken", record.round, f"Event {seq}, {record.type}, does not match its hash.")
        previous = record.hash


def replay(
    records: Sequence[Record], server_seed: str, rules: FindRules = by_hash, find_pot: FindPot = pots.by_hash
) -> Replay:
    """Yield a finding for each event that the seeds and rules do not give, and return the round that they give.

    A step is drawn only to compare it with a recorded one, so a replay never runs past the last event. The engine is
    given only what it drew or accepted itself, so its errors cannot come from a forgery. They are raised as
    `OutOfOrder`.
    """
    game = opening_of(records).game
    with calling_engine(game, InvalidRules):
        round_ = fold(records[:1], rules)
    events = [(record, record.event(round_.ruleset.engine)) for record in records[1:]]
    with calling_engine(game, BrokenHistory), hidden_draw:
        return (yield from _compare(round_, records[0], events, lambda reached: reached.seeds(server_seed, find_pot)))


def fold_if_faultless(records: Sequence[Record], server_seed: str) -> Round | None:
    """Fold and replay a round in one pass. Return None if anything is wrong, so that the caller can find out what."""
    try:
        next(replay(records, server_seed))
    except StopIteration as end:
        round_: Round = end.value
        return round_
    except Exception as error:
        unreadable(error)
    return None


def engine_fault(
    records: Sequence[Record], server_seed: str, rules: FindRules = by_hash, find_pot: FindPot = pots.by_hash
) -> OutOfOrder | None:
    """Return the engine's fault if that is why these events cannot be folded, or None if the events are to blame."""
    try:
        next(replay(records, server_seed, rules, find_pot), None)
    except OutOfOrder as fault:
        return fault
    except Exception as error:
        unreadable(error)
    return None


def _compare(round_: Round, first: Record, events: Sequence[tuple[Record, Event]], seeds_of: SeedsOf) -> Replay:
    is_stake_right = round_.opened.stake == round_.state.stake
    if not is_stake_right:
        yield _finding("stake_mismatch", first, "the stake is not the bet's", round_.state.stake, round_.opened.stake)
    expected: deque[Event] = deque()
    due = round_.opened.stake  # the first stake, and the cost of each action that the player has taken
    for (record, recorded), following in zip_longest(events, (event for _, event in events[1:])):
        event = recorded
        if isinstance(recorded, RoundSettled):
            yield from _check_settlement(round_, record, recorded, unfinished=bool(expected))
            yield from _check_jackpots(round_, record, seeds_of)
        elif not isinstance(recorded, RUNNER_EVENTS):
            if not expected:
                expected = deque(_next_step(round_, record, recorded, seeds_of))
                if expected and isinstance(recorded, Action) and record.actor == Actor.PLAYER:
                    due += playing.cost_of(round_.ruleset, round_.state, recorded)
            if not expected or type(event := expected.popleft()) is not type(recorded):
                yield _finding("outcome_mismatch", record, "the rules allow no such event here")
                break
            if event != recorded:
                yield _finding("outcome_mismatch", record, "it is not what the seeds give", *differing(event, recorded))
        round_ = round_.after(record, event)
        # The stakes are compared where the server compares them: after all of a step's events, and its one charge.
        awaits_its_charge = isinstance(following, FurtherStakeTaken) and not isinstance(event, FurtherStakeTaken)
        if is_stake_right and not (expected or awaits_its_charge) and (finding := _check_stake(round_, record, due)):
            is_stake_right = False  # Every later event would show the same difference.
            yield finding
    return round_


def _check_stake(round_: Round, record: Record, due: int) -> Finding | None:
    """Check that the player has been charged what the actions cost, and that the engine plays for just that much."""
    if round_.summary.stake != due:
        return _finding("stake_mismatch", record, "the stakes are not what its actions cost", due, round_.summary.stake)
    if round_.state.stake != due:
        return _finding(
            "stake_mismatch", record, "the engine changed the stake with no charge", due, round_.state.stake
        )
    return None


def _next_step(round_: Round, record: Record, recorded: Event, seeds_of: SeedsOf) -> Sequence[Event]:
    """Return the events that should come next: a draw, or the result of an action. Return none if neither may."""
    if not isinstance(recorded, Action):
        can_draw = round_.state.turn is Turn.DRAW and round_.can_be_drawn_for
        return playing.draw(round_.ruleset, round_.state, seeds_of(round_)) if can_draw else []
    engine = round_.ruleset.engine
    if isinstance(recorded, TimedAction):
        if round_.state.turn is not Turn.DRAW or round_.client_seed is None:
            return []
        if not playing.is_in_time(round_.ruleset, round_.state, seeds_of(round_), recorded):
            return []
        if record.actor != Actor.PLAYER:
            return (
                [recorded]
                if round_.summary.finisher and playing.is_interruption(engine, round_.state, recorded)
                else []
            )
    elif record.actor != Actor.PLAYER:  # Only the player chooses. Anyone else takes the default action.
        if round_.state.turn not in WAITS:
            return []
        recorded = engine.default_action(round_.state)
    try:
        return engine.accept(round_.state, recorded)
    except Refusal:
        return []


def _check_settlement(round_: Round, record: Record, settled: RoundSettled, *, unfinished: bool) -> Iterator[Finding]:
    if unfinished or round_.state.turn is not Turn.OVER:
        yield _finding("outcome_mismatch", record, "the round was not played to its end")
    elif settled.payout != (due := round_.state.payout + round_.from_jackpots):
        yield _finding("payout_mismatch", record, "it is not what the outcome pays", due, settled.payout)


def _check_jackpots(round_: Round, record: Record, seeds_of: SeedsOf) -> Iterator[Finding]:
    """Check which jackpots a round won. An amount depends on other rounds, so only its lower bound is known here."""
    if not (round_.jackpot_terms or round_.jackpots_won):
        return
    drawn = slugs_won(round_.jackpot_terms, seeds_of(round_), round_.opened.stake)
    resets = {terms.slug: terms.reset for terms in round_.jackpot_terms}
    if drawn != (recorded := [each.slug for each in round_.jackpots_won]):
        yield _finding("outcome_mismatch", record, "its jackpots are not those that the seeds win", drawn, recorded)
    elif any(each.amount < resets[each.slug] for each in round_.jackpots_won):
        yield _finding("payout_mismatch", record, "a jackpot paid less than its reset")


def _finding(code: str, record: Record, detail: str, *values: object) -> Finding:
    return Finding(code, record.round, f"Event {record.seq}, {record.type}: {detail}.", *map(str, values))
