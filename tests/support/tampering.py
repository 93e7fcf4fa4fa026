"""Changing stored history, as someone could who has every right on the database and knows its format."""

import re
from itertools import groupby
from operator import attrgetter
from uuid import UUID

from msgspec.structs import astuple

from games.rounds import packing, store
from games.rounds.events import Record
from games.rounds.models import Commit

_UNPACKED = """
    DROP TABLE IF EXISTS set_up.events;
    CREATE TABLE set_up.events (
        round uuid, seq integer, type text, version integer, data text, actor text, at timestamptz, hash text
    )
"""
_ADD_COMMIT = """
    INSERT INTO rounds_commit (round, seq, at, head, events, player_id, settles) VALUES (%s, %s, %s, %s, %s, %s, %s)
"""


def all_events(of_type=None):
    """Every stored event, or every one of a type."""
    histories = store.histories(set(Commit.objects.values_list("round", flat=True)))
    return [record for records in histories.values() for record in records if of_type in (None, record.type)]


def replace_history(superuser, round_id, records):
    """Store these events, with exactly these hashes, in place of a round's own."""
    player_id = Commit.objects.filter(round=round_id).values_list("player_id", flat=True).first() or UUID(int=0)
    superuser("DELETE FROM rounds_commit WHERE round = %s", round_id)
    for commit in packing.pack_as_found(records, packing.References(player_id)):
        superuser(_ADD_COMMIT, *astuple(commit)[:6], commit.settles)


def tamper(superuser, sql, *parameters):
    """Run SQL, which may change single events as if they were the rows of a table called `events`."""
    if not re.search(r"\b(UPDATE|FROM) events\b", sql):
        return superuser(sql, *parameters)
    before = all_events()
    superuser(_UNPACKED)
    values = ", ".join(["(%s, %s, %s, %s, %s, %s, %s, %s)"] * len(before))
    superuser(f"INSERT INTO set_up.events VALUES {values}", *(field for each in before for field in astuple(each)))
    changed = superuser(re.sub(r"\b(UPDATE|FROM) events\b", r"\1 set_up.events", sql), *parameters)
    after = [Record(*row) for row in superuser("SELECT * FROM set_up.events ORDER BY round, seq")]
    histories = {round_id: list(records) for round_id, records in groupby(after, attrgetter("round"))}
    for round_id in {record.round for record in set(before) ^ set(after)}:
        replace_history(superuser, round_id, histories.get(round_id, []))
    return changed
