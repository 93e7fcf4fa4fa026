"""What PostgreSQL keeps of the archive: its months, the index of its files, and the rows that later play needs."""

from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from casino.core.leases import Leased


class Kind(models.TextChoices):
    ROUNDS = "rounds"
    TRANSFERS = "transfers"
    BUNDLES = "bundles"  # the leaves of the checkpoints' trees, from which receipts are made


class Stage(models.IntegerChoices):
    """The steps by which a month leaves PostgreSQL, in order."""

    WAITING = 0, "Waiting to begin"
    ROUNDS = 1, "Writing rounds"
    TRANSFERS = 2, "Writing transfers"
    BUNDLES = 3, "Writing the checkpoints' leaves"
    CONFIRMING = 4, "Reading every file again"
    SIGNING = 5, "Signing the manifest"
    KEYS = 6, "Deleting bets' idempotency keys"
    DROPPING = 7, "Dropping the partitions"
    EMPTYING = 8, "Deleting the checkpoints' leaves"
    DONE = 9, "Archived"


class Month(Leased):
    """The rounds and transfers whose ids are below `below`, and not in an earlier month. Usually that is one month."""

    name = models.TextField()  # such as 2027-01
    below = models.UUIDField(unique=True)
    stage = models.IntegerField(choices=Stage, default=Stage.WAITING)
    position = models.BigIntegerField(default=0)  # how far the stage has come, in a unit of its own
    last_bundle = models.BigIntegerField(default=0)  # the highest that holds any of the month's rows
    is_disturbed = models.BooleanField(default=False)  # A trigger sets this if a row is added while files are written.
    held_up_by = models.TextField(blank=True)
    started_at = models.DateTimeField()
    dropped_at = models.DateTimeField(null=True)  # From then on, the files are the only copy.
    rounds = models.BigIntegerField(default=0)
    transfers = models.BigIntegerField(default=0)
    bytes = models.BigIntegerField(default=0)
    manifest_hash = models.TextField(blank=True)
    public_key = models.TextField(blank=True)
    signature = models.TextField(blank=True)

    class Meta:
        verbose_name = verbose_name_plural = "storage"

    def __str__(self) -> str:
        return self.name

    @property
    def earlier(self) -> "Month | None":
        return Month.objects.filter(below__lt=self.below).order_by("below").last()

    @property
    def lowest(self) -> UUID:
        """The lowest id that the month's rows can have."""
        return earlier.below if (earlier := self.earlier) else UUID(int=0)


class Part(models.Model):
    """The database's record of one Parquet file in the archive.

    The file holds those of a month's rounds, transfers or bundles whose ids run from `lowest` to `highest`.
    """

    month = models.ForeignKey(Month, models.CASCADE, related_name="parts")
    kind = models.TextField(choices=Kind)
    name = models.TextField()  # the file's path within the archive
    lowest = models.UUIDField()  # A bundle's id is a number, and is stored here as the UUID with that value.
    highest = models.UUIDField()
    rows = models.IntegerField()
    bytes = models.BigIntegerField()
    sha256 = models.TextField()
    mentions = ArrayField(models.IntegerField())  # a short hash of each player, wallet, seed and so on in the file

    class Meta:
        indexes = [
            models.Index(name="parts_by_lowest", fields=["kind", "lowest"]),
            models.Index(name="parts_by_highest", fields=["kind", "highest"]),
            GinIndex(name="parts_by_mention", fields=["mentions"], fastupdate=False),
        ]

    def __str__(self) -> str:
        return self.name


class Carried(models.Model):
    """A row that stays in PostgreSQL, and that follows from one file. The audit compares it with that file."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class ClosingTransfer(Carried):
    """The running totals of a wallet's last transfer, or of its last bet, in an archived month."""

    wallet_id = models.UUIDField()
    seq = models.BigIntegerField()
    kind = models.TextField()
    balance = models.BigIntegerField()
    staked = models.BigIntegerField()
    won = models.BigIntegerField()
    minutes = models.BigIntegerField()
    created_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(name="closings_of_wallet", fields=["wallet_id", "seq"])]

    def __str__(self) -> str:
        return f"Transfer {self.seq} of wallet {self.wallet_id}"


class ClosingNonce(Carried):
    """The nonce of a seed pair's last round in an archived month. The pair has then had one round more than that."""

    seed_id = models.BigIntegerField()
    nonce = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(name="closings_of_seed", fields=["seed_id", "nonce"])]

    def __str__(self) -> str:
        return f"Nonce {self.nonce} of seed {self.seed_id}"


class GrantTotal(Carried):
    """How many of a grant's free rounds one file holds, and what they won."""

    grant = models.UUIDField(db_index=True)
    rounds = models.IntegerField()
    won = models.DecimalField(max_digits=40, decimal_places=0)

    def __str__(self) -> str:
        return f"{self.rounds} rounds of grant {self.grant}"


class LargeWinTotal(Carried):
    """What one file's large wins of one brand and currency add up to, so that a long report need not open the file."""

    brand = models.TextField()
    currency = models.TextField()
    staked = models.DecimalField(max_digits=40, decimal_places=0)
    paid = models.DecimalField(max_digits=40, decimal_places=0)

    def __str__(self) -> str:
        return f"Large wins of {self.brand} in {self.currency}"


class LoggedRound(Carried):
    """An archived round that the staff log mentions. Its player decides which staff can see those entries."""

    round = models.UUIDField(db_index=True)
    player_id = models.UUIDField(db_index=True)

    def __str__(self) -> str:
        return str(self.round)


class DatabaseSize(models.Model):
    """The database's size, when it was last measured on one UTC day."""

    day = models.DateField(primary_key=True)
    bytes = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.bytes:,} bytes on {self.day}"
