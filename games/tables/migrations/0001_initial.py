import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("rules", "0001_initial"),
        ("seeds", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Table",
            fields=[
                (
                    "game",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="table",
                        serialize=False,
                        to="rules.game",
                    ),
                ),
                ("is_open", models.BooleanField(default=True, verbose_name="open")),
                ("betting_seconds", models.PositiveIntegerField(default=15)),
                ("spinning_seconds", models.PositiveIntegerField(default=15)),
                ("picking_seconds", models.PositiveIntegerField(default=10)),
                ("settled_seconds", models.PositiveIntegerField(default=5)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
            ],
            options={
                "verbose_name": "live table",
            },
        ),
        migrations.CreateModel(
            name="Spin",
            fields=[
                (
                    "commitment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="spin",
                        serialize=False,
                        to="seeds.commitment",
                    ),
                ),
                ("number", models.BigIntegerField(verbose_name="spin")),
                ("opened_at", models.DateTimeField(db_index=True, verbose_name="opened")),
                ("ends_at", models.DateTimeField()),
                ("due_at", models.DateTimeField(null=True)),
                ("rules_version", models.IntegerField()),
                ("choosing", models.BooleanField(default=False)),
                (
                    "phase",
                    models.TextField(
                        choices=[
                            ("betting", "Betting"),
                            ("spinning", "Spinning"),
                            ("picking", "Picking"),
                            ("settled", "Settled"),
                        ],
                        default="betting",
                    ),
                ),
                ("rules_hash", models.TextField()),
                ("client_seed", models.TextField(null=True)),
                ("server_seed", models.TextField(null=True)),
                ("outcome", models.TextField(null=True)),
                (
                    "table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spins",
                        to="tables.table",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="spins_due")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("table", "number"), name="spin_number_unique"),
                    models.UniqueConstraint(
                        condition=models.Q(("phase", "settled"), _negated=True),
                        fields=("table",),
                        name="one_spin_at_a_time",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("client_seed", None), ("outcome", None), ("phase", "betting"), ("server_seed", None)
                            ),
                            models.Q(
                                ("client_seed__isnull", False),
                                ("phase__in", ["spinning", "picking"]),
                                ("server_seed", None),
                            ),
                            models.Q(("choosing", False), ("client_seed__isnull", False), ("phase", "settled")),
                            _connector="OR",
                        ),
                        name="spin_shows_nothing_early",
                    ),
                ],
            },
        ),
        migrations.RunSQL("CREATE SEQUENCE tables_bet_number", "DROP SEQUENCE tables_bet_number"),
        migrations.RunSQL(
            """
            CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON tables_spin
            FOR EACH STATEMENT EXECUTE FUNCTION refuse_change_to_history();

            CREATE TRIGGER only_forward BEFORE UPDATE ON tables_spin FOR EACH ROW WHEN (
                (NEW.commitment_id, NEW.table_id, NEW.number, NEW.opened_at, NEW.rules_version, NEW.rules_hash)
                    <> (OLD.commitment_id, OLD.table_id, OLD.number, OLD.opened_at, OLD.rules_version, OLD.rules_hash)
                OR OLD.client_seed IS NOT NULL AND NEW.client_seed IS DISTINCT FROM OLD.client_seed
                OR OLD.server_seed IS NOT NULL AND NEW.server_seed IS DISTINCT FROM OLD.server_seed
                OR OLD.phase = 'settled' AND (NEW.phase <> 'settled' OR NEW.outcome IS DISTINCT FROM OLD.outcome)
                OR OLD.phase = 'picking' AND NEW.phase = 'spinning'
                OR OLD.phase <> 'betting' AND NEW.choosing AND NOT OLD.choosing
            ) EXECUTE FUNCTION refuse_change_to_history();
            """,
            "DROP TRIGGER append_only ON tables_spin; DROP TRIGGER only_forward ON tables_spin",
        ),
    ]
