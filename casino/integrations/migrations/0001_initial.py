import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("players", "0006_brands"),
    ]

    operations = [
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                (
                    "brand",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="endpoint",
                        serialize=False,
                        to="players.brand",
                    ),
                ),
                ("url", models.TextField(blank=True)),
                ("secret", models.BinaryField()),
                ("old_secret", models.BinaryField(null=True)),
                ("old_secret_until", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField()),
                ("failures", models.IntegerField(default=0)),
                ("failing_since", models.DateTimeField(null=True)),
                ("last_error", models.TextField(blank=True)),
                ("delivered", models.BigIntegerField(default=0)),
                ("last_delivered_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "brand", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("subject", models.UUIDField()),
                ("brand", models.TextField()),
                (
                    "type",
                    models.TextField(
                        choices=[
                            ("round.settled", "Round Settled"),
                            ("transfer.made", "Transfer Made"),
                            ("player.changed", "Player Changed"),
                        ]
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Unnumbered",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "type",
                    models.TextField(
                        choices=[
                            ("round.settled", "Round Settled"),
                            ("transfer.made", "Transfer Made"),
                            ("player.changed", "Player Changed"),
                        ]
                    ),
                ),
                ("subjects", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.BigIntegerField()),
                ("subject", models.UUIDField()),
                (
                    "type",
                    models.TextField(
                        choices=[
                            ("round.settled", "Round Settled"),
                            ("transfer.made", "Transfer Made"),
                            ("player.changed", "Player Changed"),
                        ]
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("due_at", models.DateTimeField()),
                ("attempts", models.IntegerField(db_default=0)),
                ("last_error", models.TextField(db_default="")),
                (
                    "endpoint",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="integrations.endpoint",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["endpoint", "due_at", "number"], name="deliveries_due"),
                    models.Index(fields=["endpoint", "attempts", "number"], name="deliveries_by_tries"),
                ],
            },
        ),
    ]
