import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ledger", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="OperatorKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("key_hash", models.BinaryField(unique=True)),
                ("created_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="HouseSettings",
            fields=[
                ("id", models.PositiveSmallIntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                ("welcome_coins", models.PositiveIntegerField(default=10000)),
                ("daily_coins", models.PositiveIntegerField(default=2500)),
                ("registration_open", models.BooleanField(default=True)),
            ],
            options={
                "verbose_name": "house settings",
                "verbose_name_plural": "house settings",
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_row_of_settings")],
            },
        ),
        migrations.CreateModel(
            name="Player",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("username", models.TextField(null=True)),
                ("folded_username", models.TextField(null=True, unique=True)),
                ("password_hash", models.TextField(blank=True)),
                ("external_id", models.TextField(null=True, unique=True)),
                ("date_of_birth", models.DateField()),
                ("status", models.TextField(choices=[("active", "Active"), ("blocked", "Blocked")], default="active")),
                ("created_at", models.DateTimeField(verbose_name="joined")),
                (
                    "wallet",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="player", to="ledger.wallet"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("staff", models.TextField()),
                ("text", models.TextField()),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="players.player"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("token_hash", models.BinaryField(primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                ("staked_before", models.BigIntegerField()),
                ("won_before", models.BigIntegerField()),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sessions", to="players.player"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="player",
            constraint=models.CheckConstraint(
                condition=models.Q(("wallet", models.F("id"))), name="wallet_shares_players_id"
            ),
        ),
    ]
