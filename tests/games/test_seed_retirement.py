import secrets

import pytest

from casino.core import clock
from casino.core.usage import UsageError
from games.rounds.seed_retirement import reveal_finished
from games.seeds.vault import require_right_keys
from tests.support.audit import audit_what_is_new, findings
from tests.support.play import command, play_all, play_rounds
from tests.support.slots import Bonus
from tests.support.tables import LiveTable


def test_retiring_replaces_both_seeds_closes_betting_finishes_a_bonus_and_then_reveals_its_pair(player):
    bonus, table = Bonus(), LiveTable()
    [settled], before = play_rounds(player, 1), player.get("seeds").body
    assert "until a round ends: 1" in command("seeds", "retire")[1]
    after = player.get("seeds").body
    assert not {after["server_seed_hash"], after["next_server_seed_hash"]} & set(before.values())
    assert player.get(f"rounds/{settled}")["fairness"]["server_seed"]
    assert table.bet(player).refusal == (409, "betting_closed")

    reveal_finished(clock.now())
    assert (bonus.round["fairness"]["server_seed"], findings()) == (None, set())
    assert bonus.pick(1).refusal == (409, "already_chosen")
    play_all(), reveal_finished(clock.now()), play_rounds(bonus.player, 1)
    bonus.assert_paid_once(0)
    assert bonus.player.post("seeds/rotate").status == 200
    assert bonus.round["fairness"]["server_seed"] == bonus.seeds.server_seed
    assert audit_what_is_new() == findings() == set()


def test_once_seeds_are_encrypted_again_the_old_key_can_go(casino, settings):
    bonus, [old], new = Bonus(), settings.SEED_KEYS, secrets.token_hex(32)
    require_right_keys()
    settings.SEED_KEYS = [new]
    with pytest.raises(UsageError, match="another key"):
        command("seeds", "reencrypt")
    settings.SEED_KEYS = [new, old]
    command("seeds", "reencrypt")
    settings.SEED_KEYS = [new]
    bonus.pick(1), bonus.spins(100), play_all()
    bonus.assert_paid_once(1)
    assert findings() == set()
