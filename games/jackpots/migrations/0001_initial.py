import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ledger", "0009_jackpots"),
        ("players", "0010_zones_stakes_and_logos"),
    ]

    operations = [
        migrations.CreateModel(
            name="Entrant",
            fields=[
                ("round", models.UUIDField(primary_key=True, serialize=False)),
                ("brand", models.TextField()),
                ("stake", models.BigIntegerField()),
                ("server_seed_hash", models.TextField()),
                ("client_seed", models.TextField()),
                ("nonce", models.BigIntegerField()),
                ("jackpots", models.JSONField()),
                ("accepted_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                (
                    "brand",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="jackpot_proposal",
                        serialize=False,
                        to="players.brand",
                    ),
                ),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
                ("asked_by", models.TextField()),
                ("asked_at", models.DateTimeField()),
                ("reason", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Jackpot",
            fields=[
                ("contribution", models.IntegerField()),
                ("reset", models.BigIntegerField()),
                ("one_in", models.BigIntegerField()),
                (
                    "wallet",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="ledger.wallet",
                    ),
                ),
                ("slug", models.TextField()),
                ("name", models.TextField()),
                ("currency", models.TextField()),
                ("games", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("place", models.IntegerField()),
                ("after_next_win", models.JSONField(null=True)),
                (
                    "brand",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jackpots",
                        to="players.brand",
                    ),
                ),
                (
                    "heir",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="jackpots.jackpot"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("contribution", models.IntegerField()),
                ("reset", models.BigIntegerField()),
                ("one_in", models.BigIntegerField()),
                ("seq", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                ("rounds", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("stakes", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None)),
                ("winner", models.UUIDField(null=True)),
                ("award", models.BigIntegerField(null=True)),
                ("moved", models.DecimalField(decimal_places=0, max_digits=40)),
                ("transfers", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("contributed", models.DecimalField(decimal_places=0, max_digits=40)),
                ("resets", models.DecimalField(decimal_places=0, max_digits=40)),
                ("awards", models.DecimalField(decimal_places=0, max_digits=40)),
                ("ledger_seq", models.BigIntegerField()),
                (
                    "jackpot",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tallies",
                        to="jackpots.jackpot",
                    ),
                ),
                (
                    "moved_with",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jackpots.tally",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="jackpot",
            constraint=models.UniqueConstraint(fields=("brand", "slug"), name="jackpot_named_once"),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("winner__isnull", False)), fields=["jackpot", "seq"], name="wins_of_a_jackpot"
            ),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(fields=("jackpot", "seq"), name="tallies_in_one_order"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                condition=models.Q(("winner__isnull", False)), fields=("winner", "jackpot"), name="awarded_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                condition=models.Q(("moved_with__isnull", False)), fields=("moved_with",), name="moved_once"
            ),
        ),
        append_only("jackpots_tally"),
    ]
