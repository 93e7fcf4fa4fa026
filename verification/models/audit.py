"""The full audit's runs, what the audits have found, and the alerts that are waiting to be sent."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from casino.core.leases import Leased


class AuditRun(models.Model):
    """A full audit. `stage` and `after` say where its next slice begins, and `through` where that stage ends."""

    started_by = models.TextField()
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, db_index=True)
    alerted_at = models.DateTimeField(null=True)  # when staff were last told that it has not finished
    stage = models.IntegerField(default=0)
    after = models.TextField(null=True)
    through = models.TextField(null=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    rounds = models.BigIntegerField(default=0)
    archived_rounds = models.BigIntegerField(default=0)
    wallets = models.BigIntegerField(default=0)
    findings = models.BigIntegerField(default=0)

    class Meta:
        verbose_name = verbose_name_plural = "audit"
        constraints = [
            models.UniqueConstraint(
                name="one_run_at_a_time", fields=["finished_at"], condition=Q(finished_at=None), nulls_distinct=False
            )
        ]

    def __str__(self) -> str:
        return f"Full audit {self.pk}"


class AuditSlice(Leased):
    """Rows of a full audit that a worker is checking. If it has not finished in time, another takes them over."""

    run = models.ForeignKey(AuditRun, models.CASCADE, related_name="slices")
    stage = models.IntegerField()
    keys = ArrayField(models.TextField())

    def __str__(self) -> str:
        return f"A slice of full audit {self.run_id}"


class FindingStatus(models.TextChoices):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    RESOLVED = "resolved"


class FindingRow(models.Model):
    """A stored finding. A discrepancy has one row however often it is seen, and staff's notes are in the staff log."""

    fingerprint = models.TextField(unique=True)
    code = models.TextField()
    round = models.UUIDField(null=True, db_index=True)
    detail = models.TextField()
    expected = models.TextField(blank=True)
    recorded = models.TextField(blank=True)
    mendable = models.BooleanField(db_default=False)  # whether `casino rebuild` can work the row out again
    found_at = models.DateTimeField("found")
    last_seen_at = models.DateTimeField()
    status = models.TextField(choices=FindingStatus, default=FindingStatus.OPEN)

    class Meta:
        verbose_name = "finding"
        indexes = [models.Index(name="findings_by_status", fields=["status", "id"])]

    def __str__(self) -> str:
        return f"Finding {self.pk}"


class Alert(models.Model):
    """A line for the next email."""

    text = models.TextField()

    def __str__(self) -> str:
        return self.text
