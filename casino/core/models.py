"""The idempotency keys, the staff log, the commit log, unreported incidents, and the latest time seen."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from casino.core.history import History


class IdempotencyKey(History):
    """One use of an idempotency key. `casino.core.idempotency` computes the two hashes.

    The table is not partitioned, because a key must be unique across all time, with one look-up for each bet.
    """

    digest = models.UUIDField(primary_key=True)  # of the key and its scope
    resource = models.UUIDField()
    fingerprint = models.BinaryField()  # of the request
    is_for_bet = models.BooleanField()  # A bet's key is needed only as long as its round. Any other lasts for good.

    def __str__(self) -> str:
        return self.digest.hex


class StaffLogEntry(History):
    at = models.DateTimeField("time", db_index=True)
    staff = models.TextField("who", db_index=True)
    action = models.TextField(db_index=True)
    subject = models.TextField(blank=True, db_index=True)
    reason = models.TextField(blank=True)
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)

    class Meta:
        verbose_name = "staff log entry"
        verbose_name_plural = "staff log"

    def __str__(self) -> str:
        return f"{self.staff}: {self.action}"


class LogKind(models.TextChoices):
    """What happened to the rows that an entry of the commit log names."""

    ROUND = "round"  # A round settled.
    TRANSFER = "transfer"  # The ledger moved coins.
    REVEAL = "reveal"  # A server seed was revealed.
    SET_ASIDE = "set_aside"  # A round could not be played, and was set aside.
    PLAYER_CHANGE = "player_change"  # A player's status or limits changed.
    ROLLBACK = "rollback"  # A debit of an operator's wallet will open no round, and must be rolled back.


class LogEntry(models.Model):
    """An entry of the commit log, which names up to 40 rows that one statement wrote. See `casino.core.commit_log`."""

    logged_at = models.DateTimeField()
    is_published = models.BooleanField(default=False)
    kind = models.TextField(choices=LogKind)
    subjects = ArrayField(models.TextField())

    class Meta:
        indexes = [models.Index(name="log_unpublished", fields=["id"], condition=models.Q(is_published=False))]

    def __str__(self) -> str:
        return f"{self.kind} {', '.join(self.subjects)}"


class LogStart(models.Model):
    """The one row that says where the commit log's readers begin. No entry below `entry_id` exists, or ever will."""

    entry_id = models.BigIntegerField(default=0)
    # The start may move as far as this entry once this transaction, and every older one, has ended.
    noted_entry_id = models.BigIntegerField(default=0)
    noted_by_transaction = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"The commit log starts at entry {self.entry_id}"


class Incident(models.Model):
    """Trouble that some process has noticed. The row is deleted when an audit worker has made a finding of it."""

    at = models.DateTimeField()
    code = models.TextField()
    detail = models.TextField()

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class LatestTime(models.Model):
    """The one row in which an audit worker notes the time, so that a clock put back is noticed even after a restart."""

    at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.at)


class JournalVersion(models.Model):
    """How many changes to one subject have been journalled. See `casino.core.journal`."""

    subject = models.TextField(primary_key=True)
    version = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.subject}, version {self.version}"
