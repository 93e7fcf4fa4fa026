import django.contrib.postgres.indexes
from django.db import migrations, models

FILL_COUNTERS = """
    INSERT INTO verification_gamecounter (brand, currency, game, rounds, staked, paid, free_rounds, free_staked, free_paid)
    SELECT brand, currency, game, sum(rounds), sum(staked), sum(paid), sum(free_rounds), sum(free_staked), sum(free_paid)
    FROM verification_gameday GROUP BY brand, currency, game
"""
# The stages that an unfinished run has passed now make checks that it had left to its last slice, so it begins again.
RESTART_UNFINISHED_RUN = """
    DELETE FROM verification_auditslice;
    UPDATE verification_auditrun SET stage = 0, after = NULL, done = 0, total = 0, rounds = 0, wallets = 0, findings = 0
    WHERE finished_at IS NULL
"""


class Migration(migrations.Migration):
    dependencies = [
        ("verification", "0006_signed_totals"),
    ]

    operations = [
        migrations.CreateModel(
            name="GameCounter",
            fields=[
                ("brand", models.TextField()),
                ("currency", models.TextField()),
                ("game", models.TextField()),
                ("rounds", models.BigIntegerField(default=0)),
                ("staked", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
                ("paid", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
                ("free_rounds", models.BigIntegerField(default=0)),
                ("free_staked", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
                ("free_paid", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "brand", "currency", "game", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="auditrun",
            name="alerted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="auditrun",
            name="through",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="findingrow",
            name="mendable",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AlterField(
            model_name="auditrun",
            name="finished_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AlterField(
            model_name="bundle",
            name="checkpoint",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="bundle",
            name="totalled_in",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="findingrow",
            name="round",
            field=models.UUIDField(db_index=True, null=True),
        ),
        # Django would build the whole index again to change this one setting.
        migrations.RunSQL(
            "ALTER INDEX bundle_of_round SET (gin_pending_list_limit = 256)",
            migrations.RunSQL.noop,
            state_operations=[
                migrations.RemoveIndex("bundle", "bundle_of_round"),
                migrations.AddIndex(
                    "bundle",
                    django.contrib.postgres.indexes.GinIndex(
                        fields=["rounds"], gin_pending_list_limit=256, name="bundle_of_round"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="bundle",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["transfers"], gin_pending_list_limit=256, name="bundle_of_transfer"
            ),
        ),
        migrations.AddIndex(
            model_name="bundle",
            index=models.Index(fields=["checkpoint", "id"], name="bundles_of_checkpoint"),
        ),
        migrations.AddIndex(
            model_name="bundle",
            index=models.Index(fields=["totalled_in", "id"], name="bundles_totalled_in"),
        ),
        migrations.AddIndex(
            model_name="checkpoint",
            index=models.Index(fields=["public_key"], name="checkpoints_by_key"),
        ),
        migrations.AddIndex(
            model_name="coinday",
            index=models.Index(fields=["brand", "currency", "day"], name="coin_days_of_a_book"),
        ),
        migrations.AddIndex(
            model_name="gameday",
            index=models.Index(fields=["brand", "currency", "day"], name="game_days_of_a_book"),
        ),
        migrations.AddIndex(
            model_name="playerday",
            index=models.Index(fields=["brand", "day"], name="player_days_of_a_brand"),
        ),
        migrations.RunSQL(FILL_COUNTERS, migrations.RunSQL.noop),
        migrations.RunSQL(RESTART_UNFINISHED_RUN, migrations.RunSQL.noop),
    ]
