import django.contrib.postgres.fields
from django.db import migrations, models

# The arguments are the entry's kind, the column that identifies a row and, for a whole statement, the rows' condition.
# An entry names at most 40 rows, so that it is stored uncompressed and a reader can bound its batch.
ADD_TO_COMMIT_LOG = """
    CREATE FUNCTION add_to_commit_log() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE
        keys text[];
    BEGIN
        IF TG_LEVEL = 'ROW' THEN
            keys := ARRAY[to_jsonb(NEW) ->> TG_ARGV[1]];
        ELSE
            EXECUTE format('SELECT ARRAY(SELECT %I::text FROM new_rows WHERE %s)', TG_ARGV[1], TG_ARGV[2]) INTO keys;
        END IF;
        FOR place IN 1 .. cardinality(keys) BY 40 LOOP
            INSERT INTO core_logentry (logged_at, is_published, kind, subjects)
            VALUES (now(), false, TG_ARGV[0], keys[place : place + 39]);
        END LOOP;
        RETURN NULL;
    END $$
"""
# Entries live for a second or two, so the table needs vacuuming by count, however small it is.
VACUUM = "ALTER TABLE core_logentry SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000)"


class Migration(migrations.Migration):
    dependencies = [("core", "0005_partitions")]

    operations = [
        migrations.CreateModel(
            name="LogEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("logged_at", models.DateTimeField()),
                ("is_published", models.BooleanField(default=False)),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("round", "Round"),
                            ("transfer", "Transfer"),
                            ("reveal", "Reveal"),
                            ("set_aside", "Set Aside"),
                            ("player_change", "Player Change"),
                            ("rollback", "Rollback"),
                        ]
                    ),
                ),
                ("subjects", django.contrib.postgres.fields.ArrayField(models.TextField())),
            ],
            options={
                "indexes": [models.Index(condition=models.Q(is_published=False), fields=["id"], name="log_unpublished")]
            },
        ),
        migrations.CreateModel(
            name="LogStart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("entry_id", models.BigIntegerField(default=0)),
                ("noted_entry_id", models.BigIntegerField(default=0)),
                ("noted_by_transaction", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.RunSQL([ADD_TO_COMMIT_LOG, VACUUM], "DROP FUNCTION add_to_commit_log"),
    ]
