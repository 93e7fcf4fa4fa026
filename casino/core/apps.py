"""The core app."""

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.db.models.signals import post_save


class CoreConfig(AppConfig):
    name = "casino.core"

    def ready(self) -> None:
        from casino.core import deployment, staff  # which need the models

        checks.register(deployment.check_postgresql, checks.Tags.security, deploy=True)
        checks.register(deployment.check_redis, checks.Tags.security, deploy=True)
        checks.register(deployment.check_anchor_folder, checks.Tags.security, deploy=True)
        post_save.connect(staff.journal_member, sender="auth.User")
        if settings.SENTRY_DSN:
            from casino.core import error_reports

            error_reports.start(settings.SENTRY_DSN)
