from typing import Any

from django.db import migrations, models
from django.db.models import F

from casino.players.usernames import skeleton


def fill_in(apps: Any, schema_editor: Any) -> None:
    """Of names that look alike, one holds the skeleton. All go on working."""
    players = apps.get_model("players", "Player").objects.using(schema_editor.connection.alias)
    players.filter(username__regex="^[ -~]+$").update(skeleton=F("folded_username"))
    others = players.filter(skeleton=None).exclude(username=None).order_by("id")
    for player_id, username in others.values_list("id", "username"):
        if not players.filter(skeleton=(shape := skeleton(username))).exists():
            players.filter(id=player_id).update(skeleton=shape)


class Migration(migrations.Migration):
    dependencies = [("players", "0003_operator_key_approval")]

    operations = [
        migrations.AddField(model_name="player", name="skeleton", field=models.TextField(null=True, unique=True)),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
        # Or the index that Django makes last would find the updates' checks still pending.
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE", migrations.RunSQL.noop),
    ]
