"""Drops the old tables of rounds, and gives the compact ones their indexes, their triggers and their view."""

from django.db import migrations

from casino.core.commit_log import log_inserts, log_updates
from casino.core.history import append_only
from casino.core.table_rebuilds import add_constraints

SHARED_COLUMNS = """
    id, player_id, seed_id, nonce, stake, created_at, table_spin, table_seq, rules_version, seq, external, free_rounds,
    game, currency, head, finisher, finished_by
"""
# Neither half has a join or a condition, so PostgreSQL plans a query on the view as one on each table.
CREATE_VIEW = f"""
    CREATE VIEW rounds_round AS
    SELECT {SHARED_COLUMNS}, status, due_at, expires_at, failures,
        NULL::bigint AS payout, NULL::timestamptz AS settled_at
    FROM rounds_openround
    UNION ALL
    SELECT {SHARED_COLUMNS}, 'settled'::text, NULL::timestamptz, NULL::timestamptz, 0, payout, settled_at
    FROM rounds_settledround
"""


class Migration(migrations.Migration):
    dependencies = [("rounds", "0010_copy_rounds")]

    operations = [
        migrations.RunSQL("DROP TABLE rounds_roundevent, rounds_round_old"),
        add_constraints("rounds", "Commit"),
        add_constraints("rounds", "SettledRound"),
        add_constraints("rounds", "OpenRound"),
        migrations.RunSQL(CREATE_VIEW),
        append_only("rounds_commit"),
        log_inserts("rounds_commit", "round", column="round", where="settles"),
        log_updates("rounds_openround", "set_aside", column="id", when="OLD.failures = 0 AND NEW.failures > 0"),
    ]
