"""Stores the feed as runs of consecutive items, in place of one row for each item. Every item keeps its number."""

import django.contrib.postgres.fields
from django.db import migrations, models

from casino.core.history import append_only

# The difference between an item's number and its rank is the same throughout a run, and changes at a missing number.
PACK = """
    INSERT INTO integrations_feedrun (brand, first_number, type, subjects)
    SELECT brand, min(number), type, array_agg(subject ORDER BY number) FROM (
        SELECT *, number - row_number() OVER (PARTITION BY brand, type ORDER BY number) AS run FROM integrations_item
    ) AS items GROUP BY brand, type, run, (number - 1) / 100 ORDER BY brand, min(number)
"""


class Migration(migrations.Migration):
    dependencies = [("integrations", "0006_commit_log")]

    operations = [
        migrations.CreateModel(
            name="FeedRun",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "brand", "first_number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("first_number", models.BigIntegerField()),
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
                ("subjects", django.contrib.postgres.fields.ArrayField(models.UUIDField())),
            ],
            options={"abstract": False},
        ),
        append_only("integrations_feedrun"),
        migrations.RunSQL([PACK]),
        migrations.DeleteModel("Item"),
    ]
