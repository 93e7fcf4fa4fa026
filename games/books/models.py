"""The stored book files, the modes that have been imported, and how far a front end has shown an open round."""

from django.db import models

from casino.core.history import History


class BookFile(models.Model):
    """A book or an index. Every reader checks it against its name, and importing again mends one that was changed."""

    id = models.UUIDField(primary_key=True)  # the first half of the SHA-256 that names it
    packed = models.BinaryField()  # with zstd

    def __str__(self) -> str:
        return f"The book file whose name begins {self.id.hex}"


class ImportedMode(History):
    """A mode's `content`, as importing worked it out. Rules can be published only with a content that is here."""

    digest = models.TextField(primary_key=True)
    imported_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.digest


class Bookmark(models.Model):
    """A front end's note of how far it has shown a round that waits to be collected."""

    round = models.UUIDField(primary_key=True)
    event = models.TextField()

    def __str__(self) -> str:
        return str(self.round)
