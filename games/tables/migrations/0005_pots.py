import django.db.models.deletion
from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0004_hash_chains_and_clocks"),
    ]

    operations = [
        migrations.AddField(
            model_name="spin",
            name="shown_pots",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="table",
            name="tick_milliseconds",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.CreateModel(
            name="SpinPot",
            fields=[
                ("hash", models.TextField(primary_key=True, serialize=False)),
                ("book", models.TextField()),
                ("entries", models.JSONField()),
                (
                    "spin",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pots",
                        to="tables.spin",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("spin", "book"), name="one_pot_for_each_book")],
            },
        ),
        append_only("tables_spinpot"),
    ]
