"""A round as the fold of its events. Nothing here reads a clock or writes a row."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import reduce
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from games.rounds import events
from games.rounds.events import (
    FinishOrdered,
    PlayerAwaited,
    Record,
    RoundOpened,
    RoundOpenedV2,
    RoundOpenedV3,
    RoundResumed,
    RoundSetAside,
    RoundSettled,
    SpinJoined,
    SpinJoinedV2,
    TableAwaited,
)
from games.rounds.models import Actor, Status
from games.rules.queries import by_hash
from games.sdk import playing
from games.sdk.contract import EngineError, Prompt, State, Turn
from games.sdk.events import Action, Event
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds
from games.tables.drand import BeaconChosen
from ledger.currencies import COIN, wallet_id_of

FindRules = Callable[[str], Ruleset]
"""By their hash."""

WAITS = {Turn.PICK: Status.AWAITING_PICK, Turn.SPINS: Status.AWAITING_SPINS, Turn.ACTION: Status.AWAITING_ACTION}
"""The player's turns, and a round's status in each."""


class BrokenHistory(Exception):
    """These events are not the story of a round."""


# Structs, because each event copies them, and a frozen dataclass is far slower to copy.
class Summary(Struct, frozen=True):
    """What can be said of a round without its engine: a row of `RoundRow`."""

    id: UUID
    player_id: UUID
    game: str
    rules_version: int
    server_seed_hash: str
    nonce: int
    table_spin: int | None
    table_seq: int | None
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
    currency: str = COIN
    free_rounds: UUID | None = None
    external: bool = False

    @property
    def wallet_id(self) -> UUID:
        return wallet_id_of(self.player_id, self.currency)

    @property
    def awaits_player(self) -> bool:
        return self.status in WAITS.values()

    def player_has_time(self, now: datetime) -> bool:
        """One that is open past its expiry is no longer waiting for its player: it has stalled."""
        return self.awaits_player and self.expires_at is not None and self.expires_at > now

    def record(self, event: Event, actor: str, at: datetime) -> Record:
        """The event as it would be stored next."""
        return events.record(event, round_id=self.id, seq=self.seq + 1, previous=self.head, actor=actor, at=at)

    def after(self, record: Record, event: Event, turn: Turn | None = None) -> "Summary":
        """`turn` is whose it is after an engine's event."""
        changes: dict[str, object]
        moving = _moving(self.table_spin)
        match event:
            case RoundSettled():
                changes = {"status": Status.SETTLED, "payout": event.payout, "settled_at": record.at}
                changes |= {"due_at": None, "expires_at": None, "failures": 0}
            case RoundSetAside():
                changes = {"failures": self.failures + 1, "due_at": event.retry_at}
            case PlayerAwaited() | TableAwaited():
                changes = {"expires_at": event.expires_at, "due_at": event.expires_at, "failures": 0}
                # A round may begin with the player's turn, before any draw.
                if turn and turn in WAITS and not self.finisher:
                    changes["status"] = WAITS[turn]
            case RoundResumed():
                changes = {"expires_at": event.expires_at or self.expires_at, "failures": 0}
                changes |= {"due_at": event.expires_at or record.at}
            case FinishOrdered():
                changes = {"finisher": record.actor, "status": moving, "due_at": record.at, "failures": 0}
            case Action() if record.actor != Actor.PLAYER:
                changes = {"finished_by": record.actor}
            case _ if turn in WAITS and not self.finisher:
                changes = {"status": WAITS[turn], "due_at": self.expires_at, "failures": 0}
            case _:
                changes = {"status": moving, "due_at": self.due_at if self.failures else record.at}
        return replace(self, seq=record.seq, head=record.hash, **changes)


class RoundHeader(Struct, frozen=True):
    """As much of a round as can be read while its game is out of order."""

    summary: Summary
    opened: RoundOpened
    joined: SpinJoined | None  # at a table, once betting has closed

    @property
    def client_seed(self) -> str | None:
        """What it draws from."""
        return self.joined.client_seed if self.joined else None if self.opened.table_spin else self.opened.client_seed

    @property
    def beacon(self) -> BeaconChosen | None:
        return self.opened.beacon if isinstance(self.opened, RoundOpenedV3) else None

    @property
    def beacon_signature(self) -> str | None:
        return self.joined.signature if isinstance(self.joined, SpinJoinedV2) else None


class Round(RoundHeader, frozen=True):
    ruleset: Ruleset
    state: State
    actions: tuple[Action, ...] = ()  # taken so far, by the player or for them
    unsaved: tuple[Record, ...] = ()

    @property
    def outcome(self) -> object:
        return self.ruleset.engine.outcome(self.state)

    @property
    def prompt(self) -> Prompt:
        return self.ruleset.engine.prompt(self.state)

    def seeds(self, server_seed: str) -> Seeds:
        if self.client_seed is None:
            raise BrokenHistory("Nothing can be drawn before betting has closed.")
        return Seeds(server_seed, self.client_seed, self.opened.nonce)

    def append(self, new_events: Sequence[Event], actor: str, at: datetime) -> "Round":
        round_, readable = self, self.ruleset.engine.decoders
        for event in new_events:
            record = round_.summary.record(event, actor, at)
            if (record.type, record.version) not in readable and not isinstance(event, events.RUNNER_EVENTS):
                raise EngineError(f"{record.type} is not among the engine's event types, so it could not be read back.")
            round_ = round_.after(record, event, unsaved=(*round_.unsaved, record))
        return round_

    def act_for_the_player(self, finisher: str, at: datetime) -> "Round":
        engine = self.ruleset.engine
        return self.append(playing.take(engine, self.state, engine.default_action(self.state)), finisher, at)

    def read(self, record: Record) -> "Round":
        return self.after(record, record.event(self.ruleset.engine))

    def after(self, record: Record, event: Event, unsaved: tuple[Record, ...] = ()) -> "Round":
        begins_again = isinstance(event, RoundOpened) or (
            isinstance(event, SpinJoined) and self.client_seed is not None
        )
        if begins_again or self.summary.status == Status.SETTLED:
            raise BrokenHistory(f"Event {record.seq}, {record.type}, cannot come where it does.")
        state, joined = self.state, event if isinstance(event, SpinJoined) else self.joined
        if not isinstance(event, events.RUNNER_EVENTS):
            state = self.ruleset.engine.evolve(state, event)
        summary = self.summary.after(record, event, state.turn)
        actions = (*self.actions, event) if isinstance(event, Action) else self.actions
        return Round(summary, self.opened, joined, self.ruleset, state, actions, unsaved)


def open_round(round_id: UUID, opened: RoundOpened, at: datetime) -> Round:
    first = events.record(opened, round_id=round_id, seq=1, previous=events.NO_PREVIOUS, actor=Actor.PLAYER, at=at)
    return _opened(first, opened, by_hash(opened.rules_hash), unsaved=(first,))


def fold(records: Sequence[Record], rules: FindRules = by_hash) -> Round:
    opened = opening_of(records)
    return reduce(Round.read, records[1:], _opened(records[0], opened, rules(opened.rules_hash)))


def bare(summary: Summary, records: Sequence[Record]) -> RoundHeader:
    """From its row, and the runner's own events."""
    opened = opening_of(records)
    joined = (record.event() for record in records if record.type == SpinJoined.__name__)
    return RoundHeader(summary, opened, next((event for event in joined if isinstance(event, SpinJoined)), None))


def opening_of(records: Sequence[Record]) -> RoundOpened:
    opened = records[0].event() if records and records[0].type == RoundOpened.__name__ else None
    if not isinstance(opened, RoundOpened):
        raise BrokenHistory("The round does not begin with RoundOpened.")
    return opened


def _opened(record: Record, opened: RoundOpened, ruleset: Ruleset, unsaved: tuple[Record, ...] = ()) -> Round:
    summary = Summary(
        id=record.round,
        player_id=opened.player,
        game=opened.game,
        rules_version=opened.rules_version,
        server_seed_hash=opened.server_seed_hash,
        nonce=opened.nonce,
        table_spin=opened.table_spin,
        table_seq=opened.table_seq,
        stake=opened.stake,
        created_at=record.at,
        seq=record.seq,
        head=record.hash,
        status=_moving(opened.table_spin),
        due_at=record.at,
    )
    if isinstance(opened, RoundOpenedV2):
        summary = replace(summary, currency=opened.currency, free_rounds=opened.free_rounds, external=opened.external)
    return Round(summary, opened, None, ruleset, playing.start(ruleset, opened.bet), (), unsaved)


def _moving(table_spin: int | None) -> Status:
    """The status of an open round while the next step is not its player's."""
    return Status.AWAITING_TABLE if table_spin else Status.PENDING
