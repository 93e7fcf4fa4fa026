from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="IdempotencyKey",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "scope", "key", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("scope", models.UUIDField()),
                ("key", models.TextField()),
                ("fingerprint", models.BinaryField()),
                ("resource", models.UUIDField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StaffLogEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, verbose_name="time")),
                ("staff", models.TextField(verbose_name="who")),
                ("action", models.TextField()),
                ("subject", models.TextField(blank=True, db_index=True)),
                ("reason", models.TextField(blank=True)),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
            ],
            options={
                "verbose_name": "staff log entry",
                "verbose_name_plural": "staff log",
            },
        ),
        migrations.RunSQL(
            """
            CREATE FUNCTION refuse_change_to_history() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                RAISE EXCEPTION '% is history: it can only be added to', TG_TABLE_NAME
                    USING ERRCODE = 'insufficient_privilege';
            END $$
            """,
            "DROP FUNCTION refuse_change_to_history",
        ),
        append_only("core_idempotencykey"),
        append_only("core_stafflogentry"),
    ]
