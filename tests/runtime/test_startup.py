"""What web and worker processes refuse, and what they mend, when they start."""

import secrets

import pytest

from casino.core import key_users, redis
from casino.core.usage import UsageError
from casino.runtime import demo, startup
from games.rules.models import Calculation
from games.rules.operations import with_stale_prices
from games.rules.queries import published
from games.seeds.vault import require_right_keys
from tests.support.api import Caller, new_player
from tests.support.play import command
from tests.support.processes import eventually


@pytest.mark.parametrize(
    ("host", "changed", "is_refused"),
    [
        ("127.0.0.1", {}, False),
        ("::1", {}, False),
        ("0.0.0.0", {}, True),
        ("0.0.0.0", {"DEBUG": False}, False),
        ("127.0.0.1", {"PROXIES": 1}, True),
        ("127.0.0.1", {"SECURE_PROXY_SSL_HEADER": ("HTTP_X_FORWARDED_PROTO", "https")}, True),
        ("127.0.0.1", {"ALLOWED_HOSTS": ["localhost", "casino.example"]}, True),
    ],
)
def test_debug_pages_are_served_only_to_this_machine(settings, host, changed, is_refused):
    for name, value in {"DEBUG": True, "ALLOWED_HOSTS": ["localhost", "127.0.0.1", "[::1]"], **changed}.items():
        setattr(settings, name, value)
    if is_refused:
        with pytest.raises(UsageError, match="CASINO_DEBUG shows secrets"):
            startup.require_private_if_debugging(host)
    else:
        startup.require_private_if_debugging(host)


def test_the_demo_is_refused_in_production_and_where_there_are_players(casino, settings):
    demo.require_no_real_casino()
    new_player()
    with pytest.raises(UsageError, match="already has players"):
        demo.require_no_real_casino()
    command("staff", "demo-operator", "--role=operator")  # as if the demo had come first
    demo.require_no_real_casino()
    settings.PRODUCTION = True
    with pytest.raises(UsageError, match="CASINO_PRODUCTION"):
        demo.require_no_real_casino()


@pytest.mark.slow
def test_a_price_from_other_code_is_worked_out_again_before_it_is_shown(casino, processes):
    keno = Calculation.objects.get(key=published("keno").rules_hash)
    Calculation.objects.filter(key=published("bingo").rules_hash).update(answer=keno.answer, code_hash="earlier code")
    assert [version.game_id for version in with_stale_prices()] == ["bingo"]
    [bet] = Caller(server=processes.web()).get("games/bingo")["returns"]
    assert (bet["rtp"], with_stale_prices().exists()) == ("2871662235810853/2970818879419950", False)


@pytest.mark.slow
def test_a_key_cannot_be_let_go_while_a_process_still_encrypts_with_it(casino, processes, settings, monkeypatch):
    [old], new = settings.SEED_KEYS, secrets.token_hex(32)
    processes.web(CASINO_SEED_KEYS=f"{old},{new}")
    settings.SEED_KEYS = [new, old]
    with monkeypatch.context() as patch:
        patch.setattr(key_users, "ENTRY_SECONDS", 0)  # so that it does not wait for the entry to expire
        with pytest.raises(UsageError, match="still encrypts with an earlier key: web on"):
            command("seeds", "reencrypt")
    settings.SEED_KEYS = [new]
    with pytest.raises(UsageError, match="another key"):
        require_right_keys()

    processes.last.terminate()
    eventually(lambda: processes.last.poll() is not None)
    settings.SEED_KEYS = [new, old]
    assert "no longer needed" in command("seeds", "reencrypt")[1]
    settings.SEED_KEYS = [new]
    require_right_keys()


def test_no_key_is_let_go_while_redis_cannot_say_who_uses_it(casino, settings, monkeypatch):
    settings.SEED_KEYS = [secrets.token_hex(32), *settings.SEED_KEYS]
    monkeypatch.setattr(redis, "problem", lambda: "Redis is not answering.")
    with pytest.raises(UsageError, match="Keep every key"):
        command("seeds", "reencrypt")
