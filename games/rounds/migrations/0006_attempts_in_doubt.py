from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rounds", "0005_currencies_and_free_rounds")]

    operations = [
        migrations.AddField(model_name="attempt", name="in_doubt", field=models.BooleanField(db_default=False)),
        migrations.AlterField(
            model_name="attempt",
            name="status",
            field=models.TextField(
                choices=[
                    ("standing", "Waiting for the wallet to take the stake"),
                    ("refused", "Not played, and nothing taken"),
                    ("opened", "Played, and its win not yet taken"),
                    ("paid", "Played, and its win taken"),
                    ("dead", "Not played, and its rollback not yet taken"),
                    ("rolled_back", "Not played, and rolled back"),
                    ("closed", "Closed by staff"),
                    ("unconfirmed", "Unconfirmed: the wallet may have settled it differently before a restore"),
                ]
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(status__in=["standing", "opened", "dead", "unconfirmed"]),
                fields=["id"],
                name="attempts_unresolved",
            ),
        ),
    ]
