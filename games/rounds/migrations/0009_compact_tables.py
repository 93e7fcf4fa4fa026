"""Creates the compact tables for rounds, empty. The next two migrations fill them, and drop the old ones."""

from typing import Any

from django.db import migrations, models
from django.db.models import F, Q

from casino.core.table_rebuilds import create_partitions

# Columns are in order of alignment, so that a row has no padding between them.
CREATE_TABLES = """
    ALTER TABLE rounds_round RENAME TO rounds_round_old;
    CREATE TABLE rounds_commit (
        round uuid, player_id uuid, at timestamptz, seed_id bigint, rules_id integer, seq integer, settles boolean,
        head bytea, events bytea
    ) PARTITION BY RANGE (round);
    CREATE TABLE rounds_settledround (
        id uuid, player_id uuid, seed_id bigint, nonce bigint, stake bigint, payout bigint, created_at timestamptz,
        settled_at timestamptz, table_spin bigint, table_seq bigint, rules_version integer, seq integer,
        external boolean, free_rounds uuid, game text, currency text, head bytea, finisher text, finished_by text
    ) PARTITION BY RANGE (id);
    -- Most of this table's rows live for milliseconds, so it is vacuumed by their number, however small it is.
    CREATE TABLE rounds_openround (
        id uuid, player_id uuid, seed_id bigint, nonce bigint, stake bigint, created_at timestamptz,
        due_at timestamptz, expires_at timestamptz, table_spin bigint, table_seq bigint, rules_version integer,
        seq integer, failures integer, external boolean, free_rounds uuid, game text, currency text, status text,
        head bytea, finisher text, finished_by text
    ) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000)
"""
ACTORS = [("player", "Player"), ("worker", "Worker"), ("support", "Support"), ("expiry", "Expiry")]
STATUSES = [
    ("pending", "Pending"),
    ("awaiting_pick", "Awaiting Pick"),
    ("awaiting_spins", "Awaiting Spins"),
    ("awaiting_action", "Awaiting Action"),
    ("awaiting_table", "Awaiting Table"),
    ("settled", "Settled"),
]


def summary_fields() -> list[tuple[str, Any]]:
    unchecked: dict[str, Any] = {
        "db_constraint": False,
        "db_index": False,
        "on_delete": models.DO_NOTHING,
        "related_name": "+",
    }
    return [
        ("id", models.UUIDField(primary_key=True, serialize=False)),
        ("player", models.ForeignKey(to="players.player", **unchecked)),
        ("seed", models.ForeignKey(to="seeds.commitment", to_field="number", null=True, **unchecked)),
        ("nonce", models.BigIntegerField()),
        ("stake", models.BigIntegerField()),
        ("created_at", models.DateTimeField(verbose_name="placed")),
        ("table_spin", models.BigIntegerField(null=True)),
        ("table_seq", models.BigIntegerField(null=True)),
        ("rules_version", models.IntegerField()),
        ("seq", models.IntegerField()),
        ("external", models.BooleanField()),
        ("free_rounds", models.UUIDField(null=True)),
        ("game", models.TextField()),
        ("currency", models.TextField()),
        ("head", models.BinaryField()),
        ("finisher", models.TextField(choices=ACTORS, null=True)),
        ("finished_by", models.TextField(choices=ACTORS, null=True)),
    ]


NEW_MODELS = [
    migrations.DeleteModel("OpenRound"),
    migrations.DeleteModel("RoundEvent"),
    migrations.DeleteModel("RoundRow"),
    migrations.CreateModel(
        name="RoundRow",
        fields=[("id", models.UUIDField(primary_key=True, serialize=False))],
        options={"db_table": "rounds_round", "managed": False, "verbose_name": "round"},
    ),
    migrations.CreateModel(
        name="Commit",
        fields=[
            (
                "pk",
                models.CompositePrimaryKey(
                    "round", "seq", blank=True, editable=False, primary_key=True, serialize=False
                ),
            ),
            ("round", models.UUIDField()),
            ("player_id", models.UUIDField()),
            ("at", models.DateTimeField()),
            ("seed_id", models.BigIntegerField(null=True)),
            ("rules_id", models.IntegerField(null=True)),
            ("seq", models.IntegerField()),
            ("settles", models.BooleanField()),
            ("head", models.BinaryField()),
            ("events", models.BinaryField()),
        ],
        options={"abstract": False},
    ),
    migrations.CreateModel(
        name="SettledRound",
        fields=[*summary_fields(), ("payout", models.BigIntegerField()), ("settled_at", models.DateTimeField())],
        options={
            "indexes": [
                models.Index(name="settled_of_player", fields=["player", "id"]),
                models.Index(name="settled_of_game", fields=["game", "id"]),
                models.Index(name="settled_of_seed", fields=["seed", "nonce"]),
                models.Index(name="settled_of_grant", fields=["free_rounds"], condition=Q(free_rounds__isnull=False)),
                models.Index(
                    name="settled_large_wins",
                    fields=["id"],
                    condition=Q(payout__gte=F("stake") * 50) | Q(payout__gte=100_000),
                ),
            ]
        },
    ),
    migrations.CreateModel(
        name="OpenRound",
        fields=[
            *summary_fields(),
            ("status", models.TextField(choices=STATUSES)),
            ("due_at", models.DateTimeField(null=True)),
            ("expires_at", models.DateTimeField(null=True)),
            ("failures", models.IntegerField()),
        ],
        options={
            "indexes": [
                models.Index(name="solo_rounds_due", fields=["due_at"], condition=Q(table_spin__isnull=True)),
                models.Index(name="live_bets_due", fields=["seed", "due_at"], condition=~Q(table_spin__isnull=True)),
            ],
            "constraints": [
                models.UniqueConstraint(
                    name="one_open_round_for_each_game", fields=["player", "game", "table_spin"], nulls_distinct=False
                ),
                models.UniqueConstraint(
                    name="open_nonce_used_once", fields=["seed", "nonce", "table_seq"], nulls_distinct=False
                ),
                models.CheckConstraint(
                    name="open_round_is_due", condition=~Q(status="settled") & Q(due_at__isnull=False)
                ),
            ],
        },
    ),
]


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0005_partitions"),
        ("players", "0009_external_id_search"),
        ("rounds", "0008_name_wallet_debits"),
        ("rules", "0001_initial"),
        ("seeds", "0004_number_commitments"),
        ("verification", "0008_commit_log"),  # the last migration that reads the old tables
    ]

    operations = [
        migrations.RunSQL(CREATE_TABLES, state_operations=NEW_MODELS),
        create_partitions("rounds_commit", old_table="rounds_roundevent", old_key="round"),
        create_partitions("rounds_settledround", old_table="rounds_round_old", old_key="id"),
    ]
