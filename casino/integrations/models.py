"""The feed's items, and the outbox."""

from datetime import datetime

from django.contrib.postgres.fields import ArrayField
from django.db import models

from casino.core.history import History
from casino.core.leases import Leased
from casino.players.models import Brand


class ItemType(models.TextChoices):
    ROUND_SETTLED = "round.settled"
    TRANSFER_MADE = "transfer.made"
    PLAYER_CHANGED = "player.changed"


class FeedRun(History):
    """Consecutive items of one type in a brand's feed. What an item shows is read from its subject."""

    pk = models.CompositePrimaryKey("brand", "first_number")
    first_number = models.BigIntegerField()  # A feed's items are numbered from 1, with no gaps.
    brand = models.TextField()
    type = models.TextField(choices=ItemType)
    subjects = ArrayField(models.UUIDField())  # Each is a round, a transfer or a player's change, and the item's id.

    def __str__(self) -> str:
        return f"Items {self.first_number} to {self.last_number} of {self.brand}"

    @property
    def last_number(self) -> int:
        """Return the number of the run's last item."""
        return self.first_number + len(self.subjects) - 1


class EndpointKind(models.TextChoices):
    WEBHOOK = "webhook"
    WALLET = "wallet"


class Debt(models.TextChoices):
    """What a wallet's deliveries are."""

    WIN = "win"
    ROLLBACK = "rollback"


class InUse(models.Manager["Endpoint"]):
    def get_queryset(self) -> models.QuerySet["Endpoint"]:
        return super().get_queryset().exclude(url="")


class Endpoint(Leased):
    """A brand's webhook or wallet, and how sending to it has been going.

    Its secret is a webhook's key for HMAC, or the private key that signs calls to a wallet. The seeds' keys encrypt it.
    """

    id = models.TextField(primary_key=True)  # such as "acme/webhook"
    brand = models.ForeignKey(Brand, models.PROTECT, related_name="endpoints")
    kind = models.TextField(choices=EndpointKind)
    url = models.TextField(blank=True)  # empty once its brand's file has dropped it
    secret = models.BinaryField()
    old_secret = models.BinaryField(null=True)
    old_secret_until = models.DateTimeField(null=True)
    due_at = models.DateTimeField()  # It is put off after a batch of which the endpoint took nothing.
    failures = models.IntegerField(default=0)  # batches in a row of which it took nothing
    failing_since = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)
    delivered = models.BigIntegerField(default=0)
    last_delivered_at = models.DateTimeField(null=True)
    alerted_at = models.DateTimeField(null=True)  # when staff were last told that it is down
    paused_until = models.DateTimeField(null=True)  # a webhook that is overloaded is sent nothing until then
    gone_since = models.DateTimeField(null=True)  # a webhook that answered 410 is sent nothing until staff resume it
    needs_probe = models.BooleanField(db_default=False)  # a wallet has failed to give a player's balance

    objects = models.Manager["Endpoint"]()
    in_use = InUse()

    def __str__(self) -> str:
        return self.id

    def overlaps(self, now: datetime) -> bool:
        return self.old_secret_until is not None and self.old_secret_until > now

    def has_key_to_try(self, now: datetime) -> bool:
        """Return whether a wallet's new key has reached its hour, and is waiting for the wallet to accept it."""
        return self.old_secret is not None and not self.overlaps(now)


class Delivery(models.Model):
    """An item, a win or a rollback that its endpoint has yet to take. The row is deleted when it has."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="deliveries", db_index=False)
    subject = models.UUIDField()  # the id of an item or of a wallet debit
    type = models.TextField()  # an `ItemType` or a `Debt`
    created_at = models.DateTimeField()
    due_at = models.DateTimeField()
    attempts = models.IntegerField(db_default=0)
    last_error = models.TextField(db_default="")

    class Meta:
        indexes = [
            models.Index(name="deliveries_due", fields=["endpoint", "due_at", "id"]),
            models.Index(name="deliveries_by_tries", fields=["endpoint", "attempts", "id"]),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_debt_an_attempt", fields=["subject"], condition=models.Q(type__in=Debt.values)
            )
        ]

    def __str__(self) -> str:
        return f"Delivery of {self.subject}"


class UploadStatus(models.TextChoices):
    WAITING = "waiting", "Waiting for approval"
    RUNNING = "running", "Under way"
    DONE = "done"
    REJECTED = "rejected"
    STOPPED = "stopped"


class Upload(models.Model):
    """A spreadsheet of players that was sent in the admin, to import them or to grant them a campaign."""

    brand = models.ForeignKey(Brand, models.PROTECT, related_name="uploads")
    terms = models.JSONField(null=True)  # of the campaign, or null for an import
    file_name = models.TextField()
    method = models.JSONField()  # sentences that say how the file was read
    rows = models.IntegerField()
    rows_done = models.IntegerField(default=0)
    # These two are outcomes, as JSON text, which keeps their order. They name a player only by the number of a row.
    preview = models.TextField()
    outcome = models.TextField()
    status = models.TextField(choices=UploadStatus, default=UploadStatus.WAITING)
    why_stopped = models.TextField(blank=True)
    reason = models.TextField()
    asked_by = models.TextField()
    asked_at = models.DateTimeField("sent")
    decided_by = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(name="uploads_by_status", fields=["status", "id"])]

    def __str__(self) -> str:
        what = f"Campaign “{self.terms['name']}”" if self.terms else "Import"
        return f"{what} of {self.rows:,} player{'s' * (self.rows != 1)}"


class UploadBatch(models.Model):
    """Rows of an upload that have yet to be applied. They hold personal details, and are deleted as they are."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="batches")
    rows = models.TextField()  # as JSON

    def __str__(self) -> str:
        return f"Batch {self.pk} of upload {self.upload_id}"
