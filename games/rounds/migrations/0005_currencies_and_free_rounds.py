import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0007_own_wallets"),
        ("rounds", "0004_actions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("key", models.TextField()),
                ("game", models.TextField()),
                ("table_spin", models.BigIntegerField(null=True)),
                ("currency", models.TextField()),
                ("stake", models.BigIntegerField()),
                ("free_rounds", models.UUIDField(null=True)),
                ("wallet_token", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("standing", "Waiting for the wallet to take the stake"),
                            ("refused", "Not played, and nothing taken"),
                            ("opened", "Played, and its win not yet taken"),
                            ("paid", "Played, and its win taken"),
                            ("dead", "Not played, and its rollback not yet taken"),
                            ("rolled_back", "Not played, and rolled back"),
                            ("closed", "Closed by staff"),
                        ]
                    ),
                ),
                ("refusal", models.JSONField(null=True)),
                ("closing", models.JSONField(null=True)),
            ],
            options={
                "verbose_name": "owed to wallets",
                "verbose_name_plural": "owed to wallets",
            },
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("currency", models.TextField()),
                ("game", models.TextField()),
                ("bet", models.JSONField()),
                ("stake", models.BigIntegerField()),
                ("count", models.IntegerField()),
                ("used", models.IntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("granted_by", models.TextField()),
                ("from_admin", models.BooleanField()),
                ("expires_at", models.DateTimeField()),
                ("withdrawn_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="WalletCall",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "attempt", "request_uuid", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("attempt", models.UUIDField()),
                ("request_uuid", models.UUIDField()),
                ("at", models.DateTimeField()),
                ("milliseconds", models.IntegerField()),
                ("kind", models.TextField()),
                ("answer", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="roundrow",
            name="currency",
            field=models.TextField(db_default="COIN"),
        ),
        migrations.AddField(
            model_name="roundrow",
            name="external",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="roundrow",
            name="free_rounds",
            field=models.UUIDField(null=True),
        ),
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(
                condition=models.Q(("free_rounds__isnull", False)), fields=["free_rounds"], name="rounds_of_grant"
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="player",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="attempts",
                to="players.player",
            ),
        ),
        migrations.AddField(
            model_name="grant",
            name="player",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="grants", to="players.player"
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(condition=models.Q(("status", "standing")), fields=["player"], name="attempts_standing"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["player", "id"], name="attempts_of_player"),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.CheckConstraint(
                condition=models.Q(("used__lte", models.F("count"))), name="grant_never_overdrawn"
            ),
        ),
    ]
