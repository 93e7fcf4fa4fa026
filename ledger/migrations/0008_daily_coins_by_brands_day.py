from django.db import migrations, models
from django.db.models.functions import Coalesce, TruncDate

# Each partition has an index of its own. One that stored rows had kept from being unique stays so.
REPLACE_INDEXES = """
    DO $$
    DECLARE
        old record;
    BEGIN
        FOR old IN
            SELECT relname, indrelid::regclass AS partition, indisunique
            FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
            WHERE indrelid IN (SELECT relid FROM pg_partition_tree('ledger_transfer'))
                AND relname LIKE '%one_daily_bonus_a_day'
        LOOP
            EXECUTE format('DROP INDEX %I', old.relname);
            EXECUTE format(
                $create$
                    CREATE %s INDEX %I ON %s (wallet_id, date_pli((created_at AT TIME ZONE 'UTC')::date, coalesce(days_ahead, 0)))
                    WHERE kind = 'daily_bonus'
                $create$,
                CASE WHEN old.indisunique THEN 'UNIQUE' END, old.relname, old.partition
            );
        END LOOP;
    END $$
"""


class Migration(migrations.Migration):
    dependencies = [("ledger", "0007_index_transfers")]

    operations = [
        migrations.AddField(model_name="transfer", name="days_ahead", field=models.SmallIntegerField(null=True)),
        migrations.RunSQL(
            [REPLACE_INDEXES],
            state_operations=[
                migrations.RemoveConstraint(model_name="transfer", name="one_daily_bonus_a_day"),
                migrations.AddConstraint(
                    model_name="transfer",
                    constraint=models.UniqueConstraint(
                        models.F("wallet"),
                        models.Func(
                            TruncDate("created_at"),
                            Coalesce("days_ahead", 0),
                            function="date_pli",
                            output_field=models.DateField(),
                        ),
                        condition=models.Q(kind="daily_bonus"),
                        name="one_daily_bonus_a_day",
                    ),
                ),
            ],
        ),
    ]
