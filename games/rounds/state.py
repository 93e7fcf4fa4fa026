"""A round as the fold of its events. Nothing here reads a clock or writes a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from games.engines import playing
from games.engines.contract import Event, OptionPicked, Prompt, SpinsRequested, State, Turn
from games.engines.ruleset import Ruleset
from games.engines.stream import Seeds
from games.rounds import events
from games.rounds.events import (
    FinishOrdered,
    PlayerAwaited,
    Record,
    RoundOpened,
    RoundResumed,
    RoundSetAside,
    RoundSettled,
)
from games.rounds.models import Actor, Status
from games.rules.queries import by_hash

_WAITS = {Turn.PICK: Status.AWAITING_PICK, Turn.SPINS: Status.AWAITING_SPINS}


class BrokenHistory(Exception):
    """These events are not the story of a round."""


@dataclass(frozen=True, slots=True)
class Summary:
    """What can be said of a round without its engine: a row of `RoundRow`."""

    id: UUID
    player_id: UUID
    game: str
    rules_version: int
    server_seed_hash: str
    nonce: int
    table_spin: int | None
    stake: int
    created_at: datetime
    seq: int
    head: str  # the last event's hash
    status: str
    due_at: datetime | None  # when a worker should next look at it
    failures: int = 0  # since the last step that worked
    expires_at: datetime | None = None
    finisher: str | None = None  # who has ordered it finished
    finished_by: str | None = None  # set once a step of the player's has been taken for them
    payout: int | None = None
    settled_at: datetime | None = None

    @property
    def awaits_player(self) -> bool:
        return self.status in _WAITS.values()

    def player_has_time(self, now: datetime) -> bool:
        """One that is open past its expiry is no longer waiting for its player: it has stalled."""
        return self.awaits_player and self.expires_at is not None and self.expires_at > now

    def record(self, event: Event, actor: str, at: datetime) -> Record:
        """The event as it would be stored next."""
        return events.record(event, round_id=self.id, seq=self.seq + 1, previous=self.head, actor=actor, at=at)

    def after(self, record: Record, event: Event, turn: Turn | None = None) -> "Summary":
        """`turn` is whose it is after an engine's event."""
        changes: dict[str, object]
        match event:
            case RoundSettled():
                changes = {"status": Status.SETTLED, "payout": event.payout, "settled_at": record.at}
                changes |= {"due_at": None, "expires_at": None, "failures": 0}
            case RoundSetAside():
                changes = {"failures": self.failures + 1, "due_at": event.retry_at}
            case PlayerAwaited():
                changes = {"expires_at": event.expires_at, "due_at": event.expires_at}
            case RoundResumed():
                changes = {"expires_at": event.expires_at or self.expires_at, "failures": 0}
                changes |= {"due_at": event.expires_at or record.at}
            case FinishOrdered():
                changes = {"finisher": record.actor, "status": Status.PENDING, "due_at": record.at, "failures": 0}
            case OptionPicked() | SpinsRequested() if record.actor != Actor.PLAYER:
                changes = {"finished_by": record.actor}
            case _ if turn in _WAITS and not self.finisher:
                changes = {"status": _WAITS[turn], "due_at": self.expires_at, "failures": 0}
            case _:
                changes = {"status": Status.PENDING, "due_at": self.due_at if self.failures else record.at}
        return replace(self, seq=record.seq, head=record.hash, **changes)  # type: ignore[arg-type]


@dataclass(frozen=True, slots=True)
class Round:
    summary: Summary
    opened: RoundOpened
    ruleset: Ruleset
    state: State
    unsaved: tuple[Record, ...] = ()

    @property
    def outcome(self) -> object:
        return self.ruleset.engine.outcome(self.state)

    @property
    def prompt(self) -> Prompt:
        return self.ruleset.engine.prompt(self.state)

    def seeds(self, server_seed: str) -> Seeds:
        return Seeds(server_seed, self.opened.client_seed, self.opened.nonce)

    def append(self, new_events: Sequence[Event], actor: str, at: datetime) -> "Round":
        round_ = self
        for event in new_events:
            record = round_.summary.record(event, actor, at)
            round_ = round_.after(record, event, unsaved=(*round_.unsaved, record))
        return round_

    def step_for_the_player(self, finisher: str, at: datetime) -> "Round":
        request = playing.request_to_finish(self.state)
        return self.append(self.ruleset.engine.accept(self.state, request), finisher, at)

    def after(self, record: Record, event: Event, unsaved: tuple[Record, ...] = ()) -> "Round":
        if self.summary.status == Status.SETTLED or isinstance(event, RoundOpened):
            raise BrokenHistory(f"Event {record.seq}, {record.type}, cannot come where it does.")
        state = self.state
        if not isinstance(event, events.RUNNER_EVENTS):
            state = self.ruleset.engine.evolve(state, event)
        return Round(self.summary.after(record, event, state.turn), self.opened, self.ruleset, state, unsaved)


def open_round(round_id: UUID, opened: RoundOpened, at: datetime) -> Round:
    first = events.record(opened, round_id=round_id, seq=1, previous=events.NO_PREVIOUS, actor=Actor.PLAYER, at=at)
    return _opened(first, opened, unsaved=(first,))


def fold(records: Sequence[Record]) -> Round:
    opened = records[0].event() if records else None
    if not isinstance(opened, RoundOpened):
        raise BrokenHistory("The round does not begin with RoundOpened.")
    round_ = _opened(records[0], opened)
    for record in records[1:]:
        round_ = round_.after(record, record.event())
    return round_


def _opened(record: Record, opened: RoundOpened, unsaved: tuple[Record, ...] = ()) -> Round:
    ruleset = by_hash(opened.rules_hash)
    summary = Summary(
        id=record.round,
        player_id=opened.player,
        game=opened.game,
        rules_version=opened.rules_version,
        server_seed_hash=opened.server_seed_hash,
        nonce=opened.nonce,
        table_spin=opened.table_spin,
        stake=opened.stake,
        created_at=record.at,
        seq=record.seq,
        head=record.hash,
        status=Status.PENDING,
        due_at=record.at,
    )
    return Round(summary, opened, ruleset, playing.start(ruleset, opened.bet), unsaved)
