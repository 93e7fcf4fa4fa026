"""A round's state, which is folded from its events. Nothing here reads a clock or writes a row."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import reduce
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from games.jackpots.terms import Terms
from games.rounds import events
from games.rounds.events import (
    FinishOrdered,
    FurtherStakeTaken,
    PlayerAwaited,
    ProgressiveJackpotWon,
    Record,
    RoundOpened,
    RoundResumed,
    RoundSetAside,
    RoundSettled,
    SpinJoined,
    TableAwaited,
    TickAwaited,
)
from games.rounds.models import Actor, Status
from games.rules.queries import by_hash
from games.sdk import playing
from games.sdk.contract import EngineError, State, Turn
from games.sdk.events import Action, Event
from games.sdk.pots import Pot, SeedsInPot
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds
from games.sdk.tables import PotEntry
from games.tables import pots
from games.tables.drand import BeaconChosen
from games.tables.hash_chains import ChainStart
from ledger.currencies import COIN, wallet_id_of
from ledger.models import Kind

FindRules = Callable[[str], Ruleset]
"""A function that returns the rules that have a given hash."""

FindPot = Callable[[str], Pot]
"""A function that returns the pot that has a given hash, or raises `LookupError`."""

WAITS = {Turn.PICK: Status.AWAITING_PICK, Turn.SPINS: Status.AWAITING_SPINS, Turn.ACTION: Status.AWAITING_ACTION}
"""The player's turns, and a round's status in each."""


class BrokenHistory(Exception):
    """A round's stored events are in an order that play could not have produced."""


# These values are Structs because each event copies them, and a frozen dataclass is far slower to copy.
class Summary(Struct, frozen=True):
    """The facts about a round that are stored beside its events, so that it can be found, locked and listed."""

    id: UUID
    player_id: UUID
    game: str
    rules_version: int
    server_seed_hash: str
    nonce: int
    table_spin: int | None
    table_seq: int | None
    stake: int  # all that the round has staked so far
    created_at: datetime
    seq: int  # the number of the last event
    head: str  # the last event's hash
    status: str
    due_at: datetime | None  # when a worker should next look at the round
    failures: int = 0  # how often the round has been set aside since its last step that worked
    expires_at: datetime | None = None  # until when the round waits for its player or its table
    finisher: str | None = None  # the actor who ordered the round to be finished without its player
    finished_by: str | None = None  # the same actor, once an action has been taken on the player's behalf
    payout: int | None = None
    settled_at: datetime | None = None
    currency: str = COIN
    free_rounds: UUID | None = None
    external: bool = False
    due_tick: int | None = None  # the tick of its spin that a live bet waits for

    @property
    def wallet_id(self) -> UUID:
        return wallet_id_of(self.player_id, self.currency)

    @property
    def awaits_player(self) -> bool:
        return self.status in WAITS.values()

    def player_has_time(self, now: datetime) -> bool:
        """Return whether the round waits for its player and has not expired. An expired round waits for a worker."""
        return self.awaits_player and self.expires_at is not None and self.expires_at > now

    def record(self, event: Event, actor: str, at: datetime) -> Record:
        """Return an event as it would be stored next in this round."""
        return events.record(event, round_id=self.id, seq=self.seq + 1, previous=self.head, actor=actor, at=at)

    def after(self, record: Record, event: Event, turn: Turn | None = None) -> "Summary":
        """Return the summary after one more event. `turn` is the engine's turn after that event, if it is known."""
        changes: dict[str, object]
        in_play = _status_in_play(self.table_spin)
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
            case TickAwaited():
                changes = {"status": Status.AWAITING_ACTION if event.may_act else in_play, "due_tick": event.tick}
                changes |= {"due_at": record.at, "failures": 0}
            case RoundResumed():
                changes = {"expires_at": event.expires_at or self.expires_at, "failures": 0}
                changes |= {"due_at": event.expires_at or record.at}
            case ProgressiveJackpotWon():
                changes = {}
            case FinishOrdered():
                changes = {"finisher": record.actor, "status": in_play, "due_at": record.at, "failures": 0}
            case Action() if record.actor != Actor.PLAYER:
                changes = {"finished_by": record.actor}
            case _ if turn in WAITS and not self.finisher:
                changes = {"status": WAITS[turn], "due_at": self.expires_at, "failures": 0}
            case _:
                changes = {"status": in_play, "due_at": self.due_at if self.failures else record.at}
        if isinstance(event, FurtherStakeTaken):
            changes["stake"] = self.stake + event.amount
        elif self.due_tick is not None and not isinstance(event, TickAwaited):
            changes["due_tick"] = None  # Whatever has happened, a worker must look at the bet again.
        return replace(self, seq=record.seq, head=record.hash, **changes)


class Entry(Struct, frozen=True):
    """A stake or a payout, which an event has caused. The round's funding source turns it into transfers."""

    kind: Kind  # STAKE, PAYOUT or JACKPOT
    ordinal: int  # 1 for the round's first entry of this kind
    amount: int
    seq: int  # of the event that caused it


class RoundHeader(Struct, frozen=True):
    """As much of a round as can be read without its engine, and so even while its game is out of order."""

    summary: Summary
    opened: RoundOpened
    joined: SpinJoined | None  # set for a live bet, once betting has closed
    jackpots_won: tuple[ProgressiveJackpotWon, ...]

    @property
    def jackpot_terms(self) -> tuple[Terms, ...]:
        """The terms of each jackpot that the round takes part in."""
        return self.opened.jackpots or ()

    @property
    def from_jackpots(self) -> int:
        """What the round has won from jackpots, which is paid on top of its outcome's payout."""
        return sum(each.amount for each in self.jackpots_won)

    @property
    def client_seed(self) -> str | None:
        """The client seed that the round draws from. A live bet has none until betting has closed."""
        if self.joined:
            return self.joined.client_seed
        return None if self.opened.table_spin else self.opened.client_seed

    @property
    def beacon(self) -> BeaconChosen | None:
        return self.opened.beacon

    @property
    def hash_chain(self) -> ChainStart | None:
        return self.opened.hash_chain or None

    @property
    def pot_hash(self) -> str | None:
        """The hash of the pot that the bet shares, once the bet has recorded that betting has closed."""
        return (self.joined and self.joined.pot_hash) or None

    @property
    def beacon_signature(self) -> str | None:
        return self.joined.signature if self.joined else None


class Round(RoundHeader, frozen=True):
    """A whole round, with its engine's state. A method that adds events returns a new `Round`."""

    ruleset: Ruleset
    state: State
    entries: tuple[Entry, ...]
    actions: tuple[Action, ...] = ()  # taken so far, by the player or on the player's behalf
    unsaved: tuple[Record, ...] = ()  # the events that have been appended since the round was read

    @property
    def outcome(self) -> object:
        return self.ruleset.engine.outcome(self.state)

    @property
    def unposted_entries(self) -> list[Entry]:
        """The entries that the unsaved events have caused. Post them in the transaction that saves those events."""
        saved_through = self.summary.seq - len(self.unsaved)
        return [entry for entry in self.entries if entry.seq > saved_through]

    def require_stake_charged(self) -> None:
        """Raise `EngineError` if the engine is playing for another stake than the player has been charged."""
        playing.require_stake(self.ruleset, self.state, first=self.opened.stake, staked=self.summary.stake)

    @property
    def can_be_drawn_for(self) -> bool:
        """Whether the seeds for the round's next draw are known. A bet in a pot is dealt to before betting closes."""
        return self.client_seed is not None or bool(self.ruleset.engine.pot and not self.state.cursor)

    def seeds(self, server_seed: str, find_pot: FindPot = pots.by_hash) -> Seeds:
        """Return what the round draws from, which for a bet in a pot includes the pot."""
        if self.ruleset.engine.pot:
            return self._seeds_in_pot(server_seed, find_pot)
        if (client_seed := self.client_seed) is None:
            raise BrokenHistory("Nothing can be drawn before betting has closed.")
        return Seeds(server_seed, client_seed, self.opened.nonce)

    def _seeds_in_pot(self, server_seed: str, find_pot: FindPot) -> Seeds:
        own = PotEntry(self.opened.table_seq or 0, self.opened.stake)
        try:
            pot = find_pot(self.pot_hash or "") if self.joined else None
        except LookupError:
            raise BrokenHistory("The pot that the bet names is missing, or has been altered.") from None
        if pot and own not in pot:
            raise BrokenHistory("The bet is not in the pot that it names.")
        return SeedsInPot(server_seed, self.client_seed or "", self.opened.nonce, own.table_seq, pot)

    def append(self, new_events: Sequence[Event], actor: str, at: datetime) -> "Round":
        """Return the round with these events added to it, unsaved."""
        round_, readable = self, self.ruleset.engine.decoders
        for event in new_events:
            record = round_.summary.record(event, actor, at)
            if (record.type, record.version) not in readable and not isinstance(event, events.RUNNER_EVENTS):
                raise EngineError(f"{record.type} is not among the engine's event types, so it could not be read back.")
            round_ = round_.after(record, event, unsaved=(*round_.unsaved, record))
        return round_

    def read(self, record: Record) -> "Round":
        """Return the round after its next stored event."""
        return self.after(record, record.event(self.ruleset.engine))

    def after(self, record: Record, event: Event, unsaved: tuple[Record, ...] = ()) -> "Round":
        """Return the round after one more event. Raise `BrokenHistory` if that event cannot come next."""
        begins_again = isinstance(event, RoundOpened) or (
            isinstance(event, SpinJoined) and self.client_seed is not None
        )
        if begins_again or self.summary.settled_at:
            raise BrokenHistory(f"Event {record.seq}, {record.type}, cannot come where it does.")
        state, joined = self.state, event if isinstance(event, SpinJoined) else self.joined
        if not isinstance(event, events.RUNNER_EVENTS):
            state = self.ruleset.engine.evolve(state, event)
        summary = self.summary.after(record, event, state.turn)
        won = (*self.jackpots_won, event) if isinstance(event, ProgressiveJackpotWon) else self.jackpots_won
        entries = _entries_after(self.entries, record, event, won)
        actions = (*self.actions, event) if isinstance(event, Action) else self.actions
        return Round(summary, self.opened, joined, won, self.ruleset, state, entries, actions, unsaved)


def open_round(round_id: UUID, opened: RoundOpened, state: State, at: datetime) -> Round:
    """Return a new, unsaved round. `state` is what the engine started from the bet."""
    first = events.record(opened, round_id=round_id, seq=1, previous=events.NO_PREVIOUS, actor=Actor.PLAYER, at=at)
    return _begin(first, opened, by_hash(opened.rules_hash), state, unsaved=(first,))


def fold(records: Sequence[Record], rules: FindRules = by_hash) -> Round:
    """Rebuild a round from its stored events."""
    opened = opening_of(records)
    ruleset = rules(opened.rules_hash)
    return reduce(
        Round.read, records[1:], _begin(records[0], opened, ruleset, playing.start_again(ruleset, opened.bet))
    )


def header_of(summary: Summary, records: Sequence[Record]) -> RoundHeader:
    """Build a round's header from its stored summary and the server's own events, without calling its engine."""
    opened = opening_of(records)
    joined = (record.event() for record in records if record.type == SpinJoined.__name__)
    first_joined = next((event for event in joined if isinstance(event, SpinJoined)), None)
    return RoundHeader(summary, opened, first_joined, events.jackpots_won(records))


def opening_of(records: Sequence[Record]) -> RoundOpened:
    """Return a round's first event. Raise `BrokenHistory` if that is not `RoundOpened`."""
    opened = records[0].event() if records and records[0].type == RoundOpened.__name__ else None
    if not isinstance(opened, RoundOpened):
        raise BrokenHistory("The round does not begin with RoundOpened.")
    return opened


def _begin(
    record: Record, opened: RoundOpened, ruleset: Ruleset, state: State, unsaved: tuple[Record, ...] = ()
) -> Round:
    """Return a round as it stands after its first event."""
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
        status=_status_in_play(opened.table_spin),
        due_at=record.at,
        currency=opened.currency,
        free_rounds=opened.free_rounds,
        external=opened.external,
    )
    return Round(summary, opened, None, (), ruleset, state, _entries_after((), record, opened, ()), (), unsaved)


def _entries_after(
    entries: tuple[Entry, ...], record: Record, event: Event, jackpots: Sequence[ProgressiveJackpotWon]
) -> tuple[Entry, ...]:
    """Add the entries that an event causes, if it causes any. This is the only place where play turns into money."""
    match event:
        case RoundOpened():
            amounts = {Kind.STAKE: event.stake}
        case FurtherStakeTaken():
            amounts = {Kind.STAKE: event.amount}
        case RoundSettled() if jackpots:
            from_jackpots = sum(each.amount for each in jackpots)
            amounts = {Kind.PAYOUT: event.payout - from_jackpots, Kind.JACKPOT: from_jackpots}
        case RoundSettled():
            amounts = {Kind.PAYOUT: event.payout}
        case _:
            return entries
    for kind, amount in amounts.items():
        entries = (*entries, Entry(kind, 1 + sum(entry.kind == kind for entry in entries), amount, record.seq))
    return entries


def _status_in_play(table_spin: int | None) -> Status:
    """Return the status of an open round whose next step is not its player's."""
    return Status.AWAITING_TABLE if table_spin else Status.PENDING
