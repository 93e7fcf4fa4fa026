"""Signed checkpoints, and the bundles of leaves that they cover."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from casino.core.history import History


class Checkpoint(History):
    """A stored checkpoint. `verification.checkpoints.signatures.SignedCheckpoint` explains its fields."""

    number = models.BigIntegerField(primary_key=True)
    previous = models.TextField(blank=True)
    root = models.TextField()
    rounds = models.BigIntegerField()
    transfers = models.BigIntegerField()
    signed_at = models.DateTimeField("signed")
    public_key = models.TextField()
    hash = models.TextField()
    signature = models.TextField()

    class Meta:
        indexes = [models.Index(name="checkpoints_by_key", fields=["public_key"])]

    def __str__(self) -> str:
        return f"Checkpoint {self.number}"


class Bundle(models.Model):
    """The rounds and transfers of one audited batch: a subtree of the checkpoint that next takes it in."""

    checkpoint = models.BigIntegerField(null=True)
    rounds = ArrayField(models.UUIDField())
    transfers = ArrayField(models.UUIDField())
    leaves = models.BinaryField()  # Each is 32 bytes, and the rounds' leaves come first.
    root = models.BinaryField()
    totals = models.JSONField(null=True)  # what the bundle adds to the reports; see `verification.backfill`
    totalled_in = models.BigIntegerField(null=True)  # the checkpoint, perhaps a later one, that signed its totals
    part = models.BigIntegerField(null=True)  # the archive's file, once that holds the ids and leaves in their place

    class Meta:
        indexes = [
            # An entry for every id would take more room than the bundles do. The SQL function `time_windows` gives the
            # few windows of 256 ms in which some ids were made, so a search finds a few bundles and then filters them.
            GinIndex(models.Func("rounds", function="time_windows"), name="bundles_by_round_time", fastupdate=False),
            GinIndex(
                models.Func("transfers", function="time_windows"), name="bundles_by_transfer_time", fastupdate=False
            ),
            models.Index(name="bundles_of_checkpoint", fields=["checkpoint", "id"]),
            models.Index(name="bundles_totalled_in", fields=["totalled_in", "id"]),
            models.Index(name="bundles_without_totals", fields=["id"], condition=models.Q(totals__isnull=True)),
            models.Index(name="bundles_not_archived", fields=["id"], condition=models.Q(part__isnull=True)),
        ]

    def __str__(self) -> str:
        return f"Bundle {self.pk}"


class SignedTotals(History):
    """A brand's totals for a day, so far. They are a leaf of each checkpoint that changes them."""

    checkpoint = models.BigIntegerField(db_index=True)
    brand = models.TextField()
    day = models.DateField()
    salt = models.TextField()  # Without it, anyone could find a brand's takings by guessing.
    totals = models.JSONField()

    class Meta:
        indexes = [models.Index(name="totals_of_a_day", fields=["day", "brand", "checkpoint"])]

    def __str__(self) -> str:
        return f"{self.brand} on {self.day}, at checkpoint {self.checkpoint}"
