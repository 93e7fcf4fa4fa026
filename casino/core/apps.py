"""The core app and its deployment check."""

from typing import Any

from django.apps import AppConfig
from django.core import checks
from django.db import DatabaseError

from casino.core.sql import run


class CoreConfig(AppConfig):
    name = "casino.core"

    def ready(self) -> None:
        checks.register(check_role_cannot_rewrite_history, checks.Tags.security, deploy=True)


def check_role_cannot_rewrite_history(**_options: Any) -> list[checks.CheckMessage]:
    try:
        [(can_rewrite,)] = run("SELECT has_table_privilege('core_stafflogentry', 'UPDATE')")
    except DatabaseError:
        problem = "The database is not set up or not answering, so the application's rights are unknown."
    else:
        if not can_rewrite:
            return []
        problem = "The application's database role owns its tables, so it could switch off their triggers."
    hint = "Run `casino setup` with DATABASE_OWNER_URL naming another role than DATABASE_URL."
    return [checks.Warning(problem, hint=hint, id="casino.W001")]
