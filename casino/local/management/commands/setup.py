"""casino setup"""

from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.utils import timezone

from casino.core import schema
from casino.core.commands import CasinoCommand
from casino.core.database import close_pool
from games.rules import simulations
from games.rules.operations import publish_shipped
from games.rules.queries import without_engines
from games.sdk.registry import installed
from games.seeds.vault import require_right_keys

_SETUP_LOCK = 0x5E7_0B


class Command(CasinoCommand):
    help = "Migrate as DATABASE_OWNER_URL, grant the application's role its rights, and publish the shipped games."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        owner = "owner" if "owner" in settings.DATABASES else "default"
        schema.require_connection(owner)
        with connections[owner].cursor() as cursor:
            cursor.execute("SET lock_timeout = 0")
            cursor.execute("SELECT pg_advisory_lock(%s)", [_SETUP_LOCK])  # a second one waits
            try:
                self._set_up(owner)
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_SETUP_LOCK])
                cursor.execute("RESET lock_timeout")
        connections[owner].close()
        close_pool()  # its connections may be older than the timeouts

    def _set_up(self, owner: str) -> None:
        if not schema.is_current(owner):
            self.stdout.write("Migrating the database")
            call_command("migrate", database=owner, verbosity=0, interactive=False, skip_checks=True)
        application = settings.DATABASES["default"]
        if application["USER"] != settings.DATABASES[owner]["USER"]:
            schema.grant_rights(owner_alias=owner, role=application["USER"], password=application["PASSWORD"])
        schema.require_connection()
        schema.set_timeouts()
        require_right_keys()
        versions, problems = publish_shipped(now=timezone.now())
        for version in versions:
            self.stdout.write(f"Published {version}")
        waiting = (
            f"{game} takes no bets, and its rounds wait: the kind {game.kind} is missing." for game in without_engines()
        )
        for warning in (*installed().failures, *problems, *waiting):
            self.stderr.write(f"Warning: {warning}")
        simulations.ask_for_missing(timezone.now())
        self.stdout.write("The database is up to date")
