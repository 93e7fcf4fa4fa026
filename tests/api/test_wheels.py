"""Wheels played alone."""

from datetime import timedelta
from unittest.mock import patch

import pytest

from casino.core import clock
from games.sdk.stream import Stream
from tests.support.api import new_player
from tests.support.play import command, play_all
from tests.support.slots import publish_rules
from tests.support.tables import EVERY_SPOT, FEATURES, GAME, outcome_of, seed_landing_on

SEALED = {"prizes": None, "stops": None, "choice": None, "prize": None}


@pytest.fixture
def landing(casino):
    publish_rules(FEATURES)

    def play(spot, bets=EVERY_SPOT):
        seeds = seed_landing_on(spot, "mine", 0)
        server_seeds = iter([seeds.server_seed, "2" * 64])
        with (
            patch("games.seeds.vault.new_server_seed", lambda: next(server_seeds)),
            patch("games.seeds.operations.new_client_seed", lambda: "mine"),
        ):
            player = new_player()
        path = f"rounds/{player.bet(None, GAME, bets=bets)['id']}"
        play_all()
        return player, path, seeds

    return play


@pytest.mark.parametrize("spot", ["1", "flip", "drop"])
def test_a_spin_with_no_choice_settles_at_once_and_names_its_stop(landing, spot):
    player, path, seeds = landing(spot)
    round_ = player.get(path)
    assert (round_["status"], round_["stake"], round_["bets"]) == ("settled", 50, EVERY_SPOT)
    assert round_["outcome"] == outcome_of(seeds, EVERY_SPOT)
    assert FEATURES["segments"][round_["outcome"]["stops"][-1]] == spot
    assert player.balance == 10_000 - 50 + round_["payout"]
    assert player.post(f"{path}/pick", {"choice": 0}).refusal == (409, "wrong_state")


@pytest.mark.parametrize(("spot", "options"), [("hunt", 6), ("big", 3)])
def test_a_choice_is_sealed_until_it_is_made(landing, spot, options):
    player, path, seeds = landing(spot)
    waiting, expected = player.get(path), outcome_of(seeds, EVERY_SPOT, 1)
    assert (waiting["status"], waiting["outcome"]["bonus"]) == ("awaiting_pick", SEALED)
    assert (waiting["next"]["options"], waiting["next"]["won_so_far"]) == (options, 0)
    assert waiting["next"]["seal"] == Stream(seeds).seal(expected["bonus"]["prizes"])
    assert "prizes" not in str(player.get(f"{path}/events").body)
    assert player.bet(None, GAME, bets=EVERY_SPOT).refusal == (409, "round_open")
    assert player.post(f"{path}/pick", {"choice": options}).refusal == (400, "invalid")
    assert player.post(f"{path}/spins", {"through": 1}).refusal == (409, "wrong_state")

    assert player.post(f"{path}/pick", {"choice": 1})["outcome"]["bonus"] == SEALED
    play_all()
    assert player.post(f"{path}/pick", {"choice": 1})["outcome"] == expected
    assert player.post(f"{path}/pick", {"choice": 0}).refusal == (409, "already_chosen")
    assert command("audit")[0] == 0


def test_a_choice_left_for_a_week_is_option_0(landing):
    player, path, seeds = landing("hunt")
    play_all(clock.now() + timedelta(days=7, seconds=1))
    assert (player.get(path)["finished_by"], player.get(path)["outcome"]) == ("expiry", outcome_of(seeds, EVERY_SPOT))


def test_a_player_with_no_stake_on_the_spot_is_not_asked(landing):
    player, path, _ = landing("hunt", {"1": 10})
    round_ = player.get(path)
    assert (round_["payout"], round_["outcome"]["bonus"]["choice"], round_["finished_by"]) == (0, None, None)
    assert len(round_["outcome"]["bonus"]["prizes"]) == 6


def test_the_games_route_gives_each_bets_own_figures(anyone):
    one, *_ = anyone.get("games/money-wheel?stake=100&rounds_per_hour=50")["returns"]
    assert one == {
        "bet": "1",
        "rtp": "23/27",
        "rtp_percent": pytest.approx(85.185, abs=0.001),
        "rtp_interval_percent": None,
        "rtp_is_simulated": False,
        "estimates": {},
        "cap_cost": "0/1",
        "house_edge_percent": pytest.approx(14.815, abs=0.001),
        "hit_rate": "23/54",
        "standard_deviation": pytest.approx(2 * (23 * 31) ** 0.5 / 54),
        "top_award": 2,
        "top_award_chance": "23/54",
        "cost_per_hour": pytest.approx(5000 * 4 / 27),
    }


def test_practice_shows_a_bonus_game(anyone):
    asked = {"game": "money-wheel", "bets": {"cash-hunt": 10}, "show_bonus": True, "choice": 2}
    assert anyone.post("practice", asked)["outcome"]["bonus"]["prizes"]
    assert anyone.post("practice", {"game": "money-wheel", "stake": 10}).refusal == (400, "invalid")
