import django.contrib.postgres.fields
from django.db import migrations, models

FOR_EACH_STATEMENT = """
    DROP FUNCTION queue_{kind}_for_audit CASCADE;
    CREATE FUNCTION queue_{kind}_for_audit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO verification_unaudited (queued_at, kind, subjects)
        SELECT now(), '{kind}', array_agg(subject)
        FROM (SELECT {key}::text AS subject, (row_number() OVER () - 1) / 50 AS part FROM added WHERE {when}) AS parts
        GROUP BY part;
        RETURN NULL;
    END $$;
    CREATE TRIGGER queue_{kind} AFTER INSERT ON {table} REFERENCING NEW TABLE AS added
        FOR EACH STATEMENT EXECUTE FUNCTION queue_{kind}_for_audit();
"""
FOR_EACH_ROW = """
    CREATE OR REPLACE FUNCTION queue_{kind}_for_audit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO verification_unaudited (queued_at, kind, subjects) VALUES (now(), '{kind}', ARRAY[NEW.{key}::text]);
        RETURN NULL;
    END $$;
"""


class Migration(migrations.Migration):
    dependencies = [("verification", "0002_queue_triggers")]

    operations = [
        migrations.RenameField("unaudited", "subject", "subjects"),
        migrations.RunSQL(
            "ALTER TABLE verification_unaudited ALTER subjects TYPE text[] USING ARRAY[subjects]",
            state_operations=[
                migrations.AlterField(
                    "unaudited", "subjects", django.contrib.postgres.fields.ArrayField(models.TextField())
                )
            ],
        ),
        migrations.RunSQL(
            [
                FOR_EACH_STATEMENT.format(
                    kind="round", table="rounds_roundevent", key="round", when="type = 'RoundSettled'"
                ),
                FOR_EACH_STATEMENT.format(kind="transfer", table="ledger_transfer", key="id", when="true"),
                FOR_EACH_ROW.format(kind="reveal", key="commitment_id"),
                FOR_EACH_ROW.format(kind="set_aside", key="id"),
            ]
        ),
    ]
