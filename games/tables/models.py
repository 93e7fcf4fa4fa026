"""A game's live table, its hash chains, each of its spins with any pots, and the clock of a spin that counts ticks."""

from datetime import datetime, timedelta

from django.db import models
from django.db.models import Q

from casino.core.history import History
from games.seeds.models import Commitment
from games.tables import drand
from games.tables.hash_chains import SPINS_IN_A_CHAIN, ChainStart

LONGEST_PHASE_SECONDS = 3600

# Streams are told of a running spin this often, and a client may draw this far past the tick that it was told of.
ANNOUNCE_EVERY, DRAW_AHEAD = timedelta(seconds=0.8), timedelta(seconds=1)


class Phase(models.TextChoices):
    BETTING = "betting"
    SPINNING = "spinning"
    PICKING = "picking"
    RUNNING = "running"  # in place of the two above, for a game that unfolds on ticks
    SETTLED = "settled"


class BeaconChain(History):
    """A drand chain that some table has used."""

    hash = models.TextField(primary_key=True)
    parameters = models.JSONField()

    def __str__(self) -> str:
        return "quicknet" if self.hash == drand.QUICKNET.hash else self.hash

    @property
    def chain(self) -> drand.Chain:
        return drand.Chain(**self.parameters)


class Table(models.Model):
    game = models.OneToOneField("rules.Game", models.PROTECT, primary_key=True, related_name="table")
    is_open = models.BooleanField("open", default=True)
    betting_seconds = models.PositiveIntegerField(default=15)
    spinning_seconds = models.PositiveIntegerField(default=15)
    picking_seconds = models.PositiveIntegerField(default=10)
    settled_seconds = models.PositiveIntegerField(default=5)
    tick_milliseconds = models.PositiveIntegerField(null=True)  # if an operator has replaced the game's own
    due_at = models.DateTimeField(null=True, db_index=True)  # when the next spin opens; null while one is under way
    chain = models.ForeignKey(BeaconChain, models.PROTECT, null=True, related_name="+", db_index=False)  # of new spins
    relay_urls = models.JSONField(blank=True, default=list)  # which stay when the beacon is off, for a spin under way
    relay_error = models.TextField(blank=True, db_default="")  # since its last good beacon
    beacon_at = models.DateTimeField(null=True)  # when that came
    beacon_delay = models.DurationField(null=True)  # after it was due

    class Meta:
        verbose_name = "live table"

    def __str__(self) -> str:
        return self.game_id

    def length_of(self, phase: str) -> timedelta:
        """Return the time that this table sets aside for a phase. It sets none for `running`, which has no set end."""
        return timedelta(seconds=0 if phase == Phase.RUNNING else getattr(self, f"{phase}_seconds"))


class ChainEnding(models.TextChoices):
    USED_UP = "used_up", "All its seeds were used"
    SEEDS_RETIRED = "seeds_retired", "Every seed was retired"
    BEACON_CHANGED = "beacon_changed", "The table's beacon was changed"


class HashChain(models.Model):
    """The server seeds of a run of one table's spins. Each seed is the commitment to the next."""

    commitment = models.TextField(primary_key=True)  # that of its first spin, and so of the whole chain
    table = models.ForeignKey(Table, models.PROTECT, related_name="hash_chains", db_index=False)
    first_spin = models.BigIntegerField()
    length = models.IntegerField()
    links = models.ForeignKey(Commitment, models.PROTECT, related_name="+", db_index=False)  # a secret in the vault
    ending = models.TextField(choices=ChainEnding, null=True)  # null while new spins take their seeds from it
    last_spin = models.BigIntegerField(null=True)  # once it has ended

    class Meta:
        constraints = [
            models.UniqueConstraint(name="chain_begins_once", fields=["table", "first_spin"]),
            models.UniqueConstraint(name="one_chain_at_a_time", fields=["table"], condition=Q(ending=None)),
        ]

    def __str__(self) -> str:
        return f"{self.table_id}, from spin {self.first_spin}"

    @property
    def start(self) -> ChainStart:
        return ChainStart(self.first_spin, self.commitment)

    @property
    def ended_early(self) -> bool:
        return self.last_spin is not None and self.last_spin - self.first_spin + 1 < SPINS_IN_A_CHAIN


class Spin(models.Model):
    """One row for its whole life, to keep an idle table cheap.

    So it is not append-only. Instead a trigger lets it only move forward: it cannot be deleted, what was committed
    cannot change, and its seeds and its settled outcome are written once.
    """

    commitment = models.OneToOneField(Commitment, models.PROTECT, primary_key=True, related_name="spin")
    table = models.ForeignKey(Table, models.PROTECT, related_name="spins", db_index=False)
    number = models.BigIntegerField("spin")
    opened_at = models.DateTimeField("opened", db_index=True)
    # The end of this phase, or of betting while the spin is running. The next phase begins once its work is done.
    ends_at = models.DateTimeField()
    due_at = models.DateTimeField(null=True)  # when a worker should next look at it; null if it has no work for one
    rules_version = models.IntegerField()
    choosing = models.BooleanField(default=False)  # its options are sealed, and nothing may be paid
    phase = models.TextField(choices=Phase, default=Phase.BETTING)
    rules_hash = models.TextField()
    client_seed = models.TextField(null=True)
    server_seed = models.TextField(null=True)
    outcome = models.TextField(null=True)  # canonical JSON of as much as may be shown
    hash_chain = models.ForeignKey(HashChain, models.PROTECT, null=True, related_name="+", db_index=False)
    betting_ends_at = models.DateTimeField(null=True)  # this and the rest only with a beacon
    chain = models.ForeignKey(BeaconChain, models.PROTECT, null=True, related_name="+", db_index=False)
    beacon_round = models.BigIntegerField(null=True)
    beacon_signature = models.TextField(null=True)
    shown_pots = models.JSONField(null=True)  # what each pot's players see, by `pots.key_of`, if the game has pots

    class Meta:
        indexes = [models.Index(name="spins_due", fields=["due_at"], condition=Q(due_at__isnull=False))]
        constraints = [
            models.UniqueConstraint(name="spin_number_unique", fields=["table", "number"]),
            models.UniqueConstraint(name="one_spin_at_a_time", fields=["table"], condition=~Q(phase=Phase.SETTLED)),
            models.CheckConstraint(
                name="spin_shows_nothing_early",
                condition=Q(phase=Phase.BETTING, client_seed=None, outcome=None, server_seed=None)
                | Q(
                    phase__in=[Phase.SPINNING, Phase.PICKING, Phase.RUNNING],
                    client_seed__isnull=False,
                    server_seed=None,
                )
                | Q(phase=Phase.SETTLED, client_seed__isnull=False, choosing=False),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.table_id}, spin {self.number}"

    @property
    def beacon(self) -> drand.BeaconChosen | None:
        if self.chain_id and self.beacon_round is not None and self.betting_ends_at:
            return drand.BeaconChosen(self.chain_id, self.beacon_round, self.betting_ends_at)
        return None

    @property
    def chain_start(self) -> ChainStart | None:
        """The start of the spin's hash chain. A spin that was opened before tables had hash chains has none."""
        return self.hash_chain.start if self.hash_chain else None

    @property
    def running_clock(self) -> "SpinClock | None":
        return getattr(self, "clock", None) if self.phase == Phase.RUNNING else None

    @property
    def shown_outcome(self) -> str | None:
        """What the table shows now, as canonical JSON."""
        return clock.outcome if (clock := self.running_clock) else self.outcome

    @property
    def is_turning(self) -> bool:
        """Whether its table will open another. Read it with `queries.spins_of`, which adds `play_stopped`."""
        return self.table.is_open and self.table.game.enabled and not vars(self)["play_stopped"]


class SpinPot(History):
    """The bets that one brand placed on a spin in one currency, as they stood when betting closed."""

    hash = models.TextField(primary_key=True)  # of the entries. Each of the bets records it
    spin = models.ForeignKey(Spin, models.PROTECT, related_name="pots", db_index=False)
    book = models.TextField()  # as `pots.key_of` gives it
    entries = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_pot_for_each_book", fields=["spin", "book"])]

    def __str__(self) -> str:
        return f"The pot of {self.book}"


class SpinClock(models.Model):
    """How far a running spin has got. The row goes once its bets have settled, and holds nothing about its future.

    The stored tick is the truth: a tick is shown, and an action is taken on it, only after it has been committed here.
    """

    spin = models.OneToOneField(Spin, models.PROTECT, primary_key=True, related_name="clock")
    tick_length = models.DurationField()
    tick = models.IntegerField(default=0)
    # When this tick began. It is null until every bet has joined, and in the future while a warning is being given.
    tick_at = models.DateTimeField(null=True)
    outcome = models.TextField()  # canonical JSON of what the table shows on this tick
    is_over = models.BooleanField(default=False)  # whether this tick is the spin's last
    interrupted_tick = models.IntegerField(default=0)  # on which seeds were retired, for the bets that that affected
    players = models.IntegerField(default=0)
    players_in = models.IntegerField(default=0)  # whose bets were still open when streams were last told

    def __str__(self) -> str:
        return f"Tick {self.tick} of {self.spin_id}"

    @property
    def ticks_between_announcements(self) -> int:
        return max(ANNOUNCE_EVERY // self.tick_length, 1)

    @property
    def announced_tick(self) -> int:
        """The latest tick of those that streams are told of."""
        return self.tick - self.tick % self.ticks_between_announcements

    @property
    def drawable_through(self) -> int:
        """The furthest tick that a client may draw. After an outage the spin goes on from it, so it never goes back."""
        return self.announced_tick + DRAW_AHEAD // self.tick_length

    def time_of(self, tick: int) -> datetime | None:
        """Return when a tick will begin if nothing stops the clock, or None if the clock has not been started."""
        return self.tick_at and self.tick_at + (tick - self.tick) * self.tick_length
