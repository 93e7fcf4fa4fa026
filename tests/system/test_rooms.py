"""A room shows what the server says, whatever else happens, and tells its player why. In a real browser."""

import json
import re
from itertools import count
from urllib.parse import urlencode
from uuid import UUID

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from casino.players.accounts import set_status
from casino.players.models import Status
from games.rounds.models import RoundRow
from games.rounds.support import finish
from games.rules.operations import set_enabled
from tests.support.api import new_player
from tests.support.browser import RESULT, enter, expect_it_to_be_right, expect_result, go_to
from tests.support.play import play_rounds, publish_bingo, vector_player
from tests.support.slots import GAME, Bonus

pytestmark = pytest.mark.slow


def by_staff():
    return {"staff": "tests", "reason": "", "now": timezone.now()}


def test_a_resumed_bonus_shows_its_own_stake_and_follows_another_tab_and_support(page, url):
    bonus = Bonus(stake=100)
    enter(page, url, bonus.player, f"game/{GAME}")
    expect(page.get_by_label("Stake")).to_have_value("100")
    expect(page.locator(".jackpots")).to_contain_text("GRAND20,000")
    bonus.pick(1)
    expect(page.get_by_text("moved on from another tab or device")).to_be_visible()
    expect(page.get_by_role("button", name="Next free spin")).to_be_visible()
    finish(round_id=UUID(bonus.id), **by_staff())
    expect(page.get_by_text("Support finished this round for you")).to_be_visible()
    expect_result(page, bonus.player)
    bonus.assert_paid_once(1)


def test_a_resumed_bonus_is_paid_on_screen_only_once_shown_and_no_stray_key_places_a_bet(page, url):
    bonus = Bonus()
    bonus.pick(1)
    before, last = f"{bonus.player.balance:,} coins", len(bonus.outcome(1)["bonus"]["spins"])
    bonus.spins(last - 1, wait=10)
    page.emulate_media(reduced_motion="no-preference")
    enter(page, url, bonus.player, f"game/{GAME}")
    page.get_by_role("button", name="Next free spin").press("Enter")
    balance_while_turning = "document.querySelector('[aria-label=Turning]') && document.querySelector('#balance').value"
    assert page.wait_for_function(f"() => {balance_while_turning}").json_value() == before
    expect_result(page, bonus.player)
    expect(page.locator(".dock [role=status]")).to_be_focused()

    go_to(page, url, "practice/hanabi")
    expect(page.get_by_role("heading", name="Hanabi")).to_be_visible()
    page.locator(".main").press("Enter")
    page.locator(".title a").focus()
    expect(page.locator(".dock [role=status]")).to_contain_text(RESULT)
    expect(page.locator(".title a")).to_be_focused()
    page.get_by_label("Autoplay").select_option("10")
    page.locator(".main").press("Enter")
    expect(page.get_by_role("button", name="Stop autoplay")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".dock [role=status]")).to_be_focused()


def test_a_bonus_that_is_open_on_another_device_is_named_and_bars_no_other_game(page, url):
    bonus = Bonus()
    enter(page, url, bonus.player, "game/bingo")
    page.get_by_role("button", name="Buy a card").click()
    expect(page.get_by_text("You have an unfinished round of Golden Tiger that was started elsewhere")).to_be_visible()
    expect(page.get_by_role("link", name="Finish it first")).to_have_attribute("href", f"#/game/{GAME}")
    page.get_by_role("button", name="Play here anyway").click()
    assert expect_result(page, bonus.player)["game"] == "bingo"


def test_kenos_picks_cannot_change_under_a_bet_and_an_eleventh_is_explained(page, url, player):
    held = []
    enter(page, url, player, "game/keno")
    for number in range(1, 12):
        page.get_by_role("button", name=str(number), exact=True).click()
    expect(page.get_by_text("You can pick 10 numbers at most")).to_be_visible()
    page.route("**/api/v1/rounds", lambda route: held.append(route))
    with page.expect_request("**/api/v1/rounds"):
        page.get_by_role("button", name="Draw").click()
    for number in ("1", "40"):
        page.get_by_role("button", name=number, exact=True).click()
    picks = [str(number) for number in range(1, 11)]
    expect(page.locator(".keno [aria-pressed=true]")).to_have_text(picks)
    held[0].continue_()
    hits = expect_result(page, player)["outcome"]["hits"]
    expect(page.locator(".keno .numbers .picked.drawn")).to_have_text([str(hit) for hit in sorted(hits)])
    expect_it_to_be_right(page)
    expect(page.locator(".keno .numbers .picked")).to_have_text(picks)


def test_what_stops_a_bet_is_said_before_it_and_in_a_players_words(page, url, player):
    go, blocker = page.locator(".main"), page.locator(".blocker")
    page.clock.install()
    enter(page, url, player, "game/bingo")
    expect(go).to_be_enabled()
    publish_bingo(balls=37)
    go.click()
    expect(page.locator("main > [role=alert]")).to_contain_text("rules have changed, so your bet was not placed")
    expect(go).to_be_enabled()
    set_enabled(slug="bingo", enabled=False, **by_staff())
    go.click()
    for _ in ("on the refusal", "on entering"):
        expect(blocker).to_have_text("This game is not taking bets just now.")
        expect(go).to_be_disabled()
        page.reload()
    expect(go).to_be_disabled()
    set_enabled(slug="bingo", enabled=True, **by_staff())
    page.clock.fast_forward(10_000)
    expect(go).to_be_enabled()

    set_status(player_id=UUID(player.id), status=Status.BLOCKED, **by_staff())
    go_to(page, url, "game/keno")
    expect(blocker).to_contain_text("Your account cannot place bets")
    assert not RoundRow.objects.exists()


def test_limits_need_an_amount_and_a_break_has_one_end(page, url, player):
    enter(page, url, player, "limits")
    page.get_by_role("button", name="Set limit").click()
    expect(page.locator("[name=amount]:invalid")).to_be_focused()
    page.locator("[name=kind]").select_option("minutes")
    page.get_by_label("At most").fill("1")
    page.get_by_role("button", name="Set limit").click()
    expect(page.locator(".limits")).to_contain_text("0 minutes used, of 1 minute.")
    page.get_by_label("At most").fill("60")
    page.get_by_role("button", name="Set limit").click()
    page.get_by_role("button", name="Cancel the change").click()
    expect(page.get_by_text("It becomes")).to_have_count(0)
    assert [(each["amount"], each["pending"]) for each in player.get("limits")["results"]] == [(1, None)]

    go_to(page, url, "break")
    page.get_by_label("cannot be undone").check()
    page.get_by_role("button", name="Start my break").click()
    until = page.get_by_text("You are on a break until").inner_text()
    for path in ("", "game/bingo", "limits", "practice/bingo"):
        go_to(page, url, path)
        expect(page.get_by_text("You are on a break")).to_have_text(until)
        expect(page.get_by_role("link", name="Practice: ")).to_have_count(0)
    expect(page.get_by_role("button", name="Buy a card")).to_be_disabled()
    assert player.post("practice", {"game": "bingo", "stake": 100}).refusal == (403, "self_excluded")


def test_mines_prompts_and_plays_quick_taps_in_order(page, url, anyone):
    seeds = {"server_seed": "1" * 64, "client_seed": "taps", "nonce": 0}
    bet = {"game": "mines", "rules_version": 1, "stake": 100, "selection": {"mines": 3}}
    mines = anyone.post("verify", bet | seeds)["outcome"]["mines"]
    safe, held = [tile for tile in range(25) if tile not in mines], []
    page.goto(f"{url}#/practice/mines?{urlencode(seeds)}")
    for tiles, ending in [(safe[:3], "You won"), ([safe[0], mines[0], safe[1]], "No win")]:
        page.get_by_role("button", name="Play these seeds").click()
        expect(page.get_by_text("Open a tile.")).to_be_visible()
        expect(page.locator(".stage [aria-busy]")).to_have_count(0)
        page.route("**/api/v1/verify", lambda route: held.append(route), times=1)
        for tile in tiles:
            page.locator(".mines-tile").nth(tile).dblclick()
        expect(page.locator(".stage [aria-busy=true]")).to_have_count(3)
        held.pop().continue_()
        if ending == "You won":
            expect(page.get_by_text("Open another tile, or cash out.")).to_be_visible()
            page.get_by_role("button", name="Cash out").click()
        expect(page.get_by_text(ending)).to_be_visible()
        expect(page.locator(".mines-safe")).to_have_count(3 if ending == "You won" else 1)


def test_a_cascades_wins_can_be_read_with_reduced_motion_and_are_listed_afterwards(page, url, anyone):
    bet = {"game": "gem-quarry", "rules_version": 1, "stake": 20, "server_seed": "1" * 64, "client_seed": "falls"}
    outcomes = (anyone.post("verify", bet | {"nonce": nonce})["outcome"] for nonce in count())
    nonce, outcome = next(
        (nonce, each)
        for nonce, each in enumerate(outcomes)
        if len(each["spin"]["steps"]) == 3 and not each["free_spins"]
    )
    page.clock.install(time=0)
    page.goto(f"{url}#/practice/gem-quarry?{urlencode(bet | {'nonce': nonce})}")
    page.evaluate("window.keepsReadingPauses = true")
    page.clock.pause_at(3600)
    page.get_by_role("button", name="Play these seeds").click()
    first_win = page.locator(".stage figcaption", has_text=re.compile("This spin: .* coins"))
    expect(first_win).to_be_visible()
    page.clock.run_for(800)
    expect(first_win).to_be_visible()
    page.clock.resume()
    expect(page.locator(".dock [role=status]")).to_contain_text(RESULT)
    wins = [
        re.compile(f"^{title} · .*, {win['win']} coins?$")
        for title, step in zip(("This spin", "Cascade 1"), outcome["spin"]["steps"], strict=False)
        for win in step["wins"]
    ]
    expect(page.locator(".stage .wins li")).to_have_text(wins)


def test_a_menu_of_stakes_has_no_leap(page, url):
    page.goto(url)
    script = """async (ranges) => {
        const { stakesOf } = await import("/static/client/sdk.js");
        return ranges.map(([min, max, step]) => stakesOf({ min, max, step }).map(([stake]) => stake));
    }"""
    assert page.evaluate(script, [[20, 1_000_000, 20], [25, 130, 10], [5, 5, 5]]) == [
        [20, 40, 100, 200, 400, 1000, 2000, 4000, 10_000, 20_000, 40_000, 100_000, 200_000, 400_000, 1_000_000],
        [30, 60, 130],
        [5],
    ]


def test_no_link_and_no_other_tab_changes_the_account_unannounced(page, url, player):
    other = vector_player()
    play_rounds(other, 1)
    balance, mine, theirs = page.locator("#balance"), f"{player.balance:,} coins", f"{other.balance:,} coins"
    enter(page, url, player, "game/bingo")
    page.goto(f"{url}#token={other.token}")
    page.get_by_role("button", name="Stay as I am").click()
    go_to(page, url, "game/bingo")
    expect(page.get_by_role("button", name="Buy a card")).to_be_visible()
    expect(balance).to_have_text(mine)

    tab = page.context.new_page()
    tab.goto(f"{url}#token={other.token}")
    tab.get_by_role("button", name="Switch account").click()
    expect(page.get_by_text("You have signed in from another tab")).to_be_visible()
    expect(balance).to_have_text(theirs)
    expect(page.get_by_role("button", name="Buy a card")).to_have_count(0)


def test_a_player_sees_their_seeds_replaced_and_revealed_and_can_make_a_check_fail(page, url):
    player = new_player()
    player.post("seeds/rotate", {"client_seed": "my lucky seed"})
    enter(page, url, player, "game/bingo")
    page.get_by_role("button", name="Buy a card").click()
    expect(page.get_by_text(re.compile("my lucky seed.*replaced it"))).to_be_visible()
    round_id = expect_result(page, player)["id"]
    expect_it_to_be_right(page)
    seeds = player.get(f"rounds/{round_id}")["fairness"]
    expect(page.get_by_role("alert")).to_have_text(f"Your server seed is revealed: {seeds['server_seed']}")

    page.get_by_text("Change a seed, and see the check fail").click()
    for nonce, verdict in (("1", "These seeds do not give this round"), ("0", "These seeds give this round")):
        page.get_by_label("Nonce", exact=True).fill(nonce)
        page.get_by_role("button", name="Try these seeds").click()
        expect(page.get_by_role("heading", name=verdict)).to_be_visible()

    page.get_by_text("Let someone else check it").click()
    text = page.get_by_label("Send them this").input_value()
    assert "balance" not in json.loads(text)
    page.evaluate("localStorage.clear()")
    page.goto(f"{url}?as-a-visitor#/fairness")
    page.get_by_label("JSON").fill(text)
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_text("This round is right")).to_be_visible()
