"""Keno, as its players see it."""

from tests.support.audit import audit_what_is_new, findings
from tests.support.play import play_all
from tests.support.vectors import vector

CASE = vector("keno")


def test_it_is_played_paid_and_audited_like_any_other_game(player):
    round_id = player.bet(100, "keno", selection=CASE["selection"])["id"]
    play_all()
    round_ = player.get(f"rounds/{round_id}")
    assert (round_["selection"], player.balance) == (CASE["selection"], 9900 + round_["outcome"]["pay100"])
    assert audit_what_is_new() == findings() == set()
