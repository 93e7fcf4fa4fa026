import hashlib

import pytest

from casino.core.usage import UsageError
from games.rounds.models import RoundRow
from games.seeds.vault import read_server_seed, require_right_keys
from tests.support.api import new_player
from tests.support.dumps import everything_stored
from tests.support.play import play_rounds, publish_bingo, vector_player
from tests.support.vectors import vector

BINGO = vector("bingo")
VERIFY = {"game": "bingo", "rules_version": 1, "stake": 100, "nonce": 0}
VERIFY |= {"server_seed": BINGO["server_seed"], "client_seed": BINGO["client_seed"]}


def test_rotating_reveals_the_seed_and_moves_to_the_one_promised(player):
    before = player.get("seeds")
    round_ids = play_rounds(player, 2)
    rotated = player.post("seeds/rotate", {"client_seed": "  kept exactly 🎲 "})
    revealed, current = rotated["revealed"], rotated["current"]
    assert hashlib.sha256(revealed["server_seed"].encode()).hexdigest() == before["server_seed_hash"]
    assert (revealed["client_seed"], revealed["rounds"]) == (before["client_seed"], 2)
    assert (current["server_seed_hash"], current["nonce"]) == (before["next_server_seed_hash"], 0)
    assert current["client_seed"] == "  kept exactly 🎲 "
    for round_id in round_ids:
        round_ = player.get(f"rounds/{round_id}")
        assert player.post("verify", VERIFY | round_["fairness"])["outcome"] == round_["outcome"]


def test_history_lists_revealed_pairs_newest_first(player):
    first_client_seed = player.get("seeds")["client_seed"]
    revealed = [player.post("seeds/rotate")["revealed"] for _ in range(3)]
    assert player.everything("seeds/history?limit=2") == revealed[::-1]
    assert player.get("seeds")["client_seed"] == first_client_seed != new_player().get("seeds")["client_seed"]


def test_naming_the_seed_makes_a_retry_harmless(player):
    request = {"server_seed_hash": player.get("seeds")["server_seed_hash"], "client_seed": "mine"}
    first = player.post("seeds/rotate", request)
    assert player.post("seeds/rotate", request).body == first.body
    assert new_player().post("seeds/rotate", request).refusal == (400, "invalid")
    upcoming = {"server_seed_hash": first["current"]["next_server_seed_hash"]}
    assert player.post("seeds/rotate", upcoming).refusal == (400, "invalid")
    assert len(player.get("seeds/history")["results"]) == 1


def test_rotation_waits_for_an_open_round(player):
    round_id = player.bet()["id"]
    refused = player.post("seeds/rotate")
    assert (refused.refusal, refused["round"]) == ((409, "round_open"), round_id)


@pytest.mark.parametrize("client_seed", ["", "x" * 65, "a\nb", "a\x85", "\0", "\udc00", 12], ids=ascii)
def test_a_bad_client_seed_rotates_nothing(player, client_seed):
    assert player.post("seeds/rotate", {"client_seed": client_seed}).refusal == (400, "invalid")
    assert player.get("seeds/history")["results"] == []


def test_a_second_key_is_refused_even_before_the_first_seed(casino, settings):
    require_right_keys()
    settings.SEED_KEYS = ["n" * 32]
    with pytest.raises(UsageError, match="encrypted with another key"):
        require_right_keys()


def test_secrets_are_in_no_table_and_no_answer(operator, postgres):
    player = vector_player()
    [round_id] = play_rounds(player, 1)
    paths = ("me", "seeds", "seeds/history", "rounds", f"rounds/{round_id}/events", "wallet/entries")
    answers = str([player.get(path).body for path in paths])
    dump = everything_stored(postgres)
    assert round_id in dump
    for secret in (BINGO["server_seed"], "2" * 64, player.token, operator.token, "a long password"):
        assert secret not in answers + dump
        assert secret.encode().hex() not in dump


def test_old_seeds_open_with_any_listed_key_and_no_other(casino, settings):
    committed = vector_player().get("seeds")["server_seed_hash"]
    require_right_keys()
    old_keys, settings.SEED_KEYS = settings.SEED_KEYS, ["n" * 32]
    with pytest.raises(UsageError, match="encrypted with another key"):
        require_right_keys()
    settings.SEED_KEYS = ["n" * 32, *old_keys]
    require_right_keys()
    assert read_server_seed(committed) == BINGO["server_seed"]


@pytest.mark.parametrize("case", BINGO["rounds"], ids=lambda case: f"nonce {case['nonce']}")
def test_verify_gives_the_vectors_under_the_version_named(anyone, case):
    publish_bingo(balls=37)
    verified = anyone.post("verify", VERIFY | {"nonce": case["nonce"], "choice": BINGO["choice"]})
    seed_hash = vector("stream")["server_seed_hash"]
    assert verified.body == {"server_seed_hash": seed_hash, "stake": 100, "outcome": case["outcome"]}


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"client_seed": ""}, 200),
        ({"client_seed": "x" * 256}, 400),
        ({"server_seed": "A" * 64}, 400),
        ({"server_seed_hash": "0" * 64}, 400),
        ({"nonce": -1}, 400),
        ({"rules_version": 2**40}, 404),
    ],
)
def test_verify_checks_its_input(anyone, changes, status):
    assert anyone.post("verify", VERIFY | changes).status == status


def test_practice_reveals_its_seeds_and_stores_nothing(player):
    played = player.post("practice", {"game": "bingo", "stake": 100, "choice": 2})
    assert (played.status, played["practice"], played["rules_version"]) == (200, True, 1)
    assert player.post("verify", VERIFY | played["fairness"])["outcome"] == played["outcome"]
    assert (player.balance, RoundRow.objects.count()) == (10_000, 0)


def test_games_publish_their_rules_and_returns(anyone):
    publish_bingo(name="Second")
    first = anyone.get("games/bingo/versions/1?stake=100&rounds_per_hour=200")
    assert (first["rules"], first["rules_hash"], first["enabled"]) == (BINGO["rules"], BINGO["rules_hash"], True)
    [bet] = first["returns"]
    assert (bet["rtp"], round(bet["cost_per_hour"], 2)) == (BINGO["rtp"]["stake"], 667.54)
    assert anyone.get("games/bingo")["version"] == 2
    assert anyone.get("games/bingo").body in anyone.everything("games?limit=1")
    for missing in ("games/poker", "games/%00", "games/bingo/versions/0", f"games/bingo/versions/{10**30}"):
        assert anyone.get(missing).refusal == (404, "not_found")
