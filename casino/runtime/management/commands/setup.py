"""casino setup"""

from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db import connections

from casino.archive.checks import store_problems
from casino.archive.models import Month
from casino.core import clock, deployment, partitions, schema
from casino.core.commands import CasinoCommand
from casino.core.database import close_pool, read_clock
from casino.runtime import upgrades
from casino.runtime.retirements import retire_seeds_if_restored
from games.rules import drafts, stored_simulations
from games.rules.operations import price_published, publish_shipped
from games.rules.queries import without_engines
from games.sdk.registry import installed
from games.seeds.vault import require_right_keys
from verification.archiving import months


class Command(CasinoCommand):
    help = "Migrate as DATABASE_OWNER_URL, grant the application's role its rights, and publish and price the games."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--no-backup", action="store_true", help="upgrade the embedded database without a backup")

    def handle(self, *, no_backup: bool, **options: Any) -> None:
        owner = "owner" if "owner" in settings.DATABASES else "default"
        schema.require_connection(owner)
        with schema.changing(owner):
            self._set_up(owner, back_up=not no_backup)
        connections[owner].close()
        close_pool()

    def _set_up(self, owner: str, *, back_up: bool) -> None:
        if not schema.is_current(owner):
            self._migrate(owner, back_up=back_up)
        if (role := schema.role_of("default")) != schema.role_of(owner):
            schema.grant_rights(owner_alias=owner, role=role, password=settings.DATABASES["default"]["PASSWORD"])
            schema.allow_archiving()
        schema.require_connection()
        schema.set_role_defaults()
        read_clock()
        partitions.make_ahead(longest_pause="0")
        if not settings.ARCHIVE_URL:
            months.give_up(Month.objects.all())
        require_right_keys()
        retire_seeds_if_restored(self.stdout)
        versions, problems = publish_shipped(now=clock.now())
        for version in versions:
            self.stdout.write(f"Published {version}")
        problems += price_published(now=clock.now())
        drafts.ask_for_prices(clock.now())
        waiting = (
            f"{game} takes no bets, and its rounds wait: the kind {game.kind} is missing." for game in without_engines()
        )
        for warning in (
            *deployment.durability_problems(),
            *store_problems(),
            *installed().failures,
            *problems,
            *waiting,
        ):
            self.stderr.write(f"Warning: {warning}")
        stored_simulations.ask_for_missing(clock.now())
        self.stdout.write("The database is up to date")

    def _migrate(self, owner: str, *, back_up: bool) -> None:
        if upgrades.applied_migrations(owner):
            upgrades.require_no_process_running(owner)
            if back_up and (file := upgrades.back_up_embedded_database(owner)):
                self.stdout.write(f"Backed up the database to {file}. Delete that file once the upgrade has worked.")
        self.stdout.write("Migrating the database")
        call_command("migrate", database=owner, verbosity=0, interactive=False, skip_checks=True)
