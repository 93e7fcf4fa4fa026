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
            name="Commitment",
            fields=[
                ("hash", models.TextField(primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SeedKey",
            fields=[
                ("fingerprint", models.TextField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="EncryptedSeed",
            fields=[
                (
                    "commitment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="seeds.commitment",
                    ),
                ),
                ("ciphertext", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Reveal",
            fields=[
                (
                    "commitment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="reveal",
                        serialize=False,
                        to="seeds.commitment",
                    ),
                ),
                ("server_seed", models.TextField()),
                ("rounds", models.BigIntegerField()),
                ("revealed_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SeedPair",
            fields=[
                (
                    "commitment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="pair",
                        serialize=False,
                        to="seeds.commitment",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("client_seed", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "next_commitment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="seeds.commitment",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seed_pairs",
                        to="players.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CurrentPair",
            fields=[
                (
                    "player",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="current_pair",
                        serialize=False,
                        to="players.player",
                    ),
                ),
                ("nonce", models.BigIntegerField()),
                (
                    "pair",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="seeds.seedpair",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="seedpair",
            constraint=models.UniqueConstraint(fields=("player", "number"), name="pair_number_unique"),
        ),
        append_only("seeds_commitment"),
        append_only("seeds_seedpair"),
        append_only("seeds_reveal"),
    ]
