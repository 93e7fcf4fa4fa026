"""Brands, their players, who are not Django users, and the credentials that the API accepts."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid5
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Collate, Lower
from django.utils import timezone

from casino.core.documents import quote
from casino.core.idempotency import OPERATOR_SCOPE
from casino.core.refusals import Invalid
from ledger.currencies import COIN, Currency
from ledger.models import Wallet

DEFAULT_BRAND = "default"
EVERY_GAME = "*"
LONGEST_EXTERNAL_ID = 255

FOR_GOOD = datetime(9999, 12, 31, tzinfo=UTC)
"""When a permanent self-exclusion ends. It is a time, so that a client which knows only those still keeps to it."""


class Brand(models.Model):
    """One operator's casino. It is never deleted, and nor is any of its currencies."""

    slug = models.TextField(primary_key=True)
    name = models.TextField()
    time_zone = models.TextField(db_default="UTC", default="UTC")  # which decides the brand's days
    currencies = models.JSONField()  # a list of {code, decimals}, the default first
    games = ArrayField(models.TextField(), null=True)  # in the lobby's order, or null for every game but the variants
    # The brand's own ranges of stakes, as {currency: {game: {min, max}}}. `EVERY_GAME` stands for the currency's range.
    stakes = models.JSONField(db_default={}, default=dict)
    categories = models.JSONField(db_default=[], default=list)  # of the lobby, as a list of {name, games}
    origins = ArrayField(models.TextField(), default=list)
    daily_bonus = models.BooleanField(default=False)
    bonus_buy = models.BooleanField(db_default=True)
    accent = models.TextField(blank=True)
    has_wallet = models.BooleanField(db_default=False)  # of its own, which keeps its balances
    wallet_down_since = models.DateTimeField(null=True)
    staff = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="brands")  # who see only their brands

    def __str__(self) -> str:
        return self.name

    @property
    def all_currencies(self) -> list[Currency]:
        return [Currency(**each) for each in self.currencies]

    def currency(self, code: str | None = None) -> Currency:
        return currency_among(self.currencies, code)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def idempotency_scope(self) -> UUID:
        return OPERATOR_SCOPE if self.slug == DEFAULT_BRAND else uuid5(OPERATOR_SCOPE, self.slug)

    @property
    def subject(self) -> str:
        """The name by which the staff log refers to this brand."""
        return f"brand {self.slug}"


class Logo(models.Model):
    """A brand's logo. It has a table of its own, because most requests read the brand's row."""

    brand = models.OneToOneField(Brand, models.CASCADE, primary_key=True, related_name="logo")
    content_type = models.TextField()
    content = models.BinaryField()
    digest = models.TextField()  # the content's SHA-256, which is in the logo's address so that browsers can keep it

    def __str__(self) -> str:
        return f"Logo of {self.brand_id}"


def currency_among(currencies: list[dict[str, Any]], code: str | None) -> Currency:
    """Return the currency that has this code or, if the code is None, the first currency, which is the default."""
    for each in currencies:
        if code in (None, each["code"]):
            return Currency(**each)
    raise Invalid(
        {"currency": [f"Must be one of {', '.join(each['code'] for each in currencies)}, not {quote(code)}."]}
    )


class Status(models.TextChoices):
    ACTIVE = "active"
    BLOCKED = "blocked"
    CLOSED = "closed"


# For searches that ignore letter case. The collation lets one index serve both whole ids and their beginnings.
LOWER_EXTERNAL_ID = Collate(Lower("external_id"), "C")

SELF_EXCLUDED = "self_excluded"  # never stored: it follows from `excluded_until`, and ends by itself


class Player(models.Model):
    """Personal details are kept here and in notes. History knows a player only by id."""

    id = models.UUIDField(primary_key=True)
    brand = models.ForeignKey(Brand, models.PROTECT, related_name="players", db_default=DEFAULT_BRAND, db_index=False)
    wallet = models.OneToOneField(Wallet, models.PROTECT, related_name="player")  # which counts their minutes
    username = models.TextField(null=True)
    folded_username = models.TextField(null=True, unique=True)
    skeleton = models.TextField(null=True, unique=True)  # null too for a look-alike that was once let in
    password_hash = models.TextField(blank=True)
    external_id = models.TextField(null=True)
    date_of_birth = models.DateField(null=True)  # null once erased
    excluded_until = models.DateTimeField(null=True)  # a trigger refuses to shorten it
    status = models.TextField(choices=Status, default=Status.ACTIVE)
    created_at = models.DateTimeField("joined")

    class Meta:
        indexes = [
            models.Index(name="players_of_brand", fields=["brand", "id"]),
            models.Index(LOWER_EXTERNAL_ID, name="players_by_lower_external_id"),
        ]
        constraints = [
            models.CheckConstraint(name="wallet_shares_players_id", condition=Q(wallet=F("id"))),
            models.UniqueConstraint(name="external_id_once_a_brand", fields=["external_id", "brand"]),
        ]

    def __str__(self) -> str:
        name = self.username or self.external_id or str(self.id)
        return name if name == name.strip() else f"“{name}”"  # or "x " would look like "x"

    def exclusion(self, now: datetime) -> datetime | None:
        """Return when the player's self-exclusion ends, or None if the player is not excluded now."""
        return self.excluded_until if self.excluded_until and self.excluded_until > now else None

    def account_status(self, now: datetime) -> str:
        return SELF_EXCLUDED if self.exclusion(now) and self.status != Status.CLOSED else self.status


class Account(models.Model):
    """A player's balance in one currency. It is opened when it is first needed."""

    wallet = models.OneToOneField(Wallet, models.PROTECT, primary_key=True, related_name="account")
    player = models.ForeignKey(Player, models.PROTECT, related_name="accounts", db_index=False)
    currency = models.TextField()
    reported_balance = models.BigIntegerField(null=True)  # what the operator's own wallet last said, if it has one
    reported_at = models.DateTimeField(null=True)  # when that was asked

    class Meta:
        constraints = [models.UniqueConstraint(name="one_account_a_currency", fields=["player", "currency"])]

    def __str__(self) -> str:
        return f"{self.currency} of {self.player_id}"

    @property
    def unit(self) -> Currency:
        return self.player.brand.currency(self.currency)


class PlayerChange(models.Model):
    """A player's status and limits just after either changed, for their brand's feed. Not history, to be erasable."""

    id = models.UUIDField(primary_key=True)
    player = models.ForeignKey(Player, models.PROTECT, related_name="changes")
    at = models.DateTimeField()
    status = models.TextField()
    excluded_until = models.DateTimeField(null=True)
    limits = models.JSONField()

    def __str__(self) -> str:
        return f"Change to {self.player_id}"


class Session(models.Model):
    """One token's life. It notes the wallet's totals at its start, to tell what was staked and won since."""

    token_hash = models.BinaryField(primary_key=True)
    player = models.ForeignKey(Player, models.CASCADE, related_name="sessions")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(default=timezone.now)  # noqa: TID251 (only a migration used this default)
    staked_before = models.BigIntegerField()
    won_before = models.BigIntegerField()
    currency = models.TextField(db_default=COIN)
    locale = models.TextField(null=True)
    wallet_token = models.TextField(null=True)  # encrypted. It is null unless the brand has a wallet of its own

    def __str__(self) -> str:
        return f"Session of {self.player_id}"


class Launch(models.Model):
    """A code that opens the client once. Its session's token follows from the code and `salt`, and neither alone."""

    code_hash = models.BinaryField(primary_key=True)
    session = models.OneToOneField(Session, models.CASCADE, related_name="launch")
    salt = models.BinaryField()
    expires_at = models.DateTimeField()
    game = models.TextField(null=True)
    return_url = models.TextField(null=True)

    def __str__(self) -> str:
        return f"Launch until {self.expires_at}"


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

    wallet = models.ForeignKey(Wallet, models.CASCADE, related_name="limits", db_index=False)  # whose totals it bounds
    kind = models.TextField(choices=LimitKind)
    period = models.TextField(choices=Period)
    amount = models.BigIntegerField()
    pending_amount = models.BigIntegerField(null=True)
    pending_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_limit_of_a_kind", fields=["wallet", "kind", "period"])]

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
    currency = models.TextField(db_default=COIN)
    reason = models.TextField()
    asked_by = models.TextField()
    asked_at = models.DateTimeField("asked")
    decided_by = models.TextField(blank=True)  # empty where no second person was needed
    status = models.TextField(choices=AdjustmentStatus, default=AdjustmentStatus.WAITING)

    def __str__(self) -> str:
        return f"Adjustment of {self.unit.in_words(self.amount, '+')}"

    @property
    def unit(self) -> Currency:
        return self.player.brand.currency(self.currency)


class Scope(models.TextChoices):
    PLAYERS = "players", "Enrol players, start their sessions, and protect them"
    FUNDS = "funds", "Credit, debit and grant free rounds"
    READ = "read", "Read players, rounds, reports and the feed"
    METRICS = "metrics", "Read the whole system's metrics"


class OperatorKey(models.Model):
    name = models.TextField()
    key_hash = models.BinaryField(unique=True)
    brand = models.ForeignKey(Brand, models.PROTECT, related_name="keys", db_default=DEFAULT_BRAND)
    scopes = ArrayField(models.TextField(choices=Scope))
    prefix = models.TextField(blank=True, db_default="")  # its first characters. An old key's are noted when it is used
    last_used_at = models.DateTimeField("last used", null=True)
    created_at = models.DateTimeField("made")
    created_by = models.TextField(blank=True, db_default="")
    moves_coins = models.BooleanField(db_default=True)
    revoked_at = models.DateTimeField("revoked", null=True)

    is_authenticated = True  # a key is `request.user` on the operator's routes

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
