"""A wallet, its rounds and its transfers."""

from django.db import models


class Wallet(models.Model):
    token = models.TextField(unique=True)
    balance = models.PositiveBigIntegerField()
    server_seed = models.TextField()
    client_seed = models.TextField()
    nonce = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Wallet {self.pk}"


class Round(models.Model):
    wallet = models.ForeignKey(Wallet, models.PROTECT, db_index=False)
    key = models.TextField()
    stake = models.BigIntegerField()
    nonce = models.BigIntegerField()
    status = models.TextField(default="pending")
    outcome = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        unique_together = [("wallet", "key")]

    def __str__(self) -> str:
        return f"Round {self.pk}"


class Transfer(models.Model):
    round = models.ForeignKey(Round, models.PROTECT)
    amount = models.BigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Transfer {self.pk}"
