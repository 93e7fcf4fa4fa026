"""The core app."""

from django.apps import AppConfig
from django.core import checks


class CoreConfig(AppConfig):
    name = "casino.core"

    def ready(self) -> None:
        from casino.core import deployment  # which needs the models

        checks.register(deployment.check_postgresql, checks.Tags.security, deploy=True)
        checks.register(deployment.check_redis, checks.Tags.security, deploy=True)
