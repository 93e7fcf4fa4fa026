from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="transfer",
            index=models.Index(
                condition=models.Q(("kind__in", ["stake", "payout"]), _negated=True),
                fields=["kind", "id"],
                name="coins_issued",
            ),
        ),
    ]
