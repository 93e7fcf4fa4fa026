"""Every route refuses a field that it does not know. The routes are read from the URLs, so a new one is tested too."""

import re

import pytest

from casino.api.urls import urlpatterns
from tests.support.api import ADULT
from tests.support.brands import Operator, tomorrow
from tests.support.play import play_all

METHODS = ("get", "post", "put", "patch", "delete")
ROUTES = [(str(each.pattern), each.callback.view_class) for each in urlpatterns]
OPERATIONS = [(method.upper(), route) for route, view in ROUTES for method in METHODS if hasattr(view, method)]
SEEDS = {"rules_version": 1, "server_seed": "a" * 64, "client_seed": "mine", "nonce": 0}
KENO = {"game": "keno", "stake": 100, "selection": {"numbers": [1, 2], "risk": "low"}}


def refused_fields(answer):
    """Return each field's messages, joined, from an answer that must be a refusal."""
    assert answer.refusal == (400, "invalid"), answer.body
    return {field: " ".join(messages) for field, messages in answer["errors"].items()}


def test_every_route_refuses_an_unknown_field_in_its_query_or_body(casino):
    operator = Operator.of()
    player = operator.player()
    parameters = {
        "player_id": player.id,
        "round_id": player.bet()["id"],
        "grant_id": operator.grant(player.id)["id"],
        "slug": "money-wheel",
        "number": "1",
        "kind": "stake",
        "period": "day",
        "mode": "base",
        **dict.fromkeys(["pot_hash", "sha256"], "a" * 64),
    }
    play_all()
    accepted = []
    for method, route in OPERATIONS:
        caller = operator if route.startswith("operator/") else player
        path = re.sub(r"<\w+:(\w+)>", lambda found: parameters[found[1]], route)
        for query, body in [
            ("?misspelt=1", None),
            ("?misspelt", None),
            ("", {"misspelt": 1}),
            ("", {"misspelt": None}),
        ]:
            answer = caller.send(method, path + query, body, {"Idempotency-Key": "unused"})
            if answer.status != 400 or "Unknown field" not in str(answer["errors"].get("misspelt")):
                accepted.append((method, route, query, body, answer.status))
    assert len(OPERATIONS) >= len(urlpatterns)
    assert accepted == []


def test_a_credit_with_a_misspelt_currency_moves_no_coins_and_leaves_its_key_unused(casino):
    operator = Operator.of()
    player_id = operator.enrol()
    credit = {"amount": 500, "reason": "Welcome", "curency": "SC"}
    refused = operator.post(f"operator/players/{player_id}/credits", credit, key="gift")
    assert refused_fields(refused) == {"curency": "Unknown field. The known fields are amount, reason, currency."}
    assert operator.balances(player_id) == {"GC": 0, "SC": 0}
    assert operator.credit(player_id, 500, "SC", key="gift").status == 201
    assert operator.balances(player_id) == {"GC": 0, "SC": 500}


def test_an_enrolment_with_an_exclusion_makes_no_player(operator):
    details = {"external_id": "user-42", "date_of_birth": ADULT}
    refused = operator.post("operator/players", details | {"excluded_until": tomorrow()})
    assert list(refused_fields(refused)) == ["excluded_until"]
    assert operator.post("operator/players", details).status == 201


def test_a_route_that_takes_no_body_does_nothing_with_one_and_accepts_an_empty_object(player):
    refused = player.post("wallet/daily-bonus", {"currency": "SC"})
    assert refused_fields(refused) == {"currency": "Unknown field. This route takes no body."}
    assert player.post("wallet/daily-bonus", {}).status == 201


def test_a_session_is_not_started_from_a_body_that_is_not_json(casino):
    operator = Operator.of()
    path = f"operator/players/{operator.enrol()}/sessions"
    assert list(refused_fields(operator.post(path, b"currency=SC"))) == ["body"]
    assert operator.post(path).status == 201


@pytest.mark.parametrize("value", [1, None])
def test_a_nested_object_refuses_an_unknown_field(anyone, value):
    unknown = {"misspelt": value}
    beacon = {"chain": "b" * 64, "round": 1, "signature": "c" * 96}
    bodies = {
        "selection": KENO | {"selection": KENO["selection"] | unknown},
        "bets": {"game": "money-wheel", "bets": {"1": 10} | unknown},
        "actions": {"game": "golden-tiger", "stake": 50, "actions": [{"type": "pick", "choice": 0} | unknown]},
        "beacon": KENO | {"beacon": beacon | unknown},
    }
    for field, body in bodies.items():
        assert "misspelt" in refused_fields(anyone.post("verify", SEEDS | body))[field]


def test_an_optional_field_that_is_null_counts_as_left_out_and_a_required_one_is_refused(player):
    assert player.post("practice", KENO | {"bets": None, "finish": None}).status == 200
    assert list(refused_fields(player.post("self-exclusion", {"days": None}))) == ["days"]


def test_a_repeated_query_parameter_is_refused(player):
    assert refused_fields(player.get("rounds?game=keno&game=bingo")) == {"game": "Must be given only once."}


def test_the_schema_closes_every_object_that_a_request_can_hold(anyone):
    schema = anyone.get("/api/schema/?format=json").body
    bodies = [
        each["requestBody"] for path in schema["paths"].values() for each in path.values() if "requestBody" in each
    ]
    unseen, seen = set(re.findall(r"schemas/(\w+)", str(bodies))), set()
    while unseen:
        seen.add(name := unseen.pop())
        component = schema["components"]["schemas"][name]
        assert component.get("type") != "object" or component.get("additionalProperties") is False, name
        unseen |= set(re.findall(r"schemas/(\w+)", str(component))) - seen
    assert seen >= {"GiveCredit", "EnrolPlayer", "BeaconGiven", "KenoSelection"}
