from datetime import datetime, timedelta

import pytest
from django.test import Client

from casino.core import clock
from casino.core.refusals import Unauthenticated
from casino.players import launching
from tests.support.api import Caller
from tests.support.brands import Operator
from tests.support.play import at_once

ORIGINS = ["https://acme.example", "http://127.0.0.1:8001"]


@pytest.fixture
def acme(casino):
    return Operator.of(origins=ORIGINS)


def redeem(session, brand="acme"):
    return Caller().post("sessions/launch", {"brand": brand, "code": session["url"].partition("#launch=")[2]})


def test_the_url_gives_the_sessions_token_once(acme):
    asked = {"game": "keno", "return_url": "https://ACME.example:443/lobby?a=1"}
    session = acme.launch(acme.enrol(), currency="SC", locale="pt_BR", expires_in=600, **asked)
    assert (session["url"].startswith("http://testserver/play/acme/#"), session["token"] in session["url"]) == (
        True,
        False,
    )
    assert 590 < (datetime.fromisoformat(session["expires_at"]) - clock.now()).total_seconds() <= 600
    assert redeem(session, "default").refusal == (401, "unauthenticated")
    answers = sorted(at_once(*[lambda: redeem(session)] * 4), key=lambda answer: answer.status)
    assert [answer.status for answer in answers] == [201, 401, 401, 401]
    assert answers[0].body == asked | {"token": session["token"], "expires_at": session["expires_at"]}
    me = Caller(session["token"]).get("me")
    assert (me["currency"], me["session"]["locale"]) == ("SC", "pt-BR")


def test_a_code_ends_after_five_minutes_or_with_its_session(acme):
    late, ended = (acme.launch(acme.enrol()) for _ in range(2))
    with pytest.raises(Unauthenticated):
        launching.redeem(brand="acme", code=late["url"].partition("=")[2], now=clock.now() + timedelta(minutes=5))
    Caller(ended["token"]).send("DELETE", "sessions/current")
    assert (redeem(late).status, redeem(ended).status) == (201, 401)


@pytest.mark.parametrize(
    "url",
    [
        *("https://acme.example.org/", "https://acme.example@else.example/", "https://acme.example\\@else.example"),
        *("http://acme.example/", "https://acme.example:444/", "//acme.example", "/lobby", "javascript:alert(1)"),
    ],
)
def test_the_way_back_leads_only_to_the_brands_origins(acme, url):
    assert acme.launch(acme.enrol(), return_url=url)["errors"].keys() == {"return_url"}


def test_a_session_needs_no_body_and_a_wrong_one_is_refused(acme):
    path = f"operator/players/{acme.enrol()}/sessions"
    assert [acme.post(path, body).status for body in (None, {})] == [201, 201]
    bodies = {"currency": "XX"}, {"expires_in": 0}, {"locale": "<b>"}, b'{"currency": ', {"game": "bongo"}
    assert [acme.post(path, body).status for body in bodies] == [400, 400, 400, 400, 404]


def test_only_a_brands_own_page_can_be_framed_and_only_by_its_origins(acme):
    def framers(path):
        page = Client().get(path)
        return page["Content-Security-Policy"].partition("frame-ancestors ")[2].split(";")[0].split()

    assert framers("/play/acme/") == ORIGINS
    assert "X-Frame-Options" not in Client().get("/play/acme/")
    for path in ("/play/", "/play/default/", "/play/nobody/", "/admin/login/", "/rules/"):
        assert framers(path) == ["'none'"]
