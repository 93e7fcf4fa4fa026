from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0002_beacons"),
    ]

    operations = [
        migrations.AddField(
            model_name="table",
            name="relay_urls",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.RunSQL("UPDATE tables_table SET relay_urls = jsonb_build_array(relay_url) WHERE relay_url <> ''"),
        migrations.RemoveField(
            model_name="table",
            name="relay_url",
        ),
    ]
