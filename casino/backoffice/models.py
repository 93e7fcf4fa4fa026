"""The admin's own table, which remembers the forms that staff have sent."""

from django.db import models
from django.db.models import Q


class Submission(models.Model):
    """One form, sent with one set of values. `casino.backoffice.submissions` explains its life."""

    id = models.TextField(primary_key=True)  # a keyed hash of the form's address, key and values
    is_accepted = models.BooleanField(default=False)
    encrypted_answer = models.BinaryField(null=True)
    expires_at = models.DateTimeField(null=True)  # of the answer or, until there is one, of the first request's turn

    class Meta:
        indexes = [
            models.Index(name="submissions_expiring", fields=["expires_at"], condition=Q(expires_at__isnull=False))
        ]

    def __str__(self) -> str:
        return self.id
