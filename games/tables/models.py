"""A game's live table, and each of its spins."""

from django.db import models
from django.db.models import Q

from casino.core.history import History
from games.seeds.models import Commitment
from games.tables import drand

LONGEST_PHASE_SECONDS = 3600


class Phase(models.TextChoices):
    BETTING = "betting"
    SPINNING = "spinning"
    PICKING = "picking"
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


class Spin(models.Model):
    """One row for its whole life, to keep an idle table cheap.

    So it is not append-only. Instead a trigger lets it only move forward: it cannot be deleted, what was committed
    cannot change, and its seeds and its settled outcome are written once.
    """

    commitment = models.OneToOneField(Commitment, models.PROTECT, primary_key=True, related_name="spin")
    table = models.ForeignKey(Table, models.PROTECT, related_name="spins", db_index=False)
    number = models.BigIntegerField("spin")
    opened_at = models.DateTimeField("opened", db_index=True)
    ends_at = models.DateTimeField()  # of this phase. The next begins when its work is done, which can be later
    due_at = models.DateTimeField(null=True)  # when a worker should next look at it; null once it is revealed
    rules_version = models.IntegerField()
    choosing = models.BooleanField(default=False)  # its options are sealed, and nothing may be paid
    phase = models.TextField(choices=Phase, default=Phase.BETTING)
    rules_hash = models.TextField()
    client_seed = models.TextField(null=True)
    server_seed = models.TextField(null=True)
    outcome = models.TextField(null=True)  # canonical JSON of as much as may be shown
    betting_ends_at = models.DateTimeField(null=True)  # this and the rest only with a beacon
    chain = models.ForeignKey(BeaconChain, models.PROTECT, null=True, related_name="+", db_index=False)
    beacon_round = models.BigIntegerField(null=True)
    beacon_signature = models.TextField(null=True)

    class Meta:
        indexes = [models.Index(name="spins_due", fields=["due_at"], condition=Q(due_at__isnull=False))]
        constraints = [
            models.UniqueConstraint(name="spin_number_unique", fields=["table", "number"]),
            models.UniqueConstraint(name="one_spin_at_a_time", fields=["table"], condition=~Q(phase=Phase.SETTLED)),
            models.CheckConstraint(
                name="spin_shows_nothing_early",
                condition=Q(phase=Phase.BETTING, client_seed=None, outcome=None, server_seed=None)
                | Q(phase__in=[Phase.SPINNING, Phase.PICKING], client_seed__isnull=False, server_seed=None)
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
    def is_turning(self) -> bool:
        """Whether its table will open another. Read it with `queries.spins_of`, which adds `play_stopped`."""
        return self.table.is_open and self.table.game.enabled and not vars(self)["play_stopped"]
