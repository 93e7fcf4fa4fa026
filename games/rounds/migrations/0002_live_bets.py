from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0001_initial"),
        ("rounds", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="roundrow",
            name="one_open_round_a_game",
        ),
        migrations.RemoveIndex(
            model_name="roundrow",
            name="rounds_due",
        ),
        migrations.AddField(
            model_name="roundrow",
            name="table_seq",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), ("table_spin__isnull", True)),
                fields=["due_at"],
                name="rounds_due",
            ),
        ),
        migrations.AddIndex(
            model_name="roundrow",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), models.Q(("table_spin__isnull", True), _negated=True)),
                fields=["server_seed_hash", "due_at"],
                name="bets_due",
            ),
        ),
        migrations.AddConstraint(
            model_name="roundrow",
            constraint=models.UniqueConstraint(
                condition=models.Q(("settled_at__isnull", True)),
                fields=("player", "game", "table_spin"),
                name="one_open_round_a_game",
                nulls_distinct=False,
            ),
        ),
    ]
