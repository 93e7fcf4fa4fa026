import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="housesettings",
            name="play_stopped",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="housesettings",
            name="second_factor_required",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="operatorkey",
            name="revoked_at",
            field=models.DateTimeField(null=True, verbose_name="revoked"),
        ),
        migrations.AddField(
            model_name="player",
            name="excluded_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="last_used_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name="operatorkey",
            name="created_at",
            field=models.DateTimeField(verbose_name="made"),
        ),
        migrations.AlterField(
            model_name="player",
            name="date_of_birth",
            field=models.DateField(null=True),
        ),
        migrations.AlterField(
            model_name="player",
            name="status",
            field=models.TextField(
                choices=[("active", "Active"), ("blocked", "Blocked"), ("closed", "Closed")], default="active"
            ),
        ),
        migrations.CreateModel(
            name="Adjustment",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("amount", models.BigIntegerField()),
                ("reason", models.TextField()),
                ("asked_by", models.TextField()),
                ("asked_at", models.DateTimeField(verbose_name="asked")),
                ("decided_by", models.TextField(blank=True)),
                (
                    "status",
                    models.TextField(
                        choices=[("waiting", "Waiting"), ("applied", "Applied"), ("rejected", "Rejected")],
                        default="waiting",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="adjustments", to="players.player"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LimitRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.TextField(choices=[("stake", "Stake"), ("loss", "Loss"), ("minutes", "Minutes")])),
                ("period", models.TextField(choices=[("day", "Day"), ("week", "Week"), ("month", "Month")])),
                ("amount", models.BigIntegerField()),
                ("pending_amount", models.BigIntegerField(null=True)),
                ("pending_at", models.DateTimeField(null=True)),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="limits",
                        to="players.player",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("player", "kind", "period"), name="one_limit_of_a_kind")
                ],
            },
        ),
        migrations.RunSQL(
            """
            CREATE FUNCTION keep_self_exclusion() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                RAISE EXCEPTION 'A self-exclusion cannot be shortened' USING ERRCODE = 'insufficient_privilege';
            END $$;
            CREATE TRIGGER keep_self_exclusion BEFORE UPDATE ON players_player FOR EACH ROW
            WHEN (OLD.excluded_until > now() AND coalesce(NEW.excluded_until, now()) < OLD.excluded_until)
            EXECUTE FUNCTION keep_self_exclusion();
            """,
            "DROP FUNCTION keep_self_exclusion CASCADE",
        ),
    ]
