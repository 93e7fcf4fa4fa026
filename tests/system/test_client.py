"""The reference client, in a real browser, against real workers."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from playwright.sync_api import expect

from games.rounds.models import RoundRow
from games.sdk import ruleset
from games.sdk.registry import installed
from games.seeds.models import CurrentPair
from games.tables.models import Table
from tests.support.api import ADULT
from tests.support.audit import rewrite_events
from tests.support.browser import RESULT, enter, expect_it_to_be_right, expect_result, go_to, result_in_words
from tests.support.folders import ROOT
from tests.support.play import play_rounds, vector_player
from tests.support.processes import eventually, run
from tests.support.slots import GAME, Bonus, publish_rules, shipped_document
from tests.support.tables import END_THE_PHASE

pytestmark = pytest.mark.slow


def only(spot):
    """The money wheel's own bonus game on every segment, among enough like spots to return under 100%."""
    [game] = (each for each in shipped_document("money-wheel")["spots"] if each["id"] == spot)
    count = {"cash-hunt": 27}.get(spot, 54)
    spots = [{"id": f"s{number}", "odds": game["odds"], "bonus": game["bonus"]} for number in range(count)]
    return shipped_document("money-wheel") | {"slug": spot, "spots": spots, "segments": [each["id"] for each in spots]}


def cover_every_spot(page):
    expect(page.locator(".spots button").first).to_be_visible()
    page.locator(".spots button").evaluate_all("buttons => buttons.forEach((button) => button.click())")


def test_its_own_arithmetic_matches_every_vector(page, url):
    page.goto(url)
    cases = [
        json.loads(file.read_text()) for each in installed().packages.values() for file in each.documents("vectors")
    ]
    script = """async (case_) => {
        const { recompute } = await import("/static/client/fairness/check.js");
        const { canonical, sha256 } = await import("/static/client/fairness/stream.js");
        const files = await Promise.all((case_.book_files ?? []).map(async (text) => [await sha256(text), text]));
        const fetchBookFile = async (name) => new Map(files).get(name);
        const play = async (round) => {
            const all = { ...case_, ...round, fetchBookFile };
            const actions = all.actions ?? [{ type: "pick", choice: all.choice }];
            return (await recompute(case_.rules, all, all, actions)).outcome;
        };
        return [await sha256(canonical(case_.rules)), await Promise.all(case_.rounds.map(play))];
    }"""
    assert {case["rules"]["kind"] for case in cases} == set(installed().engines)
    for case in cases:
        rules_hash = case.get("rules_hash") or ruleset.read(case["rules"]).hash  # a vector may leave its hash out
        assert page.evaluate(script, case) == [rules_hash, [round_["outcome"] for round_ in case["rounds"]]]


def test_a_newcomer_signs_up_on_a_phone_and_plays_bingo_by_keyboard(page, url):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{url}#/game/bingo")
    form = page.locator("form", has_text="Sign up")
    for label, text in (("Username", "ada"), ("Password", "a long password"), ("Date of birth", ADULT)):
        form.get_by_label(label).fill(text)
    form.get_by_role("button").press("Enter")
    expect(page.get_by_role("button", name="Buy a card")).to_be_visible()
    with page.expect_request("**/api/v1/rounds") as sent:
        for key in ("Tab", "Tab", "Tab", "ArrowDown", "Tab", "Enter"):
            page.keyboard.press(key)
    pair = CurrentPair.objects.get().pair_id
    assert sent.value.post_data_json == {"game": "bingo", "rules_version": 1, "stake": 20, "server_seed_hash": pair}
    expect(page.locator(".balls li")).to_have_count(38)
    expect_it_to_be_right(page)
    expect(page.get_by_text("this browser noted before betting")).to_be_visible()

    go_to(page, url, "")
    page.get_by_role("button", name="Claim 2,500 coins").click()
    expect(page.get_by_text("You got 2,500 coins")).to_be_visible()
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Account").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in or sign up")).to_be_visible()


def test_it_rotates_before_betting_on_any_pair_that_it_did_not_start(page, url, player):
    enter(page, url, player, "game/bingo")
    for _ in range(2):
        foreign = player.post("seeds/rotate", {"client_seed": "the house's choice"})["current"]
        for nonce in range(2):
            with page.expect_response("**/api/v1/rounds"):
                page.get_by_role("button", name="Buy a card").click()
            seeds = expect_result(page, player)["fairness"]
            assert (seeds["server_seed_hash"], seeds["nonce"]) == (foreign["next_server_seed_hash"], nonce)
            assert seeds["client_seed"] != foreign["client_seed"]


@pytest.mark.parametrize("skipped_by", ["the player's other client", "the house"])
def test_it_reads_its_seeds_once_and_still_notices_a_skipped_nonce(page, url, player, superuser, skipped_by):
    asked = []
    page.on("request", lambda request: asked.append(request.url.rpartition("/api/v1/")[2]))
    enter(page, url, player, "game/bingo")
    for nonce in (0, 2):
        with page.expect_response("**/api/v1/rounds"):
            page.get_by_role("button", name="Buy a card").click()
        assert expect_result(page, player)["fairness"]["nonce"] == nonce
        if skipped_by == "the house":
            superuser("UPDATE seeds_currentpair SET nonce = nonce + 1")
        else:
            play_rounds(player, 1)
    assert asked.count("seeds") == 1
    page.get_by_role("link", name="Check this round").click()
    page.get_by_role("button", name="Rotate my seeds").click()
    expect(page.get_by_text(f"This round is {'wrong' if skipped_by == 'the house' else 'right'}")).to_be_visible()


def test_keno_is_played_and_recomputed(page, url, player):
    enter(page, url, player, "game/keno")
    page.get_by_label("Risk").select_option("high")
    for number in ("40", "3", "17"):
        page.get_by_role("button", name=number, exact=True).click()
    page.get_by_role("button", name="Draw").click()
    round_ = expect_result(page, player)
    assert round_["selection"] == {"numbers": [40, 3, 17], "risk": "high"}
    expect(page.locator(".keno .numbers .drawn")).to_have_text(list(map(str, sorted(round_["outcome"]["balls"]))))
    expect_it_to_be_right(page)


def test_a_lost_answer_is_asked_for_again_with_the_same_key(page, url, player):
    keys = []

    def lose_the_first_answer(route):
        keys.append(route.request.headers["idempotency-key"])
        response = route.fetch()
        route.abort() if len(keys) == 1 else route.fulfill(response=response)

    enter(page, url, player, "game/bingo")
    page.route("**/api/v1/rounds", lose_the_first_answer)
    page.get_by_role("button", name="Buy a card").click()
    expect_result(page, player)
    assert (len(keys), len(set(keys)), RoundRow.objects.count()) == (2, 1, 1)


def test_a_bonus_reopens_after_a_reload_at_every_step(page, url):
    bonus = Bonus()
    enter(page, url, bonus.player)
    page.get_by_role("link", name="Go back to it").click()
    expect(page.get_by_role("button", name="Case 2")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Case 2").click()
    page.get_by_role("button", name="Next free spin").click()
    expect(page.get_by_text("Free spin 1")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Free spin 1")).to_be_visible()
    assert len(bonus.round["outcome"]["bonus"]["spins"]) == 1
    page.get_by_role("button", name="Play them all").click()
    expect_result(page, bonus.player)
    bonus.assert_paid_once(1)


def test_autoplay_stops_at_a_limit_set_in_the_client(page, url, player):
    publish_rules(shipped_document(GAME) | {"bonus_reel": {"scatter": 1, "blank": 10**6}})
    enter(page, url, player, "limits")
    page.get_by_label("At most").fill("150")
    page.get_by_role("button", name="Set limit").click()
    expect(page.get_by_text("That holds from now")).to_be_visible()
    go_to(page, url, f"game/{GAME}")
    expect(page.locator(".jackpots")).to_contain_text("GRAND10,000")
    page.get_by_label("Autoplay").select_option("10")
    page.get_by_role("button", name="Spin").click()
    expect(page.get_by_text("could pass your limit of 150")).to_be_visible()
    assert RoundRow.objects.count() == 3


def test_all_four_bonus_games_are_played_and_practice_moves_no_coin(page, url, player):
    enter(page, url, player)
    for spot, option in {
        "coin-flip": None,
        "cash-hunt": "Tile 100",
        "pachinko": None,
        "crazy-time": "Pointer 3",
    }.items():
        publish_rules(only(spot))
        for room in ("practice", "game"):
            rounds = RoundRow.objects.count()
            go_to(page, url, f"{room}/{spot}")
            expect(page.get_by_text("Practice room")).to_have_count(int(room == "practice"))
            expect(page.locator(".wheel .options")).to_have_count(0)
            cover_every_spot(page)
            page.get_by_role("button", name="Spin", exact=True).click()
            if option:
                page.get_by_role("button", name=option, exact=True).click()
            expect(page.locator(".dock [role=status]")).to_contain_text(RESULT)
            assert RoundRow.objects.count() == rounds + (room == "game")
        bonus = expect_result(page, player)["outcome"]["bonus"]
        expect(page.locator(".options li")).to_have_text(list(map(str, bonus["prizes"])))
        assert not option or bonus["choice"] == int(option.split()[1]) - 1

    go_to(page, url, f"practice/{GAME}")
    page.get_by_label("Show me a bonus").check()
    for name in ("Spin", "Case 3", "Next free spin", "Play them all"):
        page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator(".dock [role=status]")).to_contain_text(RESULT)


def test_a_live_bet_survives_a_reload_and_is_chosen_paid_and_checked(page, url, player, superuser):
    enter(page, url, player)
    with transaction.atomic():  # or the worker could begin a spin with the default timings
        publish_rules(only("crazy-time"))
        Table.objects.update(betting_seconds=120, spinning_seconds=1, picking_seconds=120, settled_seconds=120)
    eventually(lambda: player.get("tables/crazy-time").status == 200)
    go_to(page, url, "table/crazy-time")
    cover_every_spot(page)
    page.get_by_role("button", name="Place bet").click()
    expect(page.get_by_text("is on spin 1")).to_be_visible()
    page.reload()
    expect(page.get_by_text("is on spin 1")).to_be_visible()
    superuser(END_THE_PHASE)
    with page.expect_response(lambda answer: answer.request.method == "POST"):
        page.get_by_role("button", name="Pointer 2").click()
    expect(page.get_by_role("heading", name="Players are choosing")).to_be_visible()
    superuser(END_THE_PHASE)
    round_ = expect_result(page, player)
    assert (round_["table_spin"], round_["outcome"]["bonus"]["choice"]) == (1, 1)
    page.get_by_role("link", name="Check this round").click()
    expect(page.get_by_text("This round is right")).to_be_visible()


def test_a_tampered_round_fails_on_the_fairness_page_which_never_asks_the_server_to_verify(page, url, superuser):
    player, asked = vector_player(), []
    _, honest, tampered = play_rounds(player, 3)
    player.post("seeds/rotate")
    rewrite_events(superuser, tampered, lambda e: replace(e, balls=e.balls[::-1]) if hasattr(e, "balls") else e)
    page.on("request", lambda request: asked.append(request.method))
    enter(page, url, player, f"fairness/{honest}")
    expect(page.get_by_text("This round is right")).to_be_visible()
    go_to(page, url, f"fairness/{tampered}")
    expect(page.get_by_text("This round is wrong")).to_be_visible()
    expect(page.locator(".checks .error")).to_have_text(["✗ Not so: The outcome follows from the seeds"])
    assert set(asked) == {"GET"}


@pytest.mark.parametrize("swap", [{"nonce": 7}, {"client_seed": "the house's"}])
def test_a_round_played_on_other_seeds_than_were_shown_is_wrong_though_it_recomputes(page, url, player, swap):
    enter(page, url, player, "game/bingo")
    page.get_by_role("button", name="Buy a card").click()
    round_id = expect_result(page, player)["id"]
    player.post("seeds/rotate")
    round_ = player.get(f"rounds/{round_id}").body
    seeds = round_["fairness"] | swap
    outcome = player.post("verify", {"game": "bingo", "rules_version": 1, "stake": 10, **seeds})["outcome"]
    forged = round_ | {"fairness": seeds, "outcome": outcome, "payout": outcome["payout"]}
    page.route(f"**/rounds/{round_id}", lambda route: route.fulfill(json=forged))
    page.get_by_role("link", name="Check this round").click()
    expect(page.locator(".checks .error")).to_have_text([re.compile("noted before betting")])


def test_the_reminder_comes_and_an_ended_session_asks_to_sign_in(page, url, player, superuser):
    play_rounds(player, 1)
    superuser("UPDATE players_session SET created_at = %s", timezone.now() - timedelta(minutes=31))
    enter(page, url, player, "game/bingo")
    expect(page.get_by_role("dialog")).to_contain_text("31 minutesYou have staked 100 coins")
    page.get_by_role("button", name="Keep playing").click()

    def end_the_session_first(route):
        """If it ended before the click, one of the room's own requests could find that out, and close the room."""
        superuser("DELETE FROM players_session")
        route.continue_()

    page.route("**/api/v1/rounds", end_the_session_first)
    page.get_by_role("button", name="Buy a card").click()
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    expect(page.get_by_text("You have been signed out. Sign in again to go on.")).to_be_visible()


def test_free_spins_are_bought_reopened_played_and_checked(page, url, player):
    enter(page, url, player, "game/jade-paths")
    page.get_by_label("Buy 8 free spins for 1,250 coins").check()
    page.get_by_role("button", name="Spin", exact=True).click()
    page.get_by_role("button", name="Next free spin").click()
    expect(page.locator(".stage figcaption")).to_contain_text("Free spin 1 at ×3:")
    page.reload()
    page.get_by_role("button", name="Play them all").click()
    round_ = expect_result(page, player)
    assert (round_["stake"], round_["outcome"]["spin"]) == (1250, None)
    expect(page.get_by_label("Buy 8 free spins")).not_to_be_checked()
    expect_it_to_be_right(page)
    expect(page.locator(".reels .spin")).to_have_count(len(round_["outcome"]["free_spins"]))


def test_the_practice_room_plays_the_seeds_that_rules_find_gives(page, url, anyone):
    found = run("rules", "find", ROOT / "games/engines/reels/shipped/gem-quarry.json", "--bonus", "--stake=40")
    payout = anyone.post("verify", json.loads(found.stdout))["outcome"]["payout"]
    page.goto(url + found.stderr.split()[-1].removeprefix("/play/"))
    page.get_by_role("button", name="Play these seeds").click()
    page.get_by_role("button", name="Play them all").click()
    expect(page.get_by_text(result_in_words({"payout": payout, "stake": 40}))).to_be_visible()
