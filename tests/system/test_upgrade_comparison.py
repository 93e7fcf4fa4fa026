"""The comparison with which the upgrade tests hold a new release's answers to an old release's."""

import pytest

from tests.support.upgrade.answers import differences

ANSWER = {"payout": 1, "next": None, "server_time": "then", "outcome": {"balls": [4, 7]}}


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"actions": [], "server_time": "now", "outcome": {"balls": [4, 7], "lines": 0}}, []),
        ({"payout": 2}, [".payout was 1, and is 2"]),
        ({"payout": 1.0}, [".payout was 1, and is 1.0"]),
        ({"payout": True}, [".payout was 1, and is True"]),
        ({"next": {}}, [".next was None, and is {}"]),
        ({"server_time": None}, [".server_time was 'then', and is None"]),
        ({"outcome": {}}, [".outcome.balls has vanished"]),
        ({"outcome": {"balls": [4, 8]}}, [".outcome.balls[1] was 7, and is 8"]),
        ({"outcome": {"balls": [4]}}, [".outcome.balls had 2 items, and has 1"]),
        ({"outcome": {"balls": [4, 7, 9]}}, [".outcome.balls had 2 items, and has 3"]),
    ],
)
def test_the_comparison_allows_only_new_fields_and_clocks(change, found):
    assert list(differences(ANSWER, ANSWER | change)) == found


EXACT = {"rtp": "24/25", "cap_cost": "1/100", "rtp_percent": 96.0, "house_edge_percent": 5.0, "cost_per_hour": 50.0}
BOUNDED = EXACT | {"cap_cost": None, "house_edge_percent": 4.0, "cost_per_hour": 40.0}
AFTER_THE_CAP = {"rtp_percent": 95.995, "house_edge_percent": 4.005, "cost_per_hour": 40.05}


@pytest.mark.parametrize(
    ("old", "change", "is_intended"),
    [
        (EXACT, {"rtp_interval_percent": None, "rtp_percent": 95.0}, True),
        (EXACT, {"rtp_interval_percent": None, "rtp_percent": 95.001}, False),
        (EXACT, {"rtp_interval_percent": None, "rtp_percent": 95.0, "cost_per_hour": 51.0}, False),
        (BOUNDED, {"rtp_interval_percent": [95.99, 96.0], **AFTER_THE_CAP}, True),
        (BOUNDED, {"rtp_interval_percent": [0.0, 96.0], **AFTER_THE_CAP}, False),
        (BOUNDED, {"rtp_interval_percent": [95.999, 96.0], **AFTER_THE_CAP}, False),
        (BOUNDED, {"rtp_interval_percent": [95.99, 96.0], **AFTER_THE_CAP, "cost_per_hour": 41.0}, False),
        (EXACT | {"standard_deviation": None}, {"rtp_interval_percent": None, "standard_deviation": 5.4}, True),
        (EXACT | {"standard_deviation": 5.3}, {"rtp_interval_percent": None, "standard_deviation": 5.4}, False),
        ({"cursor": "14-5f51d9d4"}, {"cursor": "14-5f51d9d4-695482"}, True),
        ({"cursor": "14-5f51d9d4"}, {"cursor": "15-5f51d9d4-695482"}, False),
    ],
)
def test_the_comparison_allows_an_intended_change_only_to_the_right_value(old, change, is_intended):
    assert (list(differences(old, old | change)) == []) == is_intended
