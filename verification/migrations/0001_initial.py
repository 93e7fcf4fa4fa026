import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("previous", models.TextField(blank=True)),
                ("root", models.TextField()),
                ("rounds", models.BigIntegerField()),
                ("transfers", models.BigIntegerField()),
                ("signed_at", models.DateTimeField(verbose_name="signed")),
                ("public_key", models.TextField()),
                ("hash", models.TextField()),
                ("signature", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CoinDay",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day", "kind", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("day", models.DateField()),
                ("kind", models.TextField()),
                ("coins", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
            ],
        ),
        migrations.CreateModel(
            name="GameDay",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day", "game", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("day", models.DateField()),
                ("game", models.TextField()),
                ("rounds", models.BigIntegerField(default=0)),
                ("staked", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
                ("paid", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
            ],
        ),
        migrations.CreateModel(
            name="PlayerDay",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
                ("players", models.BigIntegerField(default=0)),
            ],
            options={
                "verbose_name": "report",
            },
        ),
        migrations.CreateModel(
            name="Unaudited",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("queued_at", models.DateTimeField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("round", "Round"),
                            ("transfer", "Transfer"),
                            ("reveal", "Reveal"),
                            ("set_aside", "Set Aside"),
                        ]
                    ),
                ),
                ("subject", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day", "player", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("day", models.DateField()),
                ("player", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="AuditRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_by", models.TextField()),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                ("stage", models.IntegerField(default=0)),
                ("after", models.TextField(null=True)),
                ("done", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(default=0)),
                ("rounds", models.BigIntegerField(default=0)),
                ("wallets", models.BigIntegerField(default=0)),
                ("findings", models.BigIntegerField(default=0)),
            ],
            options={
                "verbose_name": "audit",
                "verbose_name_plural": "audit",
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("finished_at", None)),
                        fields=("finished_at",),
                        name="one_run_at_a_time",
                        nulls_distinct=False,
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Bundle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("checkpoint", models.BigIntegerField(db_index=True, null=True)),
                ("rounds", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("transfers", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("leaves", models.BinaryField()),
                ("root", models.BinaryField()),
            ],
            options={
                "indexes": [django.contrib.postgres.indexes.GinIndex(fields=["rounds"], name="bundle_of_round")],
            },
        ),
        migrations.CreateModel(
            name="FindingRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fingerprint", models.TextField(unique=True)),
                ("code", models.TextField()),
                ("round", models.UUIDField(null=True)),
                ("detail", models.TextField()),
                ("expected", models.TextField(blank=True)),
                ("recorded", models.TextField(blank=True)),
                ("found_at", models.DateTimeField(verbose_name="found")),
                ("last_seen_at", models.DateTimeField()),
                (
                    "status",
                    models.TextField(
                        choices=[("open", "Open"), ("acknowledged", "Acknowledged"), ("resolved", "Resolved")],
                        default="open",
                    ),
                ),
            ],
            options={
                "verbose_name": "finding",
                "indexes": [models.Index(fields=["status", "id"], name="findings_by_status")],
            },
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("game", models.TextField()),
                ("rules_version", models.IntegerField(verbose_name="version")),
                ("rules_hash", models.TextField()),
                ("sample", models.JSONField(default=dict)),
                ("looked_at_rounds", models.BigIntegerField(default=0)),
            ],
            options={
                "verbose_name": "return monitor",
                "verbose_name_plural": "return monitor",
                "constraints": [models.UniqueConstraint(fields=("game", "rules_version"), name="one_watch_a_version")],
            },
        ),
        migrations.CreateModel(
            name="Look",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("bets", models.JSONField()),
                (
                    "watch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="looks", to="verification.watch"
                    ),
                ),
            ],
        ),
    ]
