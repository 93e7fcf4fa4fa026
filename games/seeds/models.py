"""A server seed's life, from commitment to reveal, and each player's place in it."""

from django.db import models

from casino.core.history import History
from casino.players.models import Player


class Commitment(History):
    """The SHA-256 of a server seed. Rounds name their seed by it, whether it is a player's or shared."""

    hash = models.TextField(primary_key=True)
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.hash


class EncryptedSeed(models.Model):
    """Kept apart from the immutable commitment, so that its key can be changed."""

    commitment = models.OneToOneField(Commitment, models.PROTECT, primary_key=True, related_name="+")
    ciphertext = models.BinaryField()

    def __str__(self) -> str:
        return self.commitment_id


class SeedKey(models.Model):
    """A key that seeds may have been encrypted with, and that every process must therefore hold."""

    fingerprint = models.TextField(primary_key=True)

    def __str__(self) -> str:
        return self.fingerprint


class SeedPair(History):
    """A server seed with the client seed chosen for it, and the commitment to the one that will follow."""

    commitment = models.OneToOneField(Commitment, models.PROTECT, primary_key=True, related_name="pair")
    player = models.ForeignKey(Player, models.PROTECT, related_name="seed_pairs", db_index=False)
    number = models.PositiveIntegerField()
    client_seed = models.TextField()
    next_commitment = models.ForeignKey(Commitment, models.PROTECT, related_name="+", db_index=False)
    after_retirement = models.BooleanField(default=False)  # so its seed is not the one that was announced
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="pair_number_unique", fields=["player", "number"])]

    def __str__(self) -> str:
        return self.commitment_id


class Reveal(History):
    commitment = models.OneToOneField(Commitment, models.PROTECT, primary_key=True, related_name="reveal")
    server_seed = models.TextField()
    rounds = models.BigIntegerField()
    revealed_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.commitment_id


class RetiredPair(models.Model):
    """One that takes no more bets, and is revealed as soon as its open rounds have finished."""

    pair = models.OneToOneField(SeedPair, models.PROTECT, primary_key=True, related_name="retired")
    rounds = models.BigIntegerField()

    def __str__(self) -> str:
        return str(self.pair_id)


class CurrentPair(models.Model):
    """The pair that a player's next bet uses, and that bet's nonce. The player's lock guards it."""

    player = models.OneToOneField(Player, models.PROTECT, primary_key=True, related_name="current_pair")
    pair = models.ForeignKey(SeedPair, models.PROTECT, related_name="+", db_index=False)
    nonce = models.BigIntegerField()

    def __str__(self) -> str:
        return str(self.pair_id)
