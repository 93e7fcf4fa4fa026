from django.db import migrations, models

# Every brand's days have been in UTC. The counts of players are kept, and the workers count the scores from the bundles.
MOVE_TO_CALENDARS = """
    INSERT INTO verification_calendar (brand, time_zone, is_current, bundles_before, uncounted_through)
    SELECT slug, 'UTC', true, last, last FROM players_brand, (SELECT max(id) AS last FROM verification_bundle) AS bundles
    WHERE last IS NOT NULL;

    ALTER TABLE verification_visit RENAME TO old_visits;
    ALTER TABLE old_visits DROP CONSTRAINT verification_visit_pkey;
    CREATE TABLE verification_visit (calendar bigint NOT NULL, day date NOT NULL, player uuid NOT NULL);
    INSERT INTO verification_visit SELECT calendar.id, day, player FROM old_visits
        JOIN players_player ON players_player.id = player JOIN verification_calendar AS calendar ON brand = brand_id;
    DROP TABLE old_visits;
    ALTER TABLE verification_visit ADD PRIMARY KEY (calendar, day, player);

    UPDATE verification_playerday AS counted SET calendar = calendar.id
    FROM verification_calendar AS calendar WHERE calendar.brand = counted.brand;
    DELETE FROM verification_playerday WHERE calendar IS NULL;
"""


def key(*names: str) -> tuple[str, models.CompositePrimaryKey]:
    return "pk", models.CompositePrimaryKey(*names, blank=True, editable=False, primary_key=True, serialize=False)


def coins() -> "models.DecimalField[int, int]":
    return models.DecimalField(decimal_places=0, default=0, max_digits=40)


class Migration(migrations.Migration):
    dependencies = [("verification", "0010_leases"), ("players", "0009_external_id_search")]

    operations = [
        migrations.CreateModel(
            name="Calendar",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("brand", models.TextField()),
                ("time_zone", models.TextField()),
                ("is_current", models.BooleanField(default=True)),
                ("bundles_before", models.BigIntegerField(default=0)),
                ("uncounted_through", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(is_current=True), fields=("brand",), name="one_current_calendar"
                    )
                ]
            },
        ),
        migrations.CreateModel(
            name="GameShift",
            fields=[
                ("rounds", models.BigIntegerField(default=0)),
                ("staked", coins()),
                ("paid", coins()),
                ("free_rounds", models.BigIntegerField(default=0)),
                ("free_staked", coins()),
                ("free_paid", coins()),
                key("calendar", "currency", "day", "game", "brands_day"),
                ("calendar", models.BigIntegerField()),
                ("currency", models.TextField()),
                ("day", models.DateField()),
                ("game", models.TextField()),
                ("brands_day", models.DateField()),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="CoinShift",
            fields=[
                key("calendar", "currency", "day", "kind", "brands_day"),
                ("calendar", models.BigIntegerField()),
                ("currency", models.TextField()),
                ("day", models.DateField()),
                ("kind", models.TextField()),
                ("brands_day", models.DateField()),
                ("coins", coins()),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                key("calendar", "currency", "game", "day", "player"),
                ("calendar", models.BigIntegerField()),
                ("staked", models.BigIntegerField()),
                ("paid", models.BigIntegerField()),
                ("multiplier", models.FloatField()),
                ("player", models.UUIDField()),
                ("day", models.DateField()),
                ("currency", models.TextField()),
                ("game", models.TextField()),
            ],
        ),
        migrations.AddField("playerday", "calendar", models.BigIntegerField(null=True)),
        migrations.RunSQL(
            MOVE_TO_CALENDARS,
            state_operations=[
                migrations.DeleteModel("Visit"),
                migrations.CreateModel(
                    name="Visit",
                    fields=[
                        key("calendar", "day", "player"),
                        ("calendar", models.BigIntegerField()),
                        ("day", models.DateField()),
                        ("player", models.UUIDField()),
                    ],
                ),
            ],
        ),
        migrations.AlterField("playerday", "calendar", models.BigIntegerField()),
        migrations.RemoveConstraint("playerday", "one_count_of_players_a_day"),
        migrations.RemoveIndex("playerday", "player_days_of_a_brand"),
        migrations.RemoveField("playerday", "brand"),
        migrations.AddConstraint(
            "playerday", models.UniqueConstraint(fields=("calendar", "day"), name="one_count_of_players_a_day")
        ),
    ]
