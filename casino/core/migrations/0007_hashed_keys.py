from django.db import migrations, models

NEW_TABLE = """
    ALTER TABLE core_idempotencykey RENAME TO core_idempotencykey_old;
    CREATE TABLE core_idempotencykey (digest uuid, resource uuid, fingerprint bytea, is_for_bet boolean);
"""


class Migration(migrations.Migration):
    dependencies = [("core", "0006_commit_log"), ("players", "0001_initial")]

    operations = [
        migrations.RunSQL(
            NEW_TABLE,
            state_operations=[
                migrations.DeleteModel("IdempotencyKey"),
                migrations.CreateModel(
                    name="IdempotencyKey",
                    fields=[
                        ("digest", models.UUIDField(primary_key=True, serialize=False)),
                        ("resource", models.UUIDField()),
                        ("fingerprint", models.BinaryField()),
                        ("is_for_bet", models.BooleanField()),
                    ],
                    options={"abstract": False},
                ),
            ],
        )
    ]
