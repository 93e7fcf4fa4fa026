from django.db import migrations, models
from django.db.models.functions import Collate, Lower


class Migration(migrations.Migration):
    dependencies = [("players", "0008_bonus_buy")]

    operations = [
        migrations.AddIndex(
            model_name="player",
            index=models.Index(Collate(Lower("external_id"), "C"), name="players_by_lower_external_id"),
        ),
    ]
