"""DRF's permissions, throttles and validators take effect, on ordinary views and on those of the event loop alike."""

import subprocess
import sys
import textwrap
import threading

import pytest
from django.core.cache import cache
from django.urls import path
from rest_framework import serializers as drf
from rest_framework.permissions import BasePermission, IsAuthenticated
from rest_framework.response import Response
from rest_framework.throttling import UserRateThrottle
from rest_framework.views import APIView

from casino.api import serializers, urls
from casino.api.realtime import views as realtime
from casino.api.realtime.base import AsyncView
from casino.api.views import account, games
from casino.players.models import Player
from tests.support.api import Caller, new_player

pytestmark = pytest.mark.usefixtures("casino")


class NotMallory(BasePermission):
    """It queries the database, which Django allows only off the event loop."""

    message = "Not you."

    def has_permission(self, request, view):
        return not Player.objects.filter(id=request.user.pk, username="mallory").exists()


class SmallStakes(BasePermission):
    def has_permission(self, request, view):
        return request.data["stake"] <= 100


class TwoAMinute(UserRateThrottle):
    rate = "2/minute"


def test_every_view_is_either_dispatched_by_drf_or_known_to_need_the_event_loop():
    views = [(str(each.pattern), each.callback.view_class) for each in urls.urlpatterns]
    assert {route for route, view in views if view.dispatch is not APIView.dispatch} == {
        *("rounds", "wallet", "stream", "tables/<str:slug>", "tables/<str:slug>/spins/<int:number>"),
        *(f"rounds/<uuid:round_id>{rest}" for rest in ("", "/actions", "/pick", "/spins")),
    }


def test_a_permission_class_refuses_on_an_ordinary_view(player, monkeypatch):
    monkeypatch.setattr(account.Me, "permission_classes", [IsAuthenticated, NotMallory])
    refused = new_player("mallory").get("me")
    assert (refused.refusal, refused["detail"], player.get("me").status) == ((403, "forbidden"), "Not you.", 200)


def test_a_permission_class_refuses_a_bet_before_it_takes_a_stake(player, monkeypatch):
    mallory = new_player("mallory")
    monkeypatch.setattr(realtime.Bets, "permission_classes", [NotMallory, SmallStakes])
    assert mallory.bet().refusal == player.bet(200).refusal == (403, "forbidden")
    assert (player.bet(100).status, player.balance, mallory.balance) == (202, 9900, 10_000)
    assert Caller("ps_nobody").bet().refusal == (401, "unauthenticated")


def test_a_permission_class_refuses_an_action(monkeypatch):
    mallory = new_player("mallory")
    route = f"rounds/{mallory.bet()['id']}/pick"
    assert mallory.post(route, {"choice": 0}).status != 403
    monkeypatch.setattr(realtime.ActionView, "permission_classes", [NotMallory])
    assert mallory.post(route, {"choice": 0}).refusal == (403, "forbidden")


def test_a_permission_class_that_needs_a_user_asks_an_anonymous_caller_for_a_token(player, monkeypatch):
    monkeypatch.setattr(games.Games, "permission_classes", [IsAuthenticated])
    refused = Caller().get("games")
    assert (refused.refusal, refused.headers["WWW-Authenticate"]) == ((401, "unauthenticated"), "Bearer")
    assert player.get("games").status == 200


@pytest.mark.parametrize(("view", "route"), [(account.Me, "me"), (realtime.Wallet, "wallet")])
def test_a_stock_throttle_class_limits_each_player(player, monkeypatch, view, route):
    cache.clear()
    monkeypatch.setattr(view, "throttle_classes", [TwoAMinute])
    *allowed, refused = (player.get(route) for _ in range(3))
    assert ([each.status for each in allowed], refused.refusal) == ([200, 200], (429, "rate_limited"))
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert new_player().get(route).status == 200


@pytest.mark.parametrize(
    ("serializer", "route", "body", "field"),
    [
        (serializers.ExcludeSelf, "self-exclusion", {"days": 3}, "days"),
        (serializers.PlaceBet, "rounds", {"game": "bingo", "stake": 100}, "stake"),
    ],
)
def test_a_serializers_validate_methods_run(player, monkeypatch, serializer, route, body, field):
    def refuse(self, value):
        raise drf.ValidationError(f"Not for {self.context['request'].user.pk}.")

    for method, key in ((f"validate_{field}", field), ("validate", "non_field_errors")):
        with monkeypatch.context() as patched:
            patched.setattr(serializer, method, refuse, raising=False)
            refused = player.post(route, body)
        assert (refused.refusal, refused["errors"]) == ((400, "invalid"), {key: [f"Not for {player.id}."]})
    assert player.post(route, body).status in (201, 202)


@pytest.mark.parametrize("name", ["get_permissions", "check_throttles", "parser_classes", "serializer_class"])
def test_a_view_on_the_event_loop_cannot_have_a_drf_attribute_that_it_would_ignore(name):
    with pytest.raises(TypeError, match=f"would ignore .*{name}"):
        type("Mistaken", (AsyncView,), {name: None})


def test_a_plain_drf_view_needs_a_players_token_and_runs_in_a_thread(player, monkeypatch):
    class Echo(APIView):
        def post(self, request):
            return Response([request.user.pk, request.data, threading.current_thread().name != "event loop"])

    monkeypatch.setattr(urls, "urlpatterns", [path("echo", Echo.as_view())])
    assert player.post("echo", {"a": 1}).body == [player.id, {"a": 1}, True]
    assert Caller().post("echo").refusal == (401, "unauthenticated")


def test_every_view_begins_with_the_default_permission_classes():
    script = textwrap.dedent("""
        import django
        from django.conf import settings
        settings.REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"] = ["rest_framework.permissions.IsAdminUser"]
        django.setup()
        from casino.api.urls import urlpatterns
        print({each.callback.view_class.permission_classes[0].__name__ for each in urlpatterns})
    """)
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'IsAdminUser'}\n"
