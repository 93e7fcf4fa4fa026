"""casino setup"""

from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.utils import timezone

from casino.core import deployment, schema
from casino.core.commands import CasinoCommand
from casino.core.database import close_pool
from casino.local.retirements import finish_retirement
from games.rules import drafts, simulations
from games.rules.operations import price_published, publish_shipped
from games.rules.queries import without_engines
from games.sdk.registry import installed
from games.seeds import restores
from games.seeds.vault import require_right_keys


class Command(CasinoCommand):
    help = "Migrate as DATABASE_OWNER_URL, grant the application's role its rights, and publish and price the games."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        owner = "owner" if "owner" in settings.DATABASES else "default"
        schema.require_connection(owner)
        with schema.changing(owner):
            self._set_up(owner)
        connections[owner].close()
        close_pool()  # its connections may be older than the timeouts

    def _set_up(self, owner: str) -> None:
        if not schema.is_current(owner):
            self.stdout.write("Migrating the database")
            call_command("migrate", database=owner, verbosity=0, interactive=False, skip_checks=True)
        if (role := schema.role_of("default")) != schema.role_of(owner):
            schema.grant_rights(owner_alias=owner, role=role, password=settings.DATABASES["default"]["PASSWORD"])
        schema.require_connection()
        schema.set_timeouts()
        require_right_keys()
        restores.examine(settle_doubt=True)
        finish_retirement(self.stdout)
        versions, problems = publish_shipped(now=timezone.now())
        for version in versions:
            self.stdout.write(f"Published {version}")
        problems += price_published(now=timezone.now())
        drafts.ask_for_prices(timezone.now())
        waiting = (
            f"{game} takes no bets, and its rounds wait: the kind {game.kind} is missing." for game in without_engines()
        )
        for warning in (*deployment.durability_problems(), *installed().failures, *problems, *waiting):
            self.stderr.write(f"Warning: {warning}")
        simulations.ask_for_missing(timezone.now())
        self.stdout.write("The database is up to date")
