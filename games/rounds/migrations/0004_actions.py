from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0003_indexes_for_reports"),
    ]

    operations = [
        migrations.AlterField(
            model_name="roundrow",
            name="status",
            field=models.TextField(
                choices=[
                    ("pending", "Pending"),
                    ("awaiting_pick", "Awaiting Pick"),
                    ("awaiting_spins", "Awaiting Spins"),
                    ("awaiting_action", "Awaiting Action"),
                    ("awaiting_table", "Awaiting Table"),
                    ("settled", "Settled"),
                ]
            ),
        ),
    ]
