"""Everything that someone with a copy of the database could read, for tests that look for a secret in it."""

import subprocess

from casino.runtime import downloads
from games.rounds import store
from games.rounds.models import RoundRow


def everything_stored(postgres):
    """Return a dump of the database, followed by every round's events, which a dump shows only compressed."""
    dump = subprocess.check_output([downloads.programs() / "pg_dump", postgres.url(postgres.SUPERUSER)], text=True)
    histories = store.histories(list(RoundRow.objects.values_list("id", flat=True)))
    return "\n".join([dump, *(record.data for records in histories.values() for record in records)])
