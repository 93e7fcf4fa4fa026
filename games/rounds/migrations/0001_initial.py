import django.db.models.deletion
from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
        ("players", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RoundEvent",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "round", "seq", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("round", models.UUIDField()),
                ("seq", models.IntegerField()),
                ("version", models.SmallIntegerField()),
                ("at", models.DateTimeField()),
                ("type", models.TextField()),
                (
                    "actor",
                    models.TextField(
                        choices=[
                            ("player", "Player"),
                            ("worker", "Worker"),
                            ("support", "Support"),
                            ("expiry", "Expiry"),
                        ]
                    ),
                ),
                ("data", models.TextField()),
                ("hash", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RoundRow",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("nonce", models.BigIntegerField()),
                ("table_spin", models.BigIntegerField(null=True)),
                ("stake", models.BigIntegerField()),
                ("payout", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(verbose_name="placed")),
                ("due_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("settled_at", models.DateTimeField(null=True)),
                ("rules_version", models.IntegerField()),
                ("seq", models.IntegerField()),
                ("failures", models.IntegerField()),
                ("game", models.TextField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("pending", "Pending"),
                            ("awaiting_pick", "Awaiting Pick"),
                            ("awaiting_spins", "Awaiting Spins"),
                            ("awaiting_table", "Awaiting Table"),
                            ("settled", "Settled"),
                        ]
                    ),
                ),
                (
                    "finisher",
                    models.TextField(
                        choices=[
                            ("player", "Player"),
                            ("worker", "Worker"),
                            ("support", "Support"),
                            ("expiry", "Expiry"),
                        ],
                        null=True,
                    ),
                ),
                (
                    "finished_by",
                    models.TextField(
                        choices=[
                            ("player", "Player"),
                            ("worker", "Worker"),
                            ("support", "Support"),
                            ("expiry", "Expiry"),
                        ],
                        null=True,
                    ),
                ),
                ("server_seed_hash", models.TextField()),
                ("head", models.TextField()),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="players.player",
                    ),
                ),
            ],
            options={
                "verbose_name": "round",
                "db_table": "rounds_round",
            },
        ),
        migrations.CreateModel(
            name="OpenRound",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("rounds.roundrow",),
        ),
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(fields=["player", "id"], name="rounds_of_player"),
        ),
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="rounds_due"),
        ),
        migrations.AddConstraint(
            model_name="roundrow",
            constraint=models.UniqueConstraint(
                condition=models.Q(("settled_at__isnull", True), ("table_spin", None)),
                fields=("player", "game"),
                name="one_open_round_a_game",
            ),
        ),
        migrations.AddConstraint(
            model_name="roundrow",
            constraint=models.UniqueConstraint(fields=("server_seed_hash", "nonce", "player"), name="nonce_used_once"),
        ),
        migrations.AddConstraint(
            model_name="roundrow",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("due_at", None),
                        ("payout__isnull", False),
                        ("settled_at__isnull", False),
                        ("status", "settled"),
                    ),
                    models.Q(
                        models.Q(("status", "settled"), _negated=True),
                        ("due_at__isnull", False),
                        ("payout", None),
                        ("settled_at", None),
                    ),
                    _connector="OR",
                ),
                name="round_is_settled_or_due",
            ),
        ),
        append_only("rounds_roundevent"),
    ]
