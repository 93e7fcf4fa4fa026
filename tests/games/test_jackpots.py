"""Progressive jackpots: who wins, how much, and that the pots are accounted for."""

import random
from datetime import timedelta
from unittest.mock import patch
from uuid import UUID

import pytest
from django.db import transaction

from casino.core import clock
from casino.integrations.brand_documents import document_of
from casino.integrations.brand_files import InvalidBrand
from games.jackpots import counting
from games.jackpots.models import Entrant, Jackpot, Tally
from games.jackpots.terms import Pot, Terms, after_move, after_stakes
from games.rounds import runner
from games.rounds.models import OpenRound
from games.rules.models import Calculation
from games.rules.queries import by_hash
from games.sdk import playing
from games.sdk.ruleset import InvalidRules
from games.sdk.stream import Seeds
from ledger.models import OF_POTS, Transfer
from tests.backoffice.test_admin import signed_in
from tests.support.api import Caller
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator, apply_brand
from tests.support.jackpots import (
    MEGA,
    MINI,
    amounts,
    brand_with,
    count,
    next_player_on,
    played,
    player_winning_on,
    terms_of,
)
from tests.support.play import at_once, command, play_all, publish_bingo
from tests.support.slots import shipped, shipped_document
from tests.support.tables import GAME as WHEEL
from tests.support.tables import LiveTable
from tests.support.vectors import vector
from tests.support.workers import sweep_play


@pytest.fixture
def acme(casino):
    return Operator.of(**brand_with(MEGA))


def books_are_clean():
    return (audit_what_is_new(), findings(), command("rebuild", "--check")[0]) == (set(), set(), 0)


def problems_of(*jackpots, **fields):
    with pytest.raises(InvalidBrand) as refused:
        apply_brand(**brand_with(*jackpots, **fields))
    return "\n".join(map(str, refused.value.problems))


def test_the_arithmetic_matches_the_vector():
    given, pot = vector("jackpot"), Pot()
    terms = terms_of(given["jackpot"])
    for round_ in given["rounds"]:
        wins = terms.is_won(Seeds(given["server_seed"], given["client_seed"], round_["nonce"]), round_["stake"])
        step = after_stakes(pot, terms, [round_["stake"]], last_wins=wins)
        assert (step.award or 0) == round_["award"]
        pot = step.pot
    assert terms.reset + pot.coins == given["amount_afterwards"]


def test_the_server_matches_the_vector_however_its_rounds_are_counted(casino):
    given, chance = vector("jackpot"), random.Random(1)
    # No shipped game both takes these stakes and leaves room for this jackpot in its return.
    publish_bingo(stake={"min": 10, "max": 70, "step": 10})
    with patch("games.rules.jackpot_limits.problems", lambda *_: ()):
        operator = Operator.of(jackpots=[given["jackpot"]])
    with next_player_on(given["server_seed"]):
        player = operator.player()
    for expected in given["rounds"]:
        round_ = played(player, expected["stake"])
        assert round_["jackpots"] == [{"slug": "mini", "amount": expected["award"]}] * bool(expected["award"])
        assert round_["payout"] == round_["outcome"]["payout"] + expected["award"]
        if chance.random() < 0.3:
            count()
    assert amounts(player) == {"mini": given["amount_afterwards"]}
    assert books_are_clean()


def test_no_fraction_is_lost_or_made_by_any_stakes_wins_and_moves():
    chance = random.Random(7)
    pots, balances, put_in, awarded = [Pot(), Pot()], [0, 0], 0, 0
    for _ in range(2000):
        one, other = chance.sample(range(2), 2)
        if chance.random() < 0.1:
            steps = {one: after_move(pots[one], -pots[one].parts), other: after_move(pots[other], pots[one].parts)}
        else:
            terms, stakes = Terms("a", chance.randrange(300), chance.randrange(5), 10), [chance.randint(1, 99)] * 2
            steps = {one: after_stakes(pots[one], terms, stakes, last_wins=(wins := chance.random() < 0.2))}
            put_in += sum(stakes) * terms.contribution + wins * terms.reset * 10_000
        for which, step in steps.items():
            pots[which], awarded = step.pot, awarded + (step.award or 0)
            for _, change in step.transfers:
                balances[which] += change
                assert balances[which] >= 0
        assert balances == [pot.coins for pot in pots]
        assert put_in == awarded * 10_000 + sum(pot.parts for pot in pots)


def test_a_winner_is_paid_the_reset_and_the_pot_beside_an_unchanged_game(acme):
    loser, winner = player_winning_on(acme, stake=1000), player_winning_on(acme, 1)
    assert [played(loser, 1000)["jackpots"] for _ in range(3)] == [[], [], []]
    assert played(winner)["fairness"]["jackpots"] == [{"slug": "mega", "contribution": 75, "reset": 10, "one_in": 2000}]
    assert winner.get("jackpots").body == {"results": [MEGA | {"amount": 10}], "next": None}
    assert amounts(winner) == {"mega": 10 + 23}  # 0.75% of 3,100 is 23.25

    before, won = winner.balance, played(winner)
    assert (won["jackpots"], won["payout"]) == ([{"slug": "mega", "amount": 34}], won["outcome"]["payout"] + 34)
    assert winner.balance - before == won["payout"] - 100
    assert winner.get("wallet/entries")["results"][0] | {"id": 0, "created_at": 0} == {
        "id": 0,
        "created_at": 0,
        "kind": "payout",
        "amount": 34,
        "balance": winner.balance,
        "round": won["id"],
    }
    assert amounts(winner) == {"mega": 10}
    [item] = [each["data"] for each in acme.feed()[0] if each["id"] == won["id"]]
    assert (item["payout"], item["jackpots"]) == (won["payout"], won["jackpots"])

    winner.post("seeds/rotate")
    asked = {"game": "bingo", "stake": 100, "rules_version": 1, **winner.get(f"rounds/{won['id']}")["fairness"]}
    verified = Caller().post("verify", asked)
    assert (verified["outcome"], verified["jackpots_won"]) == (won["outcome"], ["mega"])
    assert Caller().post("verify", asked | {"nonce": 0})["jackpots_won"] == []
    assert books_are_clean()


def test_of_two_winners_at_once_the_first_takes_the_pot_and_the_second_the_reset(acme):
    loser, first, second = player_winning_on(acme, stake=1000), player_winning_on(acme, 0), player_winning_on(acme, 0)
    played(loser, 1000), played(loser, 1000)
    bets = [(first, first.bet()), (loser, loser.bet(1000)), (second, second.bet())]
    for _, bet in reversed(bets):  # The order in which they are played changes nothing.
        runner.play_rounds([UUID(bet["id"])], now=clock.now())
    won = [[each["amount"] for each in player.get(f"rounds/{bet['id']}")["jackpots"]] for player, bet in bets]
    assert won == [[10 + 15], [], [10 + 9]]  # 15.75 coins, and then 0.75 + 7.5 + 0.75
    order = [str(each) for tally in Tally.objects.order_by("seq") for each in tally.rounds]
    assert order[2:] == [bet["id"] for _, bet in bets]
    assert books_are_clean()


def test_workers_that_race_award_each_winner_once(acme, room_for_races):
    winners = [player_winning_on(acme, 0) for _ in range(6)]
    ids = [UUID(each.bet()["id"]) for each in winners]
    racers = [lambda each=each: runner.play_rounds([each], now=clock.now()) for each in ids * 2]
    assert [each for each in at_once(*racers, count, count) if isinstance(each, Exception)] == []
    play_all(clock.now() + timedelta(seconds=2))
    rounds = [player.get(f"rounds/{each}") for player, each in zip(winners, ids, strict=True)]
    assert [each["jackpots"][0]["amount"] for each in rounds] == [10, 11, 11, 11, 10, 11]
    assert books_are_clean()


def test_while_the_counting_is_stuck_only_a_winner_waits(acme, room_for_races):
    loser, winner = player_winning_on(acme), player_winning_on(acme, 0)
    with transaction.atomic():
        counting.lock()
        Jackpot.objects.select_for_update().get()
        [(lost, won)] = at_once(lambda: (played(loser), played(winner)))
    assert (lost["status"], won["status"], won["payout"]) == ("settled", "pending", None)
    play_all(clock.now() + timedelta(seconds=2))
    assert winner.get(f"rounds/{won['id']}")["jackpots"] == [{"slug": "mega", "amount": 11}]


def test_a_winner_behind_a_long_queue_waits_for_its_turn(acme, monkeypatch):
    monkeypatch.setattr(counting, "BATCH_SIZE", 2)
    loser, winner = player_winning_on(acme, stake=1000), player_winning_on(acme, 0)
    for _ in range(3):
        played(loser, 1000)
    won = played(winner)
    assert (won["status"], OpenRound.objects.get().failures) == ("pending", 0)
    play_all(clock.now() + timedelta(seconds=2))
    assert winner.get(f"rounds/{won['id']}")["jackpots"] == [{"slug": "mega", "amount": 33}]


def test_the_sweep_counts_what_is_waiting(acme):
    played(player := player_winning_on(acme, stake=1000), 1000)
    sweep_play()
    assert (Entrant.objects.count(), player.get("jackpots")["results"][0]["amount"]) == (0, 17)


def test_a_round_can_win_two_jackpots(casino):
    winner = player_winning_on(Operator.of(**brand_with(MEGA, MINI)), 0, jackpots=(MEGA, MINI), rounds=1, stake=1000)
    won = played(winner, 1000)
    assert won["jackpots"] == [{"slug": "mega", "amount": 17}, {"slug": "mini", "amount": 3}]
    assert (won["payout"] - won["outcome"]["payout"], books_are_clean()) == (20, True)


def test_only_paid_solo_rounds_in_its_currency_and_on_its_games_take_part(casino):
    table = LiveTable()
    operator = Operator.of(jackpots=[MEGA | {"games": ["bingo", WHEEL], "contribution": 1, "one_in": 10**9}])
    player, in_cents, elsewhere = operator.player(), operator.player("SC"), Operator.of("other").player()
    grant = operator.grant(player.id)["id"]
    placed = [
        table.bet(player),
        player.post("rounds", {"game": "bingo", "free_rounds": grant}),
        player.bet(50, "golden-tiger"),
        in_cents.bet(),
        elsewhere.bet(),
    ]
    assert ["jackpots" in each["fairness"] for each in placed] == [False] * 5
    assert (in_cents.get("jackpots")["results"], elsewhere.get("jackpots")["results"]) == ([], [])
    play_all()
    entered = player.bet(key="once")["id"]
    assert player.bet(key="once")["id"] == entered
    assert [str(each.round) for each in Entrant.objects.all()] == [entered]


def test_a_bonus_keeps_its_award_until_it_settles_days_later(acme):
    rules = shipped("golden-tiger")
    opening = playing.start_again(rules, {"stake": 1000})
    winner = player_winning_on(
        acme, 0, rounds=1, stake=1000, suits=lambda seeds: playing.play_out(rules, opening, seeds).bonus
    )
    waiting = played(winner, 1000, game="golden-tiger")
    assert (waiting["status"], waiting["jackpots"]) == ("awaiting_pick", [{"slug": "mega", "amount": 17}])
    assert (winner.balance, books_are_clean()) == (99_000, True)
    standstill = signed_in("support").get(f"/admin/rounds/roundrow/{waiting['id']}/").context["standstill"]
    won = waiting["next"]["won_so_far"] + 17
    assert (standstill.coins_waiting, f"{won:,} GC won so far" in standstill.tell_the_player) == (won, True)

    played(player_winning_on(acme, stake=1000), 1000)
    assert amounts(winner) == {"mega": 18}
    play_all(clock.now() + timedelta(days=400))
    settled = winner.get(f"rounds/{waiting['id']}")
    assert (settled["jackpots"], settled["payout"]) == (waiting["jackpots"], settled["outcome"]["payout"] + 17)
    assert (winner.balance, findings()) == (99_000 + settled["payout"], set())


def test_new_terms_take_effect_after_the_next_win(acme):
    new = MEGA | {"contribution": 10, "reset": 30, "one_in": 4000}
    winner = player_winning_on(acme, 1)
    brand = apply_brand(**brand_with(new | {"name": "Giant"}))
    assert document_of(brand)["jackpots"] == [new | {"name": "Giant"}]
    assert winner.get("jackpots")["results"] == [MEGA | {"name": "Giant", "amount": 10}]
    assert [played(winner)["jackpots"] for _ in range(2)] == [[], [{"slug": "mega", "amount": 11}]]
    assert winner.get("jackpots")["results"] == [new | {"name": "Giant", "amount": 30}]
    assert played(winner)["fairness"]["jackpots"][0]["one_in"] == 4000
    assert (amounts(winner), books_are_clean()) == ({"mega": 30}, True)


def test_a_jackpot_ends_only_by_moving_its_contributions_to_another(casino):
    operator, ending = Operator.of(**brand_with(MEGA, MINI)), {"slug": "mega", "moved_to": "mini"}
    player = player_winning_on(operator, jackpots=(MEGA, MINI), rounds=3, stake=1000)
    played(player, 1000), played(player, 300)  # 9.75 coins for one, and 2.6 for the other, which are not yet counted
    assert "cannot simply be left out" in problems_of(MINI)
    assert "Must be a jackpot in GC that goes on" in problems_of(ending, MINI | {"slug": "cents", "currency": "SC"})

    with patch.object(counting, "BATCH_SIZE", 1):
        late = player.bet(1000)["id"]
        entrant = Entrant.objects.get(round=late)  # as if its transaction committed just after the ending's count
        Entrant.objects.filter(round=late).delete()
        apply_brand(**brand_with(ending, MINI))
    assert amounts(player) == {"mini": 1 + 12}
    entrant.save()
    play_all()
    assert amounts(player) == {"mini": 1 + 21}  # 12.35, and then 7.5 and 2
    assert sum(each.change for each in Transfer.objects.filter(kind__in=OF_POTS)) == 21

    assert document_of(apply_brand(**brand_with(ending, MINI)))["jackpots"] == [MINI]
    assert "has ended, and rounds still name it" in problems_of(MEGA, MINI)
    assert books_are_clean()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"one_in": 1000}, "They must be longer than one in 1,000, because a bet on bingo can stake 1,000 GC."),
        ({"games": ["jade-paths"]}, "because a bet on jade-paths can stake"),  # by buying its bonus
        ({"contribution": 900}, "of which 9.5000% is from jackpots. It must return under 100%."),
        ({"games": ["crash"]}, "The game crash is played only at its live table"),
        ({"games": ["bingoo"]}, 'jackpots[0].games[0]: "bingoo" is not among the brand\'s games.'),
        ({"games": []}, "jackpots[0].games: Must have 1 to"),
        ({"currency": "EUR"}, 'jackpots[0].currency: Must be one of GC, SC, not "EUR".'),
        ({"slug": "Mega!"}, "jackpots[0].slug: Must be lower-case letters"),
        ({"slug": ["mega"]}, "jackpots[0].slug: Must be text"),
        ({"contribution": 0, "reset": 0}, "the jackpot would never pay anything"),
        ({"contribution": 1.5}, "jackpots[0].contribution: Must be a whole number"),
        ({"one_in": 10**15}, "jackpots[0].one_in: Must be at most 100,000,000,000,000"),
        ({"odds": 5}, "jackpots[0].odds: Unknown field."),
    ],
)
def test_a_jackpot_that_cannot_work_is_refused_with_the_cause(casino, change, problem):
    assert problem in problems_of(MEGA | change)
    assert not Jackpot.objects.exists()


def test_the_limits_are_checked_again_when_the_brand_or_the_rules_change(acme):
    wider = [{"code": "GC", "decimals": 0, "stake": {"min": 100, "max": 2000}}, {"code": "SC", "decimals": 2}]
    assert "as they stay until its next win, are one in 2,000" in problems_of(MEGA | {"one_in": 9000}, currencies=wider)
    assert "is in GC, and that can never change" in problems_of(MEGA | {"currency": "SC"})
    assert "Each jackpot needs its own slug" in problems_of(MEGA, MEGA)
    assert "With mega and mini, the bet" in problems_of(MEGA, MINI | {"contribution": 500})

    apply_brand("plain", jackpots=[MEGA | {"games": ["bingo"], "reset": 0, "one_in": 10**6}])
    with pytest.raises(InvalidRules, match=r"The brand plain has a jackpot on this game\. The odds of mega"):
        publish_bingo(stake=shipped_document("bingo")["stake"] | {"max": 10**6})


def test_a_jackpot_cannot_be_changed_unchecked_while_its_game_is_out_of_order(acme):
    Calculation.objects.all().delete(), by_hash.cache_clear()
    with pytest.raises(InvalidBrand, match="The jackpots on bingo cannot be checked while it is out of order"):
        apply_brand(**brand_with(MEGA | {"contribution": 9000}))
    assert apply_brand(**brand_with(MEGA | {"name": "Giant"}), name="Renamed").name == "Renamed"


def test_the_order_is_that_of_acceptance_even_if_a_wallet_held_the_first_bet_up(acme):
    held_up, prompt = (player_winning_on(acme, 0).bet(1000)["id"] for _ in range(2))
    Entrant.objects.filter(round=held_up).update(accepted_at=clock.now())
    count()
    assert [str(each.winner) for each in Tally.objects.order_by("seq")] == [prompt, held_up]
