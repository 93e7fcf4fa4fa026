"""Signed checkpoints, and the bundles of leaves that they cover."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from casino.core.history import History


class Checkpoint(History):
    number = models.BigIntegerField(primary_key=True)
    previous = models.TextField(blank=True)
    root = models.TextField()
    rounds = models.BigIntegerField()
    transfers = models.BigIntegerField()
    signed_at = models.DateTimeField("signed")
    public_key = models.TextField()
    hash = models.TextField()
    signature = models.TextField()

    def __str__(self) -> str:
        return f"Checkpoint {self.number}"


class Bundle(models.Model):
    """The rounds and transfers of one audited batch: a subtree of the checkpoint that next takes it in."""

    checkpoint = models.BigIntegerField(null=True, db_index=True)
    rounds = ArrayField(models.UUIDField())
    transfers = ArrayField(models.UUIDField())
    leaves = models.BinaryField()  # 32 bytes each, the rounds' first
    root = models.BinaryField()

    class Meta:
        indexes = [GinIndex(name="bundle_of_round", fields=["rounds"])]

    def __str__(self) -> str:
        return f"Bundle {self.pk}"
