"""The idempotency keys, the staff log, incidents that staff have yet to be told of, and the latest time seen."""

from django.db import models

from casino.core.history import History


class IdempotencyKey(History):
    pk = models.CompositePrimaryKey("scope", "key")
    scope = models.UUIDField()
    key = models.TextField()
    fingerprint = models.BinaryField()
    resource = models.UUIDField()

    def __str__(self) -> str:
        return self.key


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
