import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

DEFAULT_BRAND = """
    INSERT INTO players_brand (slug, name, currencies, origins, daily_bonus, accent)
    VALUES ('default', 'Evenhand', '[{"code": "COIN", "decimals": 0}]', '{}', true, '')
"""


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0004_debits_and_free_rounds"),
        ("players", "0005_limits_by_wallet_and_scopes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Launch",
            fields=[
                ("code_hash", models.BinaryField(primary_key=True, serialize=False)),
                ("salt", models.BinaryField()),
                ("expires_at", models.DateTimeField()),
                ("game", models.TextField(null=True)),
                ("return_url", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="PlayerChange",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("status", models.TextField()),
                ("excluded_until", models.DateTimeField(null=True)),
                ("limits", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="adjustment",
            name="currency",
            field=models.TextField(db_default="COIN"),
        ),
        migrations.AddField(
            model_name="operatorkey",
            name="last_used_at",
            field=models.DateTimeField(null=True, verbose_name="last used"),
        ),
        migrations.AddField(
            model_name="operatorkey",
            name="prefix",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="session",
            name="currency",
            field=models.TextField(db_default="COIN"),
        ),
        migrations.AddField(
            model_name="session",
            name="locale",
            field=models.TextField(null=True),
        ),
        migrations.AlterField(
            model_name="player",
            name="external_id",
            field=models.TextField(null=True),
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                (
                    "wallet",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="account",
                        serialize=False,
                        to="ledger.wallet",
                    ),
                ),
                ("currency", models.TextField()),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="accounts",
                        to="players.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Brand",
            fields=[
                ("slug", models.TextField(primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("currencies", models.JSONField()),
                (
                    "games",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), null=True, size=None),
                ),
                (
                    "origins",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("daily_bonus", models.BooleanField(default=False)),
                ("accent", models.TextField(blank=True)),
                ("staff", models.ManyToManyField(related_name="brands", to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.RunSQL(DEFAULT_BRAND),
        migrations.AddField(
            model_name="operatorkey",
            name="brand",
            field=models.ForeignKey(
                db_default="default",
                on_delete=django.db.models.deletion.PROTECT,
                related_name="keys",
                to="players.brand",
            ),
        ),
        migrations.AddField(
            model_name="player",
            name="brand",
            field=models.ForeignKey(
                db_default="default",
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="players",
                to="players.brand",
            ),
        ),
        migrations.AddIndex(
            model_name="player",
            index=models.Index(fields=["brand", "id"], name="players_of_brand"),
        ),
        migrations.AddConstraint(
            model_name="player",
            constraint=models.UniqueConstraint(fields=("external_id", "brand"), name="external_id_once_a_brand"),
        ),
        migrations.AddField(
            model_name="launch",
            name="session",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="launch", to="players.session"
            ),
        ),
        migrations.AddField(
            model_name="playerchange",
            name="player",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="changes", to="players.player"
            ),
        ),
        migrations.AddConstraint(
            model_name="account",
            constraint=models.UniqueConstraint(fields=("player", "currency"), name="one_account_a_currency"),
        ),
        migrations.RunSQL(
            "INSERT INTO players_account (wallet_id, player_id, currency) SELECT id, id, 'COIN' FROM players_player"
        ),
    ]
