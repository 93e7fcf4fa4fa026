"""A server seed's life from commitment to reveal, each player's place in it, and the evidence of a restore."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from casino.core.history import History
from casino.players.models import Player


class Commitment(History):
    """The SHA-256 of a server seed. Rounds name their seed by it, whether it is a player's or shared."""

    hash = models.TextField(primary_key=True)
    created_at = models.DateTimeField()
    # A round's row refers to its seed by this number, which is an eighth of the hash's size.
    number = models.BigIntegerField(
        unique=True, db_default=models.Func(models.Value("seeds_commitment_number"), function="nextval")
    )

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


class Retirement(models.Model):
    """One replacement of every seed in use. Nothing is played while one is unfinished."""

    started_at = models.DateTimeField()
    started_by = models.TextField()
    cause = models.TextField(blank=True)  # the evidence of a restore, as a sentence; empty if staff asked for it
    last_commit_at = models.DateTimeField()  # of the play that the database still holds
    last_player = models.UUIDField(null=True)  # players are taken in order of id, and this one has been done
    players = models.BigIntegerField(default=0)  # how many have been done
    finished_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return f"Retirement {self.pk}"


class CommitCounter(models.Model):
    """A count of commits that took a bet, drew or revealed. There are several, so that none waits for another."""

    id = models.SmallIntegerField(primary_key=True)
    count = models.BigIntegerField()
    counted_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Commit counter {self.pk}"


class KnownDatabase(models.Model):
    """The one row that says which server the data was on when it was last found whole. See `games.seeds.restores`."""

    system_identifier = models.BigIntegerField()
    database_oid = models.BigIntegerField()
    table_oid = models.BigIntegerField()
    timeline = models.BigIntegerField()
    server_started_at = models.DateTimeField()
    lineage = models.UUIDField()  # names the commit marks; each retirement starts a new one
    counts_inherited = ArrayField(models.BigIntegerField())  # what the counters held when this server took over
    first_count = models.BigIntegerField()  # what all the counters were then set to
    mark_files = ArrayField(models.TextField())  # fingerprints of the files that mark this server's commits
    journal_due_from = models.DateField(null=True)  # the first day of the journal that has yet to be looked through

    def __str__(self) -> str:
        return f"The database {self.system_identifier} on timeline {self.timeline}"
