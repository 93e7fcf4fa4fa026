from uuid import uuid4

import psycopg
import pytest
from django.apps import apps
from django.core.management import call_command

from casino.core import clock
from casino.core.deployment import check_postgresql
from casino.core.history import History
from casino.integrations import publishing
from games.books.models import ImportedMode
from games.rounds import wallet_debits
from games.tables.models import BeaconChain
from tests.support.brands import Operator
from tests.support.hall import Hall
from tests.support.jackpots import MEGA, brand_with, count, played
from tests.support.play import command, play_rounds

HISTORY = {
    "books_importedmode": "digest",
    "core_idempotencykey": "resource",
    "core_stafflogentry": "reason",
    "integrations_feedrun": "type",
    "jackpots_tally": "award",
    "ledger_transfer": "amount",
    "rounds_commit": "events",
    "rounds_walletcall": "answer",
    "rules_rulesversion": "document",
    "seeds_commitment": "hash",
    "seeds_reveal": "server_seed",
    "seeds_seedpair": "client_seed",
    "tables_beaconchain": "parameters",
    "tables_spinpot": "entries",
    "verification_checkpoint": "root",
    "verification_signedtotals": "salt",
}


def changes_to(table):
    column = HISTORY[table]
    return [f"UPDATE {table} SET {column} = {column}", f"DELETE FROM {table}", f"TRUNCATE {table} CASCADE"]


def test_every_history_table_is_listed_here():
    assert {model._meta.db_table for model in apps.get_models() if issubclass(model, History)} == set(HISTORY)


@pytest.mark.parametrize(("role", "refusal"), [("casino", "permission denied"), ("casino_owner", "is history")])
def test_history_cannot_be_updated_deleted_or_truncated(player, postgres, role, refusal):
    play_rounds(player, 1)
    player.post("seeds/rotate")
    wallet_debits.log_sql([wallet_debits.Call(uuid4(), uuid4(), clock.now(), 1, "bet", "RS_OK", None)]).run()
    BeaconChain.objects.create(hash="a chain", parameters={})
    ImportedMode.objects.create(digest="a mode", imported_at=clock.now())
    played(Operator.of(**brand_with(MEGA)).player(funds=1000)), count()
    (hall := Hall()).buy(player), hall.play_out()
    command("checkpoint"), publishing.catch_up(clock.now())
    with psycopg.connect(postgres.url(role), autocommit=True) as connection:
        for table in HISTORY:
            for change in changes_to(table):
                with pytest.raises(psycopg.errors.InsufficientPrivilege, match=refusal):
                    connection.execute(change)
            assert connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] > 0


@pytest.mark.parametrize(
    "escape",
    [
        "ALTER TABLE ledger_transfer DISABLE TRIGGER append_only",
        "DROP TRIGGER append_only ON ledger_transfer",
        "DROP TABLE ledger_transfer",
        "DROP FUNCTION refuse_change_to_history CASCADE",
        "SET session_replication_role = replica",
    ],
)
def test_the_application_cannot_switch_the_guards_off(casino, postgres, escape):
    with psycopg.connect(postgres.url("casino")) as connection, pytest.raises(psycopg.errors.InsufficientPrivilege):
        connection.execute(escape)


def test_a_nonce_that_has_been_used_cannot_be_offered_again(player, postgres):
    play_rounds(player, 2)
    with psycopg.connect(postgres.url("casino")) as connection, pytest.raises(psycopg.errors.InsufficientPrivilege):
        connection.execute("UPDATE seeds_currentpair SET nonce = 1")
    player.post("seeds/rotate")
    assert player.get("seeds")["nonce"] == 0


def test_the_deploy_check_is_content_with_two_roles(casino):
    assert check_postgresql() == []


def test_the_migrations_match_the_models(casino, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes" in capsys.readouterr().out
