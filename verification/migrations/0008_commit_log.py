from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("integrations", "0006_commit_log"), ("verification", "0007_bounded_statements")]

    operations = [migrations.DeleteModel("Unaudited")]
