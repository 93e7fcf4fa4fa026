"""What `casino setup` does before it migrates a database that already holds a casino."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg
from django.db import connections
from django.db.migrations.recorder import MigrationRecorder

from casino.core import clock, schema
from casino.core.database import close_pool
from casino.core.terminal import progress_bar
from casino.core.usage import UsageError
from casino.runtime import backups, embedded

WAIT_SECONDS = 5  # for processes that are stopping

# A pooler keeps its connections open after their clients have gone, so behind one only those in use count.
_OTHER_CLIENTS = """
    SELECT DISTINCT coalesce(host(client_addr), 'this host') FROM pg_stat_activity
    WHERE usename = session_user AND datname = current_database() AND backend_type = 'client backend'
        AND pid <> pg_backend_pid() AND application_name <> %(setup)s
        AND (pg_backend_pid() = %(announced_pid)s OR state <> 'idle' OR state_change > now() - interval '2 seconds')
"""


def applied_migrations(owner_alias: str) -> int:
    """Return how many migrations the database has had. A new one has had none."""
    return len(MigrationRecorder(connections[owner_alias]).applied_migrations())


def require_no_process_running(owner_alias: str) -> None:
    """Refuse to migrate under a web or worker process, which would go on writing data in the earlier version's form."""
    close_pool()
    deadline = time.monotonic() + WAIT_SECONDS
    with closing(_connect_as_application(owner_alias)) as server:
        server.autocommit = True  # a transaction would see the same activity each time
        parameters = {"setup": schema.SETUP_APPLICATION_NAME, "announced_pid": server.info.backend_pid}
        while addresses := [address for (address,) in server.execute(_OTHER_CLIENTS, parameters, prepare=False)]:
            if time.monotonic() > deadline:
                raise UsageError(
                    f"The database is in use, from {', '.join(addresses)}, so it was not upgraded. "
                    "Stop web, workers and beat on every host, and run this again."
                )
            time.sleep(0.25)


def back_up_embedded_database(owner_alias: str) -> Path | None:
    """Write a backup into the data folder, and return its file. Return None if there is nothing to back up here.

    The file is named for the state of the schema. So a second attempt replaces it only if the first changed nothing.
    """
    surroundings = embedded.surroundings()
    if not surroundings.embeds_database or surroundings.restore_marker.exists():
        return None
    file = surroundings.data / f"before-upgrade-{applied_migrations(owner_alias)}.tar"
    try:
        with progress_bar("Backing up"):
            backups.write(file, surroundings.postgres(), clock.now())
    except (OSError, UsageError) as error:
        raise UsageError(
            f"The database was not upgraded, because it could not be backed up first: {error}\n"
            "Make room for the backup or, if you have one of your own, run `casino setup --no-backup`."
        ) from None
    return file


def _connect_as_application(owner_alias: str) -> psycopg.Connection[Any]:
    """Connect as the application's role. If `setup` has yet to create that, the owner's role has been doing its job."""
    with connections[owner_alias].cursor() as cursor:
        cursor.execute("SELECT FROM pg_roles WHERE rolname = %s", [schema.role_of("default")])
        return schema.connect("default" if cursor.rowcount else owner_alias)
