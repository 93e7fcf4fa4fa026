"""Blackjack through the real server: its vectors, its hidden card, its absent players and its rules page."""

import html
import json
from datetime import timedelta

import pytest
from django.test import Client

from casino.core import clock
from games.engines.blackjack.cards import in_words
from games.sdk import playing
from games.sdk.stream import Seeds
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new
from tests.support.blackjack import DOUBLE, SEED, SPLIT, STAKE, STAND, Blackjack, blackjack
from tests.support.brands import Operator
from tests.support.dumps import everything_stored
from tests.support.play import play_all
from tests.support.streams import Events
from tests.support.vectors import vector

pytestmark = pytest.mark.usefixtures("casino")


def test_verify_gives_every_worked_round(anyone):
    worked = vector("blackjack")
    common = {"game": "blackjack", "rules_version": 1} | {name: worked[name] for name in ("server_seed", "client_seed")}
    for case in worked["rounds"]:
        answer = anyone.post("verify", common | {name: case[name] for name in ("nonce", "stake", "actions")})
        assert (answer["stake"], answer["outcome"]) == (case["total_stake"], case["outcome"]), case["case"]


def test_the_hole_card_is_in_no_event_answer_or_page_until_the_round_is_over(postgres, processes, caplog):
    caplog.set_level("DEBUG")
    ending = playing.play_bet(blackjack(), {"stake": STAKE}, Seeds(SEED, "cards", 0), [SPLIT, DOUBLE, STAND])
    hole_card, operator, staff = ending.dealer[1], Operator.of(), signed_in("operator")
    game = Blackjack(operator.player)
    player, stream = game.player, Events(processes.web(), game.player.token)
    the_round, its_events, in_admin = f"rounds/{game.id}", f"rounds/{game.id}/events", f"rounds/roundrow/{game.id}/"

    def places_that_show_it():
        seq = game.round["seq"]
        answers = {
            **{path: player.get(path).body for path in (the_round, its_events, "rounds", "me", "rounds/export")},
            **{path: operator.get(path).body for path in (f"operator/{the_round}", f"operator/{its_events}")},
            "feed": operator.feed(),
            "stream": stream.until("round", id=game.id, seq=seq),
        }
        pages = (in_admin, "rounds/openround/", f"players/player/{player.id}/")
        texts = {
            **{place: json.dumps(answer) for place, answer in answers.items()},
            **{page: html.unescape(staff.get(f"/admin/{page}").text) for page in pages},
            "replay": html.unescape(staff.post(f"/admin/{in_admin}replay/", follow=True).text),
            "tables": everything_stored(postgres),
            "log": caplog.text,
        }
        forms = (f'"{hole_card}"', f"'{hole_card}'", in_words(hole_card))
        return {place for place, text in texts.items() if any(form in text for form in forms)}

    for action in (SPLIT, DOUBLE):
        game.take(action)
        assert places_that_show_it() == set()
    game.take(STAND)
    expected = {the_round, its_events, f"operator/{its_events}", "stream", in_admin, "tables"}
    assert places_that_show_it() >= expected
    stream.close()


def test_an_absent_players_hands_are_played_out_with_no_further_stake():
    game = Blackjack()
    game.take(SPLIT)  # the first hand is 8 and 3, which the best play would double
    play_all(clock.now() + timedelta(days=8))
    settled = game.round
    assert (settled["finished_by"], settled["actions"]) == ("expiry", [SPLIT, {"type": "hit"}, STAND])
    assert (game.entries, audit_what_is_new()) == ([-100, -100, 400], set())


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", ["pays 3 to 2", "stands on every 17", "Soft totals", "Nothing more is ever staked", "99.4883%"]),
        ("pt-BR", ["paga 3 para 2", "fica em qualquer 17", "Totais macios", "Aposta inicial", "99,4883%"]),
    ],
)
def test_the_rules_page_has_the_rules_the_chart_and_the_return(language, words):
    page = Client().get("/rules/blackjack/", {"lang": language}).text
    assert [each for each in words if each not in page] == []
