"""Records the tick of its spin that a live bet waits for, and adds that column to the view of all rounds."""

from django.db import migrations, models

SHARED_COLUMNS = """
    id, player_id, seed_id, nonce, stake, created_at, table_spin, table_seq, rules_version, seq, external, free_rounds,
    game, currency, head, finisher, finished_by
"""
VIEW = f"""
    VIEW rounds_round AS
    SELECT {SHARED_COLUMNS}, status, due_at, expires_at, failures,
        NULL::bigint AS payout, NULL::timestamptz AS settled_at {{of_open}}
    FROM rounds_openround
    UNION ALL
    SELECT {SHARED_COLUMNS}, 'settled'::text, NULL::timestamptz, NULL::timestamptz, 0, payout, settled_at {{of_settled}}
    FROM rounds_settledround
"""


class Migration(migrations.Migration):
    dependencies = [("rounds", "0013_campaigns")]

    operations = [
        migrations.AddField(model_name="openround", name="due_tick", field=models.IntegerField(null=True)),
        migrations.RunSQL(
            "CREATE OR REPLACE" + VIEW.format(of_open=", due_tick", of_settled=", NULL::integer"),
            ["DROP VIEW rounds_round", "CREATE" + VIEW.format(of_open="", of_settled="")],
        ),
    ]
