from django.db import migrations

# Only the audit looks a round up among the tallies, and it does so as it does among the bundles.
INDEX = "CREATE INDEX tallies_by_round_time ON jackpots_tally USING gin (time_windows(rounds)) WITH (fastupdate = off)"


class Migration(migrations.Migration):
    dependencies = [("verification", "0012_archived_bundles"), ("jackpots", "0001_initial")]

    operations = [migrations.RunSQL([INDEX], "DROP INDEX tallies_by_round_time")]
