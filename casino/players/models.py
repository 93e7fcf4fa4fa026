"""Players, who are not Django users, and the credentials that the API accepts."""

from datetime import datetime

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from ledger.models import Wallet


class Status(models.TextChoices):
    ACTIVE = "active"
    BLOCKED = "blocked"
    CLOSED = "closed"


SELF_EXCLUDED = "self_excluded"  # never stored: it follows from `excluded_until`, and ends by itself


class Player(models.Model):
    """Personal details are kept here and in notes. History knows a player only by id."""

    id = models.UUIDField(primary_key=True)
    wallet = models.OneToOneField(Wallet, models.PROTECT, related_name="player")
    username = models.TextField(null=True)
    folded_username = models.TextField(null=True, unique=True)
    skeleton = models.TextField(null=True, unique=True)  # null too for a look-alike that was once let in
    password_hash = models.TextField(blank=True)
    external_id = models.TextField(null=True, unique=True)
    date_of_birth = models.DateField(null=True)  # null once erased
    excluded_until = models.DateTimeField(null=True)  # a trigger refuses to shorten it
    status = models.TextField(choices=Status, default=Status.ACTIVE)
    created_at = models.DateTimeField("joined")

    class Meta:
        constraints = [models.CheckConstraint(name="wallet_shares_players_id", condition=Q(wallet=F("id")))]

    def __str__(self) -> str:
        name = self.username or self.external_id or str(self.id)
        return name if name == name.strip() else f"“{name}”"  # or "x " would look like "x"

    def exclusion(self, now: datetime) -> datetime | None:
        """When it ends, if one is running."""
        return self.excluded_until if self.excluded_until and self.excluded_until > now else None

    def account_status(self, now: datetime) -> str:
        return SELF_EXCLUDED if self.exclusion(now) and self.status != Status.CLOSED else self.status


class Session(models.Model):
    """One token's life. It notes the wallet's totals at its start, to tell what was staked and won since."""

    token_hash = models.BinaryField(primary_key=True)
    player = models.ForeignKey(Player, models.CASCADE, related_name="sessions")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(default=timezone.now)
    staked_before = models.BigIntegerField()
    won_before = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Session of {self.player_id}"


class Note(models.Model):
    """Staff's own words about a player. Not history, since they may hold personal details that must be erasable."""

    player = models.ForeignKey(Player, models.CASCADE, related_name="notes")
    at = models.DateTimeField()
    staff = models.TextField()
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


class LimitKind(models.TextChoices):
    STAKE = "stake"
    LOSS = "loss"
    MINUTES = "minutes"


class Period(models.TextChoices):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


class LimitRow(models.Model):
    """From `pending_at` on, `pending_amount` is the limit. Null is none. The player's lock guards it."""

    player = models.ForeignKey(Player, models.CASCADE, related_name="limits", db_index=False)
    kind = models.TextField(choices=LimitKind)
    period = models.TextField(choices=Period)
    amount = models.BigIntegerField()
    pending_amount = models.BigIntegerField(null=True)
    pending_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_limit_of_a_kind", fields=["player", "kind", "period"])]

    def __str__(self) -> str:
        return f"{self.kind} limit for a {self.period}"


class AdjustmentStatus(models.TextChoices):
    WAITING = "waiting"
    APPLIED = "applied"
    REJECTED = "rejected"


class Adjustment(models.Model):
    """Once applied, it is the transfer with the same id."""

    id = models.UUIDField(primary_key=True)
    player = models.ForeignKey(Player, models.PROTECT, related_name="adjustments")
    amount = models.BigIntegerField()  # signed
    reason = models.TextField()
    asked_by = models.TextField()
    asked_at = models.DateTimeField("asked")
    decided_by = models.TextField(blank=True)  # empty where no second person was needed
    status = models.TextField(choices=AdjustmentStatus, default=AdjustmentStatus.WAITING)

    def __str__(self) -> str:
        return f"Adjustment of {self.amount:+,} coins"


class OperatorKey(models.Model):
    name = models.TextField()
    key_hash = models.BinaryField(unique=True)
    ending = models.TextField(blank=True, db_default="")  # its last characters, to tell it by
    created_at = models.DateTimeField("made")
    created_by = models.TextField(blank=True, db_default="")
    moves_coins = models.BooleanField(db_default=True)
    revoked_at = models.DateTimeField("revoked", null=True)

    def __str__(self) -> str:
        return f"{self.name} (key {self.pk})"  # no member of staff can have such a name


class HouseSettings(models.Model):
    """What operators set in the admin. There is at most one row."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    welcome_coins = models.PositiveIntegerField(default=10_000)
    daily_coins = models.PositiveIntegerField(default=2_500)
    registration_open = models.BooleanField(default=True)
    play_stopped = models.BooleanField(default=False, db_default=False)
    second_factor_required = models.BooleanField(default=False, db_default=False)

    class Meta:
        verbose_name = verbose_name_plural = "house settings"
        constraints = [models.CheckConstraint(name="one_row_of_settings", condition=Q(id=1))]

    def __str__(self) -> str:
        return "House settings"
