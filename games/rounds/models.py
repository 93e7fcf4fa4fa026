"""The events, which are the truth about a round, and one row a round by which to find and lock it."""

from datetime import datetime

from django.db import models
from django.db.models import F, Q

from casino.core.history import History
from casino.players.models import Player
from ledger.currencies import COIN, Currency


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


class RoundEvent(History):
    pk = models.CompositePrimaryKey("round", "seq")
    round = models.UUIDField()  # no foreign key: history does not depend on what is derived from it
    seq = models.IntegerField()
    version = models.SmallIntegerField()
    at = models.DateTimeField()
    type = models.TextField()
    actor = models.TextField(choices=Actor)
    data = models.TextField()  # canonical JSON: the very bytes that were hashed
    hash = models.TextField()

    def __str__(self) -> str:
        return f"{self.type} ({self.round}, {self.seq})"


OPEN = Q(settled_at__isnull=True)
DUE = Q(due_at__isnull=False)
SOLO = Q(table_spin__isnull=True)
FREE = Q(free_rounds__isnull=False)
LARGE_WIN = Q(payout__gte=F("stake") * 50) | Q(payout__gte=100_000)


class RoundRow(models.Model):
    """A `Summary`, as stored. Game and seed have no foreign keys, which every bet would have to lock."""

    id = models.UUIDField(primary_key=True)
    player = models.ForeignKey(Player, models.PROTECT, related_name="rounds", db_index=False)
    nonce = models.BigIntegerField()
    table_spin = models.BigIntegerField(null=True)
    table_seq = models.BigIntegerField(null=True)
    stake = models.BigIntegerField()
    payout = models.BigIntegerField(null=True)
    created_at = models.DateTimeField("placed")
    due_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    settled_at = models.DateTimeField(null=True)
    rules_version = models.IntegerField()
    seq = models.IntegerField()
    failures = models.IntegerField()
    game = models.TextField()
    status = models.TextField(choices=Status)
    finisher = models.TextField(choices=Actor, null=True)
    finished_by = models.TextField(choices=Actor, null=True)
    server_seed_hash = models.TextField()
    head = models.TextField()
    currency = models.TextField(db_default=COIN)
    free_rounds = models.UUIDField(null=True)  # the grant that it was played from
    external = models.BooleanField(db_default=False)  # whether it is played from the operator's own wallet

    class Meta:
        db_table = "rounds_round"
        verbose_name = "round"
        indexes = [
            models.Index(name="rounds_of_player", fields=["player", "id"]),
            models.Index(name="rounds_of_game", fields=["game", "id"]),
            models.Index(name="large_wins", fields=["id"], condition=LARGE_WIN),
            models.Index(name="rounds_of_grant", fields=["free_rounds"], condition=FREE),
            models.Index(name="rounds_due", fields=["due_at"], condition=DUE & SOLO),
            models.Index(name="bets_due", fields=["server_seed_hash", "due_at"], condition=DUE & ~SOLO),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_open_round_a_game",
                fields=["player", "game", "table_spin"],
                condition=OPEN,
                nulls_distinct=False,
            ),
            # A player's own seed takes each nonce once. A table's is shared, and takes one bet from each player.
            models.UniqueConstraint(name="nonce_used_once", fields=["server_seed_hash", "nonce", "player"]),
            models.CheckConstraint(
                name="round_is_settled_or_due",
                condition=Q(status=Status.SETTLED, settled_at__isnull=False, payout__isnull=False, due_at=None)
                | ~Q(status=Status.SETTLED) & Q(settled_at=None, payout=None, due_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def state(self) -> str:
        """In words, for staff."""
        return "Set aside" if self.failures else self.get_status_display().capitalize()

    @property
    def unit(self) -> Currency:
        return self.player.brand.currency(self.currency)


class OpenRound(RoundRow):
    """The same rows, under the name of support's queue."""

    class Meta:
        proxy = True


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

    class Meta:
        constraints = [models.CheckConstraint(name="grant_never_overdrawn", condition=Q(used__lte=F("count")))]

    def __str__(self) -> str:
        return f"{self.count:,} free round{'s' * (self.count != 1)} of {self.game}"

    def left(self, now: datetime) -> int:
        return 0 if self.withdrawn_at or self.expires_at <= now else self.count - self.used


class DebitStatus(models.TextChoices):
    STANDING = "standing", "Waiting for the wallet to take the stake"
    REFUSED = "refused", "Not played, and nothing taken"
    OPENED = "opened", "Played, and its win not yet taken"
    PAID = "paid", "Played, and its win taken"
    DEAD = "dead", "Not played, and its rollback not yet taken"
    ROLLED_BACK = "rolled_back", "Not played, and rolled back"
    CLOSED = "closed", "Closed by staff"
    UNCONFIRMED = "unconfirmed", "Unconfirmed: the wallet may have settled it differently before a restore"


# The statuses in which a call to the wallet is under way, or has yet to be made.
UNFINISHED_STATUSES = (DebitStatus.STANDING, DebitStatus.OPENED, DebitStatus.DEAD)


class WalletDebit(models.Model):
    """One try at taking a stake from an operator's own wallet. If it succeeds, its id is the round's.

    Its rollback enters the commit log as it becomes dead, and its win as its round settles.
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
    in_doubt = models.BooleanField(db_default=False)  # whether it was unfinished when the database lost commits

    class Meta:
        db_table = "rounds_attempt"
        verbose_name = verbose_name_plural = "owed to wallets"
        indexes = [
            models.Index(name="attempts_standing", fields=["player"], condition=Q(status=DebitStatus.STANDING)),
            models.Index(name="attempts_of_player", fields=["player", "id"]),
            models.Index(
                name="attempts_unresolved",
                fields=["id"],
                condition=Q(status__in=[*UNFINISHED_STATUSES, DebitStatus.UNCONFIRMED]),
            ),
        ]

    def __str__(self) -> str:
        return f"Bet {self.id}"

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
