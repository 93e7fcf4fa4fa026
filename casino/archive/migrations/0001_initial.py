import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="DatabaseSize",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
                ("bytes", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Month",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("leased_until", models.DateTimeField(null=True)),
                ("name", models.TextField()),
                ("below", models.UUIDField(unique=True)),
                (
                    "stage",
                    models.IntegerField(
                        choices=[
                            (0, "Waiting to begin"),
                            (1, "Writing rounds"),
                            (2, "Writing transfers"),
                            (3, "Writing the checkpoints' leaves"),
                            (4, "Reading every file again"),
                            (5, "Signing the manifest"),
                            (6, "Deleting bets' idempotency keys"),
                            (7, "Dropping the partitions"),
                            (8, "Deleting the checkpoints' leaves"),
                            (9, "Archived"),
                        ],
                        default=0,
                    ),
                ),
                ("position", models.BigIntegerField(default=0)),
                ("last_bundle", models.BigIntegerField(default=0)),
                ("is_disturbed", models.BooleanField(default=False)),
                ("held_up_by", models.TextField(blank=True)),
                ("started_at", models.DateTimeField()),
                ("dropped_at", models.DateTimeField(null=True)),
                ("rounds", models.BigIntegerField(default=0)),
                ("transfers", models.BigIntegerField(default=0)),
                ("bytes", models.BigIntegerField(default=0)),
                ("manifest_hash", models.TextField(blank=True)),
                ("public_key", models.TextField(blank=True)),
                ("signature", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "storage",
                "verbose_name_plural": "storage",
            },
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.TextField(
                        choices=[("rounds", "Rounds"), ("transfers", "Transfers"), ("bundles", "Bundles")]
                    ),
                ),
                ("name", models.TextField()),
                ("lowest", models.UUIDField()),
                ("highest", models.UUIDField()),
                ("rows", models.IntegerField()),
                ("bytes", models.BigIntegerField()),
                ("sha256", models.TextField()),
                ("mentions", django.contrib.postgres.fields.ArrayField(base_field=models.IntegerField(), size=None)),
                (
                    "month",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="archive.month"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LargeWinTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("brand", models.TextField()),
                ("currency", models.TextField()),
                ("staked", models.DecimalField(decimal_places=0, max_digits=40)),
                ("paid", models.DecimalField(decimal_places=0, max_digits=40)),
                (
                    "part",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="archive.part"),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="LoggedRound",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("round", models.UUIDField(db_index=True)),
                ("player_id", models.UUIDField(db_index=True)),
                (
                    "part",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="archive.part"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="GrantTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("grant", models.UUIDField(db_index=True)),
                ("rounds", models.IntegerField()),
                ("won", models.DecimalField(decimal_places=0, max_digits=40)),
                (
                    "part",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="archive.part"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ClosingTransfer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("wallet_id", models.UUIDField()),
                ("seq", models.BigIntegerField()),
                ("kind", models.TextField()),
                ("balance", models.BigIntegerField()),
                ("staked", models.BigIntegerField()),
                ("won", models.BigIntegerField()),
                ("minutes", models.BigIntegerField()),
                ("created_at", models.DateTimeField()),
                (
                    "part",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="archive.part"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ClosingNonce",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seed_id", models.BigIntegerField()),
                ("nonce", models.BigIntegerField()),
                (
                    "part",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="archive.part"),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="part",
            index=models.Index(fields=["kind", "lowest"], name="parts_by_lowest"),
        ),
        migrations.AddIndex(
            model_name="part",
            index=models.Index(fields=["kind", "highest"], name="parts_by_highest"),
        ),
        migrations.AddIndex(
            model_name="part",
            index=django.contrib.postgres.indexes.GinIndex(
                fastupdate=False, fields=["mentions"], name="parts_by_mention"
            ),
        ),
        migrations.AddIndex(
            model_name="closingtransfer",
            index=models.Index(fields=["wallet_id", "seq"], name="closings_of_wallet"),
        ),
        migrations.AddIndex(
            model_name="closingnonce",
            index=models.Index(fields=["seed_id", "nonce"], name="closings_of_seed"),
        ),
    ]
