"""The archive's app."""

from django.apps import AppConfig
from django.core import checks

from casino.archive.checks import check_store


class ArchiveConfig(AppConfig):
    name = "casino.archive"

    def ready(self) -> None:
        checks.register(check_store, checks.Tags.security, deploy=True)
