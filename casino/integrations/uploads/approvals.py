"""An upload in the admin: it is kept with its preview, a second operator approves it, and the workers apply it."""

from datetime import datetime, timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from msgspec import structs

from casino.core import staff_log
from casino.core.refusals import Refusal, WrongState
from casino.integrations.models import Upload, UploadBatch, UploadStatus
from casino.integrations.uploads.jobs import Job
from casino.integrations.uploads.outcomes import Outcome, batches
from casino.integrations.uploads.player_files import PlayerFile, PlayerRow
from games.rounds.campaigns import Terms

MOST_REMARKS_KEPT = 1000
LONGEST_WAIT = timedelta(days=7)  # After that, a file's balances are stale, and its personal details should go.


def ask(job: Job, file: PlayerFile, preview: Outcome, *, file_name: str, reason: str, now: datetime) -> Upload:
    """Keep a file that has no problems, with the outcome of its dry run, until an operator decides on it."""
    rows, outcome = job.rows_to_apply(file.rows)
    with transaction.atomic():
        upload = Upload.objects.create(
            brand=job.brand,
            terms=job.terms and msgspec.to_builtins(job.terms),
            file_name=file_name,
            method=file.method,
            rows=len(rows),
            preview=_as_stored(preview),
            outcome=_as_stored(outcome),
            reason=reason,
            asked_by=job.staff,
            asked_at=now,
        )
        parts = (UploadBatch(upload=upload, rows=msgspec.json.encode(each).decode()) for each in batches(rows))
        UploadBatch.objects.bulk_create(parts, batch_size=50)
        _log(upload, "Sent a spreadsheet of players for approval", job.staff, reason, now)
    return upload


def decide(*, upload_id: int, approved: bool, staff: str, reason: str, now: datetime) -> None:
    """Approve or reject an upload. Whoever sent it may reject it, but not approve it."""
    with transaction.atomic():
        upload = Upload.objects.select_for_update(no_key=True).get(id=upload_id)
        if upload.status != UploadStatus.WAITING:
            raise WrongState("It is no longer waiting for approval.")
        upload.decided_by = staff
        if not approved:
            _log(upload, "Rejected a spreadsheet of players", staff, reason, now)
            _end(upload, UploadStatus.REJECTED)
        elif staff == upload.asked_by and settings.SECOND_APPROVAL:
            raise WrongState("You sent it, so another operator must approve it.")
        else:
            job_of(upload).begin(upload.rows, by=staff, reason=reason, now=now)
            upload.status = UploadStatus.RUNNING
            upload.save()


def apply_next_batch(now: datetime) -> bool:
    """Apply one batch of the oldest approved upload that no other worker holds, and return whether there was one.

    The batch is applied, counted and deleted in one transaction, so a worker can be killed at any point.
    """
    free = Upload.objects.select_for_update(no_key=True, skip_locked=True).order_by("id")
    with transaction.atomic():
        for stale in free.filter(status=UploadStatus.WAITING, asked_at__lt=now - LONGEST_WAIT):
            _end(stale, UploadStatus.STOPPED, f"Nobody approved it within {LONGEST_WAIT.days} days.")
        if not (upload := free.filter(status=UploadStatus.RUNNING).first()):
            return False
        batch = upload.batches.earliest("id")
        try:
            outcome = job_of(upload).apply(rows := rows_of(batch), dry_run=False, now=now)
        except Refusal as refusal:
            if refusal.retry_after:
                raise
            _end(upload, UploadStatus.STOPPED, refusal.detail)
            return True
        (so_far := read_outcome(upload.outcome)).add(outcome)
        upload.outcome, upload.rows_done = _as_stored(so_far), upload.rows_done + len(rows)
        if upload.rows_done == upload.rows:
            upload.status = UploadStatus.DONE
        upload.save()
        batch.delete()
    return True


def job_of(upload: Upload) -> Job:
    return Job(upload.brand, upload.terms and msgspec.convert(upload.terms, Terms), upload.asked_by)


def rows_of(batch: UploadBatch) -> list[PlayerRow]:
    return msgspec.json.decode(batch.rows, type=list[PlayerRow])


def read_outcome(stored: str) -> Outcome:
    return msgspec.json.decode(stored, type=Outcome)


def _as_stored(outcome: Outcome) -> str:
    """Return an outcome as it is kept: with only its first remarks, and without ids, which erasure could not reach."""
    first = sorted(outcome.passed_over, key=lambda remark: remark.row)[:MOST_REMARKS_KEPT]
    remarks = [structs.replace(remark, external_id="") for remark in first]
    return msgspec.json.encode(structs.replace(outcome, passed_over=remarks)).decode()


def _end(upload: Upload, status: UploadStatus, why_stopped: str = "") -> None:
    upload.status, upload.why_stopped = status, why_stopped
    upload.save()
    upload.batches.all().delete()


def _log(upload: Upload, action: str, staff: str, reason: str, now: datetime) -> None:
    after = {"upload": upload.id, "rows": upload.rows}
    staff_log.record(staff=staff, action=action, subject=upload.brand.subject, reason=reason, after=after, now=now)
