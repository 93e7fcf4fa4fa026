"""Packs the feed's items into runs. Every item keeps its number, and a number that is missing stays missing."""

from django.db import migrations

from casino.core.table_rebuilds import copy_in_slices

# The difference between an item's number and its rank is the same throughout a run, and changes where the run ends.
PACK = """
    INSERT INTO integrations_feedrun (brand, first_number, type, subjects)
    SELECT brand, min(number), type, array_agg(subject ORDER BY number) FROM (
        SELECT *, number - row_number() OVER (PARTITION BY brand, type ORDER BY number) AS run
        FROM integrations_item WHERE {slice}
    ) AS items GROUP BY brand, type, run, (number - 1) / 100 ORDER BY brand, min(number)
"""


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("integrations", "0007_feed_runs")]

    operations = [copy_in_slices(old_table="integrations_item", key="number", copy=PACK, label="Packing the feed")]
