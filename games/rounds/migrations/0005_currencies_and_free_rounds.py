import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0006_brands"),
        ("rounds", "0004_actions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("currency", models.TextField()),
                ("game", models.TextField()),
                ("bet", models.JSONField()),
                ("stake", models.BigIntegerField()),
                ("count", models.IntegerField()),
                ("used", models.IntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("granted_by", models.TextField()),
                ("from_admin", models.BooleanField()),
                ("expires_at", models.DateTimeField()),
                ("withdrawn_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="roundrow",
            name="currency",
            field=models.TextField(db_default="COIN"),
        ),
        migrations.AddField(
            model_name="roundrow",
            name="free_rounds",
            field=models.UUIDField(null=True),
        ),
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(
                condition=models.Q(("free_rounds__isnull", False)), fields=["free_rounds"], name="rounds_of_grant"
            ),
        ),
        migrations.AddField(
            model_name="grant",
            name="player",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="grants", to="players.player"
            ),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.CheckConstraint(
                condition=models.Q(("used__lte", models.F("count"))), name="grant_never_overdrawn"
            ),
        ),
    ]
