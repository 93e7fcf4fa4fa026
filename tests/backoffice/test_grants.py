"""The form that grants free rounds speaks in its own fields and units."""

import pytest

from games.rounds.models import Grant
from tests.backoffice.test_admin import signed_in
from tests.support.brands import Operator


@pytest.fixture
def grant(casino):
    page, boss = f"/admin/players/player/{Operator.of().player('SC').id}/", signed_in("operator")
    usual = {"currency": "SC", "count": 1, "days": 1, "reason": "Sorry"}
    return lambda game, stake: boss.post(f"{page}grant/", usual | {"game": game, "stake": stake}, follow=True)


def test_a_stake_out_of_range_is_refused_in_whole_units(grant):
    assert "bingo takes from 0.10 SC to 100.00 SC, in steps of 0.10 SC." in grant("bingo", "0.07").text


def test_a_game_with_choices_is_granted_by_choosing_one_of_its_listed_bets(grant):
    refused = grant("keno", "1")
    assert "Choose one of the bets that are listed under keno." in refused.text
    chosen = ["keno: numbers 1 2, risk low", "money-wheel: on 2"]
    for name in chosen:
        assert f'<option value="{name}">' in refused.text
        assert "at 1.00 SC each" in grant(name, "1").text
    assert list(Grant.objects.order_by("id").values_list("bet", flat=True)) == [
        {"stake": 100, "selection": {"numbers": [1, 2], "risk": "low"}},
        {"bets": {"2": 100}},
    ]
