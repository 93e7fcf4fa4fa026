"""Finds bundles by the times of their ids, in place of two indexes with an entry for every id. No row changes."""

import django.contrib.postgres.indexes
from django.db import migrations, models

# An id begins with its time in milliseconds, in six bytes. The first five name a window of 256 milliseconds.
TIME_WINDOWS = """
    CREATE FUNCTION time_windows(ids uuid[]) RETURNS bytea[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN ARRAY(SELECT DISTINCT substr(uuid_send(id), 1, 5) FROM unnest(ids) AS id)
"""


class Migration(migrations.Migration):
    dependencies = [("verification", "0008_commit_log")]

    operations = [
        migrations.RunSQL([TIME_WINDOWS], "DROP FUNCTION time_windows"),
        migrations.RemoveIndex("bundle", "bundle_of_round"),
        migrations.RemoveIndex("bundle", "bundle_of_transfer"),
        migrations.AddIndex(
            "bundle",
            django.contrib.postgres.indexes.GinIndex(
                models.Func("rounds", function="time_windows"), fastupdate=False, name="bundles_by_round_time"
            ),
        ),
        migrations.AddIndex(
            "bundle",
            django.contrib.postgres.indexes.GinIndex(
                models.Func("transfers", function="time_windows"), fastupdate=False, name="bundles_by_transfer_time"
            ),
        ),
    ]
