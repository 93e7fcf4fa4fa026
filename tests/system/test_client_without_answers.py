"""What the client does when a request or its answer is lost, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from casino.api import problems
from casino.archive.errors import ArchiveUnavailable
from casino.players.models import Player
from games.rounds.models import RoundRow
from tests.support.api import ADULT
from tests.support.brands import Operator
from tests.support.browser import enter, expect_it_to_be_right, expect_result, go_to, lose_answer, result_in_words

pytestmark = pytest.mark.slow

BETS = "**/api/v1/rounds"


def buy_a_card(page):
    page.get_by_role("button", name="Buy a card").click()


@pytest.fixture
def bingo(page, url, player):
    """The player is in the bingo room, and has played one round, so that the next bet is sent with no other request."""
    page.clock.install()
    enter(page, url, player, "game/bingo")
    buy_a_card(page)
    expect_result(page, player)


def test_writes_whose_answers_are_lost_are_shown_as_the_successes_that_they_were(page, url):
    for path in ("players", "wallet/daily-bonus", "me/password"):
        page.route(f"**/api/v1/{path}", lose_answer, times=1)
    page.goto(f"{url}#/sign-in")
    form = page.locator("form", has_text="Sign up")
    for label, text in (("Username", "ada"), ("Password", "a long password"), ("Date of birth", ADULT)):
        form.get_by_label(label).fill(text)
    form.get_by_role("button").click()
    page.get_by_role("button", name="Claim 2,500 coins").dblclick()
    expect(page.get_by_text("You got 2,500 coins")).to_be_visible()
    expect(page.locator("#balance")).to_have_text("12,500 coins")
    go_to(page, url, "account")
    page.get_by_label("Current password").fill("a long password")
    page.get_by_label("New password").fill("another long one")
    page.get_by_role("button", name="Change password").click()
    expect(page.get_by_text("It is changed")).to_be_visible()
    assert Player.objects.count() == 1


def test_a_write_that_was_given_up_is_finished_by_asking_again(page, url, player):
    page.clock.install()
    enter(page, url, player)
    page.route("**/wallet/daily-bonus", lose_answer)
    page.get_by_role("button", name="Claim").click()
    expect(page.locator("#connection")).to_be_visible()
    page.clock.fast_forward(31_000)
    expect(page.get_by_text("It is safe to try again")).to_be_visible()
    page.unroute_all(behavior="wait")
    page.get_by_role("button", name="Claim").click()
    expect(page.get_by_text("You got 2,500 coins")).to_be_visible()
    assert player.balance == 12_500


def test_a_launch_survives_a_lost_answer(page, url):
    acme = Operator.of(server=url.removesuffix("/play/"))
    page.route("**/sessions/launch", lose_answer, times=1)
    page.goto(acme.launch(acme.player().id, game="bingo")["url"])
    expect(page.get_by_role("button", name="Buy a card")).to_be_enabled()


@pytest.mark.usefixtures("bingo")
@pytest.mark.parametrize("leaves", [True, False])
def test_a_bet_made_offline_is_not_placed_when_the_network_returns_later(page, url, player, leaves):
    page.context.set_offline(True)
    with page.expect_request(BETS) as sent:
        buy_a_card(page)
    expect(page.locator("#connection")).to_be_visible()
    if leaves:
        go_to(page, url, "")
    else:
        page.clock.fast_forward(31_000)
        expect(page.get_by_text("your bet is no longer being sent")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("was not placed")).to_be_visible()
    late = player.post("rounds", sent.value.post_data_json, key=sent.value.headers["idempotency-key"])
    assert (late.refusal, RoundRow.objects.count()) == ((422, "idempotency_key_reused"), 1)


def test_a_first_bet_that_cannot_read_its_seeds_has_the_same_deadline(page, url, player):
    page.clock.install()
    enter(page, url, player, "game/bingo")
    page.route("**/api/v1/seeds", lambda route: route.abort())
    buy_a_card(page)
    expect(page.locator("#connection")).to_be_visible()
    page.clock.fast_forward(31_000)
    expect(page.get_by_text("your bet was not placed")).to_be_visible()
    expect(page.get_by_role("button", name="Buy a card")).to_be_enabled()
    assert not RoundRow.objects.exists()


@pytest.mark.usefixtures("bingo")
@pytest.mark.parametrize("then", ["waits", "leaves", "reloads"])
def test_a_bet_that_arrived_without_an_answer_is_shown(page, url, player, then):
    page.route(BETS, lose_answer)
    buy_a_card(page)
    expect(page.locator("#connection")).to_be_visible()
    if then == "leaves":
        round_ = player.get("rounds")["results"][0]
        go_to(page, url, "")
        expect(page.get_by_text(f"Your last bet on Bingo 75 was played. {result_in_words(round_)}")).to_be_visible()
    else:
        page.reload() if then == "reloads" else page.clock.fast_forward(31_000)
        expect_result(page, player)
    page.unroute_all(behavior="wait")
    expect_it_to_be_right(page)
    expect(page.get_by_text("this browser noted before betting")).to_be_visible()
    expect(page.get_by_text("Your last bet")).to_have_count(0)
    assert RoundRow.objects.count() == 2


def test_a_reload_during_a_draw_shows_its_result_once(page, url, player):
    page.emulate_media(reduced_motion="no-preference")
    enter(page, url, player, "game/keno")
    page.get_by_role("button", name="7", exact=True).click()
    page.get_by_role("button", name="Draw").click()
    expect(page.locator(".keno .balls li").first).to_be_visible()
    page.reload()
    round_ = expect_result(page, player)
    expect(page.locator(".keno .balls li")).to_have_text(list(map(str, round_["outcome"]["balls"])))
    page.reload()
    expect(page.get_by_text("0 of up to 10 picked")).to_be_visible()


def test_autoplay_does_not_go_on_after_the_device_has_slept(page, url, player):
    page.clock.install()
    page.emulate_media(reduced_motion="no-preference")
    enter(page, url, player, "game/plinko")
    page.get_by_label("Autoplay").select_option("50")
    page.get_by_role("button", name="Drop").click()
    expect(page.locator(".plinko-ball")).to_be_attached()
    page.clock.fast_forward("10:00")
    expect(page.get_by_role("button", name="Drop")).to_be_enabled()
    assert RoundRow.objects.count() < 5


def test_seeds_can_be_rotated_while_the_archive_is_away(page, url, player):
    problem = problems.respond(ArchiveUnavailable("The store is down.")).text
    away = f"new Response({json.dumps(problem)}, {{status: 503}})"
    page.add_init_script(
        f"const real = fetch; fetch = async (to, how) => to.includes('rounds?') ? {away} : real(to, how)"
    )
    enter(page, url, player, "fairness")
    expect(page.get_by_text("Your history cannot be read just now.")).to_be_visible()
    page.get_by_role("button", name="Rotate, and reveal the server seed").click()
    expect(page.get_by_text("Last revealed")).to_be_visible()
