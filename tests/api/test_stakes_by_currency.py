"""A brand's own ranges of stakes, its order of games, and variants."""

import json
from dataclasses import replace

import pytest
from django.test import Client

from casino.core import clock
from casino.integrations.brand_files import InvalidBrand
from games.rules.operations import publish
from games.rules.queries import all_published, published
from games.sdk import playing
from games.sdk.ruleset import InvalidRules
from tests.backoffice.test_admin import signed_in
from tests.support.audit import findings
from tests.support.brands import Operator, apply_brand
from tests.support.play import command, play_all, publish_bingo
from tests.support.vectors import bingo_rules

GC = {"code": "GC", "decimals": 0, "stake": {"min": 100, "max": 1_000_000}}
SC = {"code": "SC", "decimals": 2, "stake": {"min": 10, "max": 5000}}
GAMES = ["keno", {"slug": "bingo", "stake": {"SC": {"min": 20, "max": 2000}}}, "money-wheel", "hanabi"]


@pytest.fixture
def acme(casino):
    return Operator.of(currencies=[GC, SC], games=GAMES)


def problems_of(**fields):
    with pytest.raises(InvalidBrand) as refused:
        apply_brand(**fields)
    return list(map(str, refused.value.problems))


def test_each_currency_and_game_takes_its_own_stakes(acme):
    gold, sweeps = acme.player("GC", funds=10**9), acme.player("SC", funds=10**9)
    assert bingo_rules()["stake"]["max"] < 1_000_000

    def taken(player, stakes, game="bingo", **more):
        answers = [(player.bet(stake, game, **more), play_all())[0] for stake in stakes]
        assert {answer["code"] for answer in answers if answer.status == 400} <= {"invalid_stake"}
        return [stake for stake, answer in zip(stakes, answers, strict=True) if answer.status != 400]

    assert taken(gold, [90, 100, 105, 1_000_000, 1_000_010]) == [100, 1_000_000]
    assert taken(sweeps, [10, 20, 2000, 2010, 1_000_000]) == [20, 2000]
    assert taken(sweeps, [10, 5000, 5010], "keno", selection={"numbers": [1], "risk": "low"}) == [10, 5000]
    wheel = [sweeps.post("rounds", {"game": "money-wheel", "bets": {"1": 10, "2": each}}) for each in (5010, 5000)]
    assert [each.status for each in wheel] == [400, 202]


def test_a_bought_bonus_is_bounded_by_the_stake_that_it_is_played_at(casino):
    game = published("jade-paths")
    cost, step = game.ruleset.rules.buy.cost, game.ruleset.stakes.step
    player = Operator.of(currencies=[GC | {"stake": {"min": step, "max": 2 * step}}], games=[game.slug]).player(
        funds=10**8
    )
    assert player.bet(3 * step * cost, game.slug, selection={"buy": True}).refusal == (400, "invalid_stake")
    assert player.bet(2 * step * cost, game.slug, selection={"buy": True}).status == 202


def test_every_game_plays_a_stake_outside_its_rules_range_as_it_would_inside_it(casino):
    for version in (each for each in all_published() if not each.ruleset.engine.pot):  # whose range cannot be widened
        ruleset, stake = version.ruleset, version.ruleset.stakes.allowed[-1] * 1000
        wider = ruleset.with_stakes(replace(ruleset.stakes, max=stake))
        for bet in list(ruleset.engine.every_bet(wider.rules, stake))[:3]:
            assert playing.start_again(ruleset, bet).stake == playing.start(wider, bet).stake >= stake


def test_a_round_replays_and_verifies_after_the_range_has_changed(acme, anyone, tmp_path):
    player = acme.player("GC", funds=10**9)
    round_id = player.bet(1_000_000)["id"]
    apply_brand(currencies=[GC | {"stake": {"min": 100, "max": 200}}, SC], games=GAMES)
    play_all(), player.post("seeds/rotate")
    played = player.get(f"rounds/{round_id}").body
    assert (played["status"], findings()) == ("settled", set())
    verified = anyone.post("verify", {"game": "bingo", "stake": 1_000_000, "rules_version": 1, **played["fairness"]})
    assert verified["outcome"] == played["outcome"]
    (export := tmp_path / "rounds.json").write_text(json.dumps(player.get("rounds/export").body))
    assert command("verify", str(export))[0] == 0
    too_high = {"game": "bingo", "stake": 9 * 10**15, "rules_version": 1, **played["fairness"]}
    assert anyone.post("verify", too_high).refusal == (400, "invalid_stake")


def test_the_range_is_shown_and_holds_for_practice_free_rounds_and_support(acme, anyone):
    player = acme.player("SC", funds=15)
    listed = player.everything("games?limit=3")
    assert [game["slug"] for game in listed] == ["keno", "bingo", "money-wheel", "hanabi"]
    assert listed[1]["stake"] == {"min": 20, "max": 2000, "step": 10}
    assert listed[1]["rules"]["stake"] == anyone.get("games/bingo")["stake"] == bingo_rules()["stake"]
    assert player.get("games/bingo?stake=10").refusal == (400, "invalid_stake")
    assert player.post("practice", {"game": "bingo", "stake": 10}).refusal == (400, "invalid_stake")
    assert acme.grant(player.id, stake=10, currency="SC").refusal == (400, "invalid_stake")
    assert acme.grant(player.id, stake=1_000_000, currency="GC").status == 201
    assert "0.20 to 20.00" in Client().get("/rules/bingo/?back=/play/acme/&currency=SC").text
    assert "bingo (0.20 SC)" in signed_in("support").get(f"/admin/players/player/{player.id}/").text


def test_a_range_that_cannot_work_on_a_game_is_refused_with_the_games_name(casino):
    narrow = SC | {"stake": {"min": 11, "max": 19}}
    assert problems_of(currencies=[narrow], games=["bingo"]) == [
        "currencies[0].stake: The game bingo takes stakes in steps of 0.10 SC, so it has none from 0.11 SC to 0.19 SC."
    ]
    assert any("The game keno" in each for each in problems_of(currencies=[narrow]))
    [huge] = problems_of(currencies=[GC], games=[{"slug": "bingo", "stake": {"GC": {"min": 10, "max": 2**52}}}])
    assert huge.startswith("games[0].stake.GC: At a stake of")
    assert "a round of bingo could pass 2^53" in huge
    assert "no currency" in problems_of(currencies=[GC], games=[{"slug": "bingo", "stake": {"SC": SC["stake"]}}])[0]
    assert "must not be above" in problems_of(currencies=[GC | {"stake": {"min": 20, "max": 10}}])[0]
    apply_brand(currencies=[narrow], games=[{"slug": "bingo", "stake": {"SC": {"min": 10, "max": 10}}}])


def test_the_widest_range_that_is_allowed_still_takes_small_bets(casino):
    widest = {"min": 10, "max": published("bingo").ruleset.possible_stakes.allowed[-1]}
    acme = Operator.of(currencies=[GC | {"stake": widest}], games=["bingo"], jackpots=[])
    assert acme.player(funds=100_000).bet(10).status == 202


def test_a_range_is_refused_if_it_would_pay_part_of_a_coin(casino):
    publish_bingo(stake={"min": 100, "max": 100, "step": 1})
    [problem] = problems_of(currencies=[GC], games=["bingo"])
    assert "The game bingo cannot take these stakes. Every payout must be a whole number" in problem


def test_rules_are_refused_if_a_brands_range_could_not_work_on_them(acme):
    with pytest.raises(InvalidRules, match="The brand acme has its own stakes in SC"):
        publish_bingo(stake={"min": 5000, "max": 10_000, "step": 5000})
    assert published("bingo").number == 1


def test_a_variant_is_offered_only_to_the_brands_that_list_it(player, anyone):
    publish_bingo(slug="bingo-90", variant_of="bingo")
    listing, other = Operator.of(games=["bingo-90"]), Operator.of("other")
    theirs, others = listing.player(), other.player()
    assert [game["slug"] for game in theirs.everything("games")] == ["bingo-90"]
    assert (theirs.bet(game="bingo-90").status, theirs.post("practice", {"game": "bingo-90", "stake": 10}).status) == (
        202,
        200,
    )
    for caller in (anyone, player, others):
        assert "bingo-90" not in [game["slug"] for game in caller.everything("games")]
        assert caller.post("practice", {"game": "bingo-90", "stake": 10}).refusal == (409, "game_disabled")
    refused = [player.bet(game="bingo-90"), others.bet(game="bingo-90"), other.grant(others.id, game="bingo-90")]
    assert {each.refusal for each in [*refused, other.launch(others.id, game="bingo-90")]} == {(409, "game_disabled")}
    apply_brand("default", currencies=[{"code": "COIN", "decimals": 0}], games=["bingo-90"])
    assert ["bingo-90" in Client().get(f"/rules/?back={back}").text for back in ("", "/play/acme/")] == [False, True]
    assert 'data-game="bingo"' in Client().get("/rules/bingo-90/").text
    assert anyone.get("games/bingo-90/versions/1").status == 200, "anyone must be able to check its rounds"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"slug": "other", "variant_of": "missing"}, "No published game"),
        ({"slug": "other", "variant_of": "keno"}, "must be of the same kind"),
        ({"slug": "other", "variant_of": "bingo-90"}, "is itself a variant"),
        ({"variant_of": "bingo"}, "needs a slug of its own"),
        ({"slug": "bingo-90"}, "every brand would be offered it"),
    ],
)
def test_a_variant_must_name_an_original_of_its_kind_and_stays_a_variant(casino, changes, message):
    publish_bingo(slug="bingo-90", variant_of="bingo")
    with pytest.raises(InvalidRules, match=message):
        publish(document=bingo_rules(**changes), staff="tests", now=clock.now())
