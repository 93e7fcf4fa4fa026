import django.db.models.expressions
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0001_initial"),
        ("rounds", "0002_live_bets"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(fields=["game", "id"], name="rounds_of_game"),
        ),
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(
                condition=models.Q(
                    (
                        "payout__gte",
                        django.db.models.expressions.CombinedExpression(models.F("stake"), "*", models.Value(50)),
                    ),
                    ("payout__gte", 100000),
                    _connector="OR",
                ),
                fields=["id"],
                name="large_wins",
            ),
        ),
    ]
