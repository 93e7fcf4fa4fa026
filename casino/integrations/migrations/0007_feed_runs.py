"""Creates the table that stores the feed as runs of consecutive items, in place of one row for each item."""

import django.contrib.postgres.fields
from django.db import migrations, models

from casino.core.history import append_only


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
        migrations.RunSQL("CREATE INDEX items_to_copy ON integrations_item (number)"),
    ]
