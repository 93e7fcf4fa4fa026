"""The ways in which reading or writing the archive can fail. Each is answered with 503."""

from django.conf import settings

from casino.core.refusals import Unavailable


class ArchiveUnavailable(Unavailable):
    """The store cannot be used now. `cause` is for staff and logs, because it can name hosts and buckets."""

    code, retry_after = "archive_unavailable", 5

    def __init__(self, cause: str) -> None:
        super().__init__("This is old history, and the archive that holds it cannot be read now. Try again later.")
        self.cause = cause


class FileDamaged(ArchiveUnavailable):
    """The store answered, but a file is missing or is not the one that was written."""


def require_archive_url() -> None:
    if not settings.ARCHIVE_URL:
        raise FileDamaged("History has been archived, but CASINO_ARCHIVE_URL is not set.")
