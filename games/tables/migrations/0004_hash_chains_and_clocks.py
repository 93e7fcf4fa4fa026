"""Adds the tables' hash chains, the phase `running`, and the clock of a spin that is in that phase."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seeds", "0005_drop_pattern_indexes"),
        ("tables", "0003_several_relays"),
    ]

    operations = [
        migrations.CreateModel(
            name="HashChain",
            fields=[
                ("commitment", models.TextField(primary_key=True, serialize=False)),
                ("first_spin", models.BigIntegerField()),
                ("length", models.IntegerField()),
                (
                    "ending",
                    models.TextField(
                        choices=[
                            ("used_up", "All its seeds were used"),
                            ("seeds_retired", "Every seed was retired"),
                            ("beacon_changed", "The table's beacon was changed"),
                        ],
                        null=True,
                    ),
                ),
                ("last_spin", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SpinClock",
            fields=[
                (
                    "spin",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="clock",
                        serialize=False,
                        to="tables.spin",
                    ),
                ),
                ("tick_length", models.DurationField()),
                ("tick", models.IntegerField(default=0)),
                ("tick_at", models.DateTimeField(null=True)),
                ("outcome", models.TextField()),
                ("is_over", models.BooleanField(default=False)),
                ("interrupted_tick", models.IntegerField(default=0)),
                ("players", models.IntegerField(default=0)),
                ("players_in", models.IntegerField(default=0)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="spin",
            name="spin_shows_nothing_early",
        ),
        migrations.AlterField(
            model_name="spin",
            name="phase",
            field=models.TextField(
                choices=[
                    ("betting", "Betting"),
                    ("spinning", "Spinning"),
                    ("picking", "Picking"),
                    ("running", "Running"),
                    ("settled", "Settled"),
                ],
                default="betting",
            ),
        ),
        migrations.AddField(
            model_name="hashchain",
            name="links",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="seeds.commitment"
            ),
        ),
        migrations.AddField(
            model_name="hashchain",
            name="table",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="hash_chains",
                to="tables.table",
            ),
        ),
        migrations.AddField(
            model_name="spin",
            name="hash_chain",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.hashchain",
            ),
        ),
        migrations.AddConstraint(
            model_name="spin",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("client_seed", None), ("outcome", None), ("phase", "betting"), ("server_seed", None)),
                    models.Q(
                        ("client_seed__isnull", False),
                        ("phase__in", ["spinning", "picking", "running"]),
                        ("server_seed", None),
                    ),
                    models.Q(("choosing", False), ("client_seed__isnull", False), ("phase", "settled")),
                    _connector="OR",
                ),
                name="spin_shows_nothing_early",
            ),
        ),
        migrations.AddConstraint(
            model_name="hashchain",
            constraint=models.UniqueConstraint(fields=("table", "first_spin"), name="chain_begins_once"),
        ),
        migrations.AddConstraint(
            model_name="hashchain",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ending", None)), fields=("table",), name="one_chain_at_a_time"
            ),
        ),
        migrations.RunSQL(
            """
            CREATE TRIGGER hash_chain_is_committed BEFORE UPDATE ON tables_spin FOR EACH ROW WHEN (
                NEW.hash_chain_id IS DISTINCT FROM OLD.hash_chain_id
            ) EXECUTE FUNCTION refuse_change_to_history();

            CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON tables_hashchain
            FOR EACH STATEMENT EXECUTE FUNCTION refuse_change_to_history();

            CREATE TRIGGER only_ends BEFORE UPDATE ON tables_hashchain FOR EACH ROW WHEN (
                (NEW.commitment, NEW.table_id, NEW.first_spin, NEW.length, NEW.links_id)
                    <> (OLD.commitment, OLD.table_id, OLD.first_spin, OLD.length, OLD.links_id)
                OR OLD.ending IS NOT NULL
            ) EXECUTE FUNCTION refuse_change_to_history();

            CREATE TRIGGER only_forward BEFORE UPDATE ON tables_spinclock FOR EACH ROW WHEN (
                NEW.tick < OLD.tick OR OLD.is_over AND (NOT NEW.is_over OR NEW.tick <> OLD.tick)
            ) EXECUTE FUNCTION refuse_change_to_history();
            """,
            "DROP TRIGGER hash_chain_is_committed ON tables_spin",
        ),
    ]
