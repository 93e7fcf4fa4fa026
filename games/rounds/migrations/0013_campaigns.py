import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0010_zones_stakes_and_logos"),
        ("rounds", "0012_further_debits"),
    ]

    operations = [
        migrations.CreateModel(
            name="Campaign",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("currency", models.TextField()),
                ("game", models.TextField()),
                ("bet", models.JSONField()),
                ("stake", models.BigIntegerField()),
                ("count", models.IntegerField()),
                ("expires_at", models.DateTimeField()),
                ("created_at", models.DateTimeField(verbose_name="started")),
                ("stopped_at", models.DateTimeField(null=True)),
                ("players", models.BigIntegerField(default=0)),
                ("played", models.BigIntegerField(default=0)),
                ("won", models.DecimalField(decimal_places=0, default=0, max_digits=40)),
                (
                    "brand",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="players.brand",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="grant",
            name="campaign",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="grants",
                to="rounds.campaign",
            ),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("campaign__isnull", False)),
                fields=("campaign", "player"),
                name="campaign_granted_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="campaign",
            constraint=models.UniqueConstraint(fields=("brand", "name"), name="campaign_named_once"),
        ),
    ]
