"""A wallet token lets whoever holds it bet from a player's wallet, so the database holds it only encrypted."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

from casino.api.realtime.identities import identities
from casino.core.usage import UsageError
from tests.support.play import command, play_all

TOKEN = "token of ada"
TABLES = ("players_session", "rounds_attempt")


@pytest.fixture
def player_owed_a_win(wallet):
    player = wallet.player()
    player.bet()
    play_all()
    return player


def tables_that_show_the_token(superuser):
    tables = superuser("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {name for (name,) in tables if superuser(f"SELECT FROM {name} t WHERE strpos(t::text, %s) > 0", TOKEN)}


def tokens_sent_by_the_win_and_a_new_bet(wallet, player, send_due):
    wallet.calls.clear()
    send_due()
    player.bet()
    return [(kind, call["token"]) for kind, call in wallet.calls]


def store_as_the_first_release_did(superuser):
    for table in TABLES:
        superuser(f"UPDATE {table} SET wallet_token = %s", TOKEN)


def run_the_migration():
    name = "0004_encrypt_wallet_tokens"
    apps = MigrationLoader(connection).project_state(("integrations", name)).apps
    with transaction.atomic():
        migration = import_module(f"casino.integrations.migrations.{name}")
        migration.encrypt_wallet_tokens(apps, SimpleNamespace(connection=connection))


def test_no_table_shows_a_token_and_the_wallet_still_gets_it(wallet, player_owed_a_win, superuser, send_due):
    assert tables_that_show_the_token(superuser) == set()
    assert tokens_sent_by_the_win_and_a_new_bet(wallet, player_owed_a_win, send_due) == [("win", TOKEN), ("bet", TOKEN)]


def test_tokens_outlast_the_dropping_of_an_old_key(wallet, player_owed_a_win, send_due, settings):
    settings.SEED_KEYS = ["n" * 64, *settings.SEED_KEYS]
    command("seeds", "reencrypt")
    settings.SEED_KEYS = settings.SEED_KEYS[:1]
    assert tokens_sent_by_the_win_and_a_new_bet(wallet, player_owed_a_win, send_due) == [("win", TOKEN), ("bet", TOKEN)]


def test_the_migration_encrypts_tokens_stored_in_plain_text(wallet, player_owed_a_win, superuser, send_due):
    store_as_the_first_release_did(superuser)
    assert tables_that_show_the_token(superuser) == set(TABLES)
    run_the_migration()
    assert tables_that_show_the_token(superuser) == set()
    assert tokens_sent_by_the_win_and_a_new_bet(wallet, player_owed_a_win, send_due) == [("win", TOKEN), ("bet", TOKEN)]


def test_the_migration_refuses_keys_that_are_not_the_databases(player_owed_a_win, superuser, settings):
    store_as_the_first_release_did(superuser)
    settings.SEED_KEYS = ["x" * 64]
    with pytest.raises(UsageError, match="encrypted with another key"):
        run_the_migration()
    assert tables_that_show_the_token(superuser) == set(TABLES)


def test_a_damaged_token_ends_its_own_session_and_holds_up_no_win(
    wallet, player_owed_a_win, superuser, send_due, monkeypatch
):
    monkeypatch.setattr(identities, "_remembered", {})  # as in a web process that never saw the undamaged token
    for table in TABLES:
        superuser(f"UPDATE {table} SET wallet_token = 'damaged'")
    send_due()
    assert (player_owed_a_win.bet().refusal, wallet.wins) == ((401, "unauthenticated"), 1)
    assert wallet.player("bob").bet().status == 202


@pytest.mark.parametrize("asked", [{}, {"wallet_token": None}, {"wallet_token": ""}])
def test_a_wallet_brands_session_needs_a_token(wallet, asked):
    answer = wallet.operator.launch(wallet.operator.enrol(), **asked)
    assert (answer.refusal, list(answer["errors"])) == ((400, "invalid"), ["wallet_token"])
