"""Emails staff about new findings and other trouble. An alert is kept until a mail server has taken it."""

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction

from casino.core.usage import UsageError
from verification.models import Alert

LINES_LISTED = 50


def add(text: str) -> None:
    """Queue a line for the next email, if any address is set to receive alerts."""
    if settings.ALERT_EMAILS:
        Alert.objects.create(text=text)


def send() -> None:
    """Send all the waiting alerts in one email, and delete them once the mail server has taken it."""
    with transaction.atomic():
        waiting = list(Alert.objects.select_for_update(skip_locked=True).order_by("id")[:10_000])
        if not (waiting and settings.ALERT_EMAILS):
            return
        lines = [alert.text for alert in waiting[:LINES_LISTED]]
        if len(waiting) > len(lines):
            lines.append(f"There are {len(waiting) - len(lines):,} more.")
        subject = f"{settings.PRODUCT}: {len(waiting):,} new alert{'s' * (len(waiting) > 1)}"
        try:
            send_mail(
                subject,
                "\n\n".join([*lines, "See Findings and Open rounds in the admin."]),
                None,
                settings.ALERT_EMAILS,
            )
        except OSError as error:  # This includes all of smtplib's errors.
            raise UsageError(f"Alerts could not be sent, and are kept. Check CASINO_SMTP_URL: {error}") from None
        Alert.objects.filter(id__in=[alert.id for alert in waiting]).delete()
