"""Rounds' events, the rows by which rounds are found and locked, grants of free rounds, and calls to wallets."""

from datetime import datetime
from uuid import UUID

from django.db import models
from django.db.models import F, Q

from casino.core.history import History
from casino.players.models import Brand, Player
from games.seeds.models import Commitment
from ledger.currencies import Currency


class Status(models.TextChoices):
    PENDING = "pending"
    AWAITING_PICK = "awaiting_pick"
    AWAITING_SPINS = "awaiting_spins"
    AWAITING_ACTION = "awaiting_action"
    AWAITING_TABLE = "awaiting_table"
    SETTLED = "settled"


class Actor(models.TextChoices):
    PLAYER = "player"
    WORKER = "worker"
    SUPPORT = "support"
    EXPIRY = "expiry"


class Commit(History):
    """The events that one transaction added to a round. Events are the truth about a round.

    `games.rounds.packing` gives the format. The table is partitioned by month, through the time in the round's id.
    """

    pk = models.CompositePrimaryKey("round", "seq")
    round = models.UUIDField()  # no foreign key, because history does not depend on what is derived from it
    player_id = models.UUIDField()
    at = models.DateTimeField()
    seed_id = models.BigIntegerField(null=True)  # in a round's first row, the `number` of its `Commitment`
    rules_id = models.IntegerField(null=True)  # in a round's first row, the id of its `RulesVersion`
    seq = models.IntegerField()  # the number of the row's first event
    settles = models.BooleanField()  # whether `RoundSettled` is among the events
    head = models.BinaryField()  # the hash of the row's last event
    events = models.BinaryField()

    def __str__(self) -> str:
        return f"The commit of round {self.round} from event {self.seq}"


OPEN = ~Q(status=Status.SETTLED)
SOLO = Q(table_spin__isnull=True)
FREE = Q(free_rounds__isnull=False)
# The archive keeps each file's total of these, so a change would need those totals to be worked out again.
LARGE_WIN = Q(payout__gte=F("stake") * 50) | Q(payout__gte=100_000)


class _SummaryColumns(models.Model):
    """The columns by which a round is found. All of them follow from its events, and `casino rebuild` can mend them.

    The references have no database constraints, because every bet would have to lock the rows that they point to.
    """

    id = models.UUIDField(primary_key=True)
    player = models.ForeignKey(Player, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    seed = models.ForeignKey(
        Commitment,
        models.DO_NOTHING,
        to_field="number",
        null=True,  # if the round names a seed that was never committed, which the audit reports
        related_name="+",
        db_index=False,
        db_constraint=False,
    )
    nonce = models.BigIntegerField()
    stake = models.BigIntegerField()  # with any further stakes
    created_at = models.DateTimeField("placed")
    table_spin = models.BigIntegerField(null=True)
    table_seq = models.BigIntegerField(null=True)
    rules_version = models.IntegerField()
    seq = models.IntegerField()  # the number of the round's last event
    external = models.BooleanField()  # whether the round is played from the operator's own wallet
    free_rounds = models.UUIDField(null=True)  # the grant that the round was played from
    game = models.TextField()
    currency = models.TextField()
    head = models.BinaryField()  # the hash of the round's last event
    finisher = models.TextField(choices=Actor, null=True)
    finished_by = models.TextField(choices=Actor, null=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return str(self.id)

    @property
    def server_seed_hash(self) -> str:
        """Return the commitment to the round's server seed. Reading it takes a query."""
        hashes = Commitment.objects.values_list("hash", flat=True)
        return (self.seed_id and hashes.filter(number=self.seed_id).first()) or ""

    @property
    def unit(self) -> Currency:
        return self.player.brand.currency(self.currency)


class _ProgressColumns(_SummaryColumns):
    """The columns that say what a round is waiting for."""

    status = models.TextField(choices=Status)
    due_at = models.DateTimeField(null=True)  # when a worker should next look at the round
    expires_at = models.DateTimeField(null=True)
    failures = models.IntegerField()
    due_tick = models.IntegerField(null=True)  # the tick of its spin that a live bet waits for

    class Meta:
        abstract = True

    @property
    def state(self) -> str:
        """Return the round's status in words, for staff."""
        return "Set aside" if self.failures else self.get_status_display().capitalize()


class OpenRound(_ProgressColumns):
    """A round that has not settled. Its row is the round's lock, and is deleted as the round settles."""

    class Meta:
        indexes = [
            models.Index(name="solo_rounds_due", fields=["due_at"], condition=SOLO),
            models.Index(name="live_bets_due", fields=["seed", "due_at"], condition=~SOLO),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_open_round_for_each_game", fields=["player", "game", "table_spin"], nulls_distinct=False
            ),
            # A player's own seed takes each nonce once. A table's bets share a nonce, and differ in `table_seq`.
            models.UniqueConstraint(
                name="open_nonce_used_once", fields=["seed", "nonce", "table_seq"], nulls_distinct=False
            ),
            models.CheckConstraint(name="open_round_is_due", condition=OPEN & Q(due_at__isnull=False)),
        ]


class SettledRound(_SummaryColumns):
    """A round that has been paid. Its row is written once, to a table that is partitioned like `Commit`."""

    payout = models.BigIntegerField()
    settled_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(name="settled_of_player", fields=["player", "id"]),
            models.Index(name="settled_of_game", fields=["game", "id"]),
            models.Index(name="settled_of_seed", fields=["seed", "nonce"]),
            models.Index(name="settled_of_grant", fields=["free_rounds"], condition=FREE),
            models.Index(name="settled_large_wins", fields=["id"], condition=LARGE_WIN),
        ]


class RoundRow(_ProgressColumns):
    """Any round, open or settled. It is a database view over both tables, and so can only be read."""

    payout = models.BigIntegerField(null=True)
    settled_at = models.DateTimeField(null=True)

    class Meta:
        managed = False
        db_table = "rounds_round"
        verbose_name = "round"


class Campaign(models.Model):
    """The same free rounds for many players, each of whom gets them once. The audit adds up how they were played."""

    brand = models.ForeignKey(Brand, models.PROTECT, related_name="campaigns", db_index=False)
    name = models.TextField()
    currency = models.TextField()
    game = models.TextField()
    bet = models.JSONField()
    stake = models.BigIntegerField()
    count = models.IntegerField()  # for each player
    expires_at = models.DateTimeField()
    created_at = models.DateTimeField("started")
    stopped_at = models.DateTimeField(null=True)
    players = models.BigIntegerField(default=0)  # who have been granted the rounds
    played = models.BigIntegerField(default=0)  # rounds that have settled
    won = models.DecimalField(max_digits=40, decimal_places=0, default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="campaign_named_once", fields=["brand", "name"])]

    def __str__(self) -> str:
        return self.name

    @property
    def unit(self) -> Currency:
        return self.brand.currency(self.currency)

    @property
    def granted(self) -> int:
        return self.players * self.count


class Grant(models.Model):
    """Free rounds of one game, at one bet. The player's lock guards it."""

    id = models.UUIDField(primary_key=True)
    player = models.ForeignKey(Player, models.PROTECT, related_name="grants")
    currency = models.TextField()
    game = models.TextField()
    bet = models.JSONField()
    stake = models.BigIntegerField()
    count = models.IntegerField()
    used = models.IntegerField(default=0)
    created_at = models.DateTimeField()
    granted_by = models.TextField()
    from_admin = models.BooleanField()
    expires_at = models.DateTimeField()
    withdrawn_at = models.DateTimeField(null=True)
    campaign = models.ForeignKey(Campaign, models.PROTECT, null=True, related_name="grants", db_index=False)

    class Meta:
        constraints = [
            models.CheckConstraint(name="grant_never_overdrawn", condition=Q(used__lte=F("count"))),
            models.UniqueConstraint(
                name="campaign_granted_once", fields=["campaign", "player"], condition=Q(campaign__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.count:,} free round{'s' * (self.count != 1)} of {self.game}"

    def left(self, now: datetime) -> int:
        return 0 if self.withdrawn_at or self.expires_at <= now else self.count - self.used


class DebitStatus(models.TextChoices):
    STANDING = "standing", "Waiting for the wallet to take the stake"
    REFUSED = "refused", "Not played, and nothing taken"
    OPENED = "opened", "Played, and its win not yet taken"
    PAID = "paid", "Played, and its win taken"
    ADDED = "added", "Played, as a further stake in its round"
    DEAD = "dead", "Not played, and its rollback not yet taken"
    ROLLED_BACK = "rolled_back", "Not played, and rolled back"
    CLOSED = "closed", "Closed by staff"
    UNCONFIRMED = "unconfirmed", "Unconfirmed: the wallet may have settled it differently before a restore"


# The statuses in which a call to the wallet is under way, or has yet to be made.
UNFINISHED_STATUSES = (DebitStatus.STANDING, DebitStatus.OPENED, DebitStatus.DEAD)


class WalletDebit(models.Model):
    """A request to an operator's own wallet to take one stake.

    If the debit of a first stake succeeds, its id becomes the round's, and its win enters the commit log as that round
    settles. The debit of a further stake has no win of its own. Any debit's rollback enters the log as it becomes dead.
    """

    id = models.UUIDField(primary_key=True)
    player = models.ForeignKey(Player, models.PROTECT, related_name="wallet_debits", db_index=False)
    key = models.TextField()
    game = models.TextField()
    table_spin = models.BigIntegerField(null=True)
    currency = models.TextField()
    stake = models.BigIntegerField()  # asked of the wallet, so 0 for a free round
    free_rounds = models.UUIDField(null=True)
    wallet_token = models.TextField()  # encrypted, and emptied once nothing more is to be sent
    created_at = models.DateTimeField()
    status = models.TextField(choices=DebitStatus)
    refusal = models.JSONField(null=True)  # the code and detail that its player was given
    closing = models.JSONField(null=True)  # who has asked to close its debt, and why
    adds_to = models.UUIDField(null=True)  # the round, if this is the debit of a further stake
    in_doubt = models.BooleanField(db_default=False)  # whether it was unfinished when the database lost commits

    class Meta:
        db_table = "rounds_attempt"
        verbose_name = verbose_name_plural = "owed to wallets"
        indexes = [
            models.Index(name="attempts_standing", fields=["player"], condition=Q(status=DebitStatus.STANDING)),
            models.Index(name="attempts_of_player", fields=["player", "id"]),
            models.Index(name="further_debits_of_round", fields=["adds_to"], condition=Q(adds_to__isnull=False)),
            models.Index(
                name="attempts_unresolved",
                fields=["id"],
                condition=Q(status__in=[*UNFINISHED_STATUSES, DebitStatus.UNCONFIRMED]),
            ),
        ]

    def __str__(self) -> str:
        return f"{'Further stake' if self.adds_to else 'Bet'} {self.id}"

    @property
    def round_id(self) -> UUID:
        """Return the id of the round that the wallet was told of. If a first stake fails, there is no such round."""
        return self.adds_to or self.id

    @property
    def unit(self) -> Currency:
        return self.player.brand.currency(self.currency)


class WalletCall(History):
    """One request to an operator's wallet, and what came of it."""

    pk = models.CompositePrimaryKey("attempt", "request_uuid")
    attempt = models.UUIDField()
    request_uuid = models.UUIDField()
    at = models.DateTimeField()
    milliseconds = models.IntegerField()
    kind = models.TextField()  # bet, win or rollback
    answer = models.TextField()  # the wallet's status, or in words why there was none

    class Meta:
        indexes = [models.Index(name="wallet_calls_by_time", fields=["at"])]  # for reconciling a statement's days

    def __str__(self) -> str:
        return f"{self.kind}: {self.answer}"
