import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Wallet",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("balance", models.BigIntegerField(default=0)),
                ("seq", models.BigIntegerField(default=0)),
                ("staked", models.BigIntegerField(default=0)),
                ("won", models.BigIntegerField(default=0)),
                ("minutes", models.BigIntegerField(default=0)),
                ("last_bet_at", models.DateTimeField(null=True)),
                ("last_moved_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("balance__gte", 0)), name="wallet_never_overdrawn")
                ],
            },
        ),
        migrations.CreateModel(
            name="Transfer",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("seq", models.BigIntegerField()),
                ("amount", models.BigIntegerField()),
                ("balance", models.BigIntegerField()),
                ("staked", models.BigIntegerField()),
                ("won", models.BigIntegerField()),
                ("minutes", models.BigIntegerField()),
                ("created_at", models.DateTimeField(verbose_name="time")),
                ("round", models.UUIDField(null=True)),
                ("into_wallet", models.BooleanField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("welcome", "Welcome coins"),
                            ("credit", "Credit"),
                            ("daily_bonus", "Daily coins"),
                            ("stake", "Stake"),
                            ("payout", "Payout"),
                            ("adjustment", "Adjustment"),
                        ]
                    ),
                ),
                (
                    "house",
                    models.TextField(
                        choices=[("games", "Games"), ("promotions", "Promotions"), ("adjustments", "Adjustments")]
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "wallet",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="transfers",
                        to="ledger.wallet",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("wallet", "seq"), name="transfer_seq_unique"),
                    models.UniqueConstraint(fields=("round", "kind"), name="one_stake_one_payout"),
                    models.UniqueConstraint(
                        models.F("wallet"),
                        django.db.models.functions.datetime.TruncDate("created_at"),
                        condition=models.Q(("kind", "daily_bonus")),
                        name="one_daily_bonus_a_day",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("amount__gt", 0), ("balance__gte", 0)), name="transfer_positive"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("house", "games"), ("into_wallet", False), ("kind", "stake"), ("round__isnull", False)
                            ),
                            models.Q(
                                ("house", "games"), ("into_wallet", True), ("kind", "payout"), ("round__isnull", False)
                            ),
                            models.Q(("house", "adjustments"), ("kind", "adjustment"), ("round__isnull", True)),
                            models.Q(
                                ("house", "promotions"),
                                ("into_wallet", True),
                                ("kind__in", ["welcome", "credit", "daily_bonus"]),
                                ("round__isnull", True),
                            ),
                            _connector="OR",
                        ),
                        name="transfer_fits_its_kind",
                    ),
                ],
            },
        ),
        append_only("ledger_transfer"),
    ]
