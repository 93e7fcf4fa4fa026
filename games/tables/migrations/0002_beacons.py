import django.db.models.deletion
from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BeaconChain",
            fields=[
                ("hash", models.TextField(primary_key=True, serialize=False)),
                ("parameters", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="spin",
            name="beacon_round",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="spin",
            name="beacon_signature",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="spin",
            name="betting_ends_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="table",
            name="beacon_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="table",
            name="beacon_delay",
            field=models.DurationField(null=True),
        ),
        migrations.AddField(
            model_name="table",
            name="relay_error",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="table",
            name="relay_url",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="spin",
            name="chain",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.beaconchain",
            ),
        ),
        migrations.AddField(
            model_name="table",
            name="chain",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.beaconchain",
            ),
        ),
        append_only("tables_beaconchain"),
        migrations.RunSQL(
            """
            CREATE TRIGGER beacon_is_committed BEFORE UPDATE ON tables_spin FOR EACH ROW WHEN (
                (NEW.chain_id, NEW.beacon_round, NEW.betting_ends_at)
                    IS DISTINCT FROM (OLD.chain_id, OLD.beacon_round, OLD.betting_ends_at)
                OR OLD.client_seed IS NOT NULL AND NEW.beacon_signature IS DISTINCT FROM OLD.beacon_signature
                OR NEW.chain_id IS NOT NULL AND NEW.client_seed IS NOT NULL AND NEW.beacon_signature IS NULL
            ) EXECUTE FUNCTION refuse_change_to_history()
            """,
            "DROP TRIGGER beacon_is_committed ON tables_spin",
        ),
    ]
