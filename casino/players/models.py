"""Players, who are not Django users, and the credentials that the API accepts."""

from django.db import models
from django.db.models import F, Q

from ledger.models import Wallet


class Status(models.TextChoices):
    ACTIVE = "active"
    BLOCKED = "blocked"


class Player(models.Model):
    """Personal details are kept here and in notes. History knows a player only by id."""

    id = models.UUIDField(primary_key=True)
    wallet = models.OneToOneField(Wallet, models.PROTECT, related_name="player")
    username = models.TextField(null=True)
    folded_username = models.TextField(null=True, unique=True)
    password_hash = models.TextField(blank=True)
    external_id = models.TextField(null=True, unique=True)
    date_of_birth = models.DateField()
    status = models.TextField(choices=Status, default=Status.ACTIVE)
    created_at = models.DateTimeField("joined")

    class Meta:
        constraints = [models.CheckConstraint(name="wallet_shares_players_id", condition=Q(wallet=F("id")))]

    def __str__(self) -> str:
        return self.username or self.external_id or str(self.id)


class Session(models.Model):
    """One token's life. It notes the wallet's totals at its start, to tell what was staked and won since."""

    token_hash = models.BinaryField(primary_key=True)
    player = models.ForeignKey(Player, models.CASCADE, related_name="sessions")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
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


class OperatorKey(models.Model):
    name = models.TextField()
    key_hash = models.BinaryField(unique=True)
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class HouseSettings(models.Model):
    """What operators set in the admin. There is at most one row."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    welcome_coins = models.PositiveIntegerField(default=10_000)
    daily_coins = models.PositiveIntegerField(default=2_500)
    registration_open = models.BooleanField(default=True)

    class Meta:
        verbose_name = verbose_name_plural = "house settings"
        constraints = [models.CheckConstraint(name="one_row_of_settings", condition=Q(id=1))]

    def __str__(self) -> str:
        return "House settings"
