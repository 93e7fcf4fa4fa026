from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("integrations", "0008_copy_feed")]

    operations = [migrations.DeleteModel("Item")]
