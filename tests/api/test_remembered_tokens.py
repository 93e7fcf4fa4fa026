"""A web process remembers whose token placed a bet, yet a session that has ended can place no other."""

from datetime import timedelta

import pytest

from casino.api.realtime.identities import identities
from casino.core import clock
from casino.players.models import Session
from games.rounds.models import RoundRow

pytestmark = pytest.mark.usefixtures("casino")

BET = {"game": "bingo", "stake": 100}
ENDINGS = {
    "revoked": lambda: Session.objects.all().delete(),
    "expired": lambda: Session.objects.update(expires_at=clock.now()),
    "idle": lambda: Session.objects.update(last_used_at=clock.now() - timedelta(days=1)),
}


@pytest.fixture(autouse=True)
def never_forgetting(monkeypatch):
    monkeypatch.setattr(identities, "_current", lambda: identities._remembered)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("body", "key"), [(BET, "new"), (BET, "first"), (BET | {"stake": 7}, "new"), ({"gmae": "bingo"}, "new")]
)
def test_a_session_that_has_ended_is_told_only_that(player, ending, body, key):
    assert player.post("rounds", BET, key="first").status in (201, 202)
    ENDINGS[ending]()
    assert identities.remembered(player.token)
    refused = player.post("rounds", body, key=key)
    assert (refused.refusal, refused.headers["WWW-Authenticate"]) == ((401, "unauthenticated"), "Bearer")
    assert (RoundRow.objects.count(), identities.remembered(player.token)) == (1, None)


def test_tokens_are_forgotten_so_that_betting_keeps_a_session_from_going_idle(player, monkeypatch):
    monkeypatch.undo()
    player.post("rounds", BET)
    Session.objects.update(last_used_at=(long_ago := clock.now() - timedelta(hours=6)))
    in_a_minute = clock.timestamp() + 60
    monkeypatch.setattr(clock, "timestamp", lambda: in_a_minute)
    assert identities.remembered(player.token) is None
    monkeypatch.undo()
    player.post("rounds", BET)
    assert Session.objects.get().last_used_at > long_ago
