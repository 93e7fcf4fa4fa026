"""The idempotency keys and the staff log."""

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
