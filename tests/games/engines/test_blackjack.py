"""How blackjack is dealt, what it shows, and which rules it refuses."""

import hmac
from itertools import product

import msgspec
import pytest

from games.engines.blackjack import ENGINE
from games.sdk import Turn, WrongState, playing
from games.sdk.stream import Seeds
from games.sdk.testing import InvalidRules, check_rules
from tests.support.blackjack import DOCUMENT, blackjack, history
from tests.support.vectors import vector

VECTORS = [vector("blackjack"), vector("blackjack-other")]
WORKED_ROUNDS = [pytest.param(each | round_, id=round_["case"]) for each in VECTORS for round_ in each["rounds"]]


def last_state(cards, actions="", **changes):
    return history(blackjack(**changes), cards, actions)[-1][1]


def shown(state):
    return msgspec.json.decode(msgspec.json.encode(ENGINE.outcome(state)))


def played(case, **options):
    rules = blackjack(**{field: case["rules"][field] for field in ENGINE.fields})
    seeds = Seeds(case["server_seed"], case["client_seed"], case["nonce"])
    return playing.play_bet(rules, {"stake": case["stake"]}, seeds, case["actions"], **options)


def test_the_shipped_rules_are_those_of_the_vector():
    assert VECTORS[0]["rules"] == DOCUMENT


@pytest.mark.parametrize("case", WORKED_ROUNDS)
def test_a_worked_round_has_its_outcome_and_its_total_stake(case):
    state = played(case)
    assert (shown(state), state.stake) == (case["outcome"], case["total_stake"])


def test_the_seal_is_of_a_list_that_holds_the_hole_cards_number():
    # Nonce 0 hides the 7 of diamonds. Five ranks of four cards come before it, so its number is 20.
    case = VECTORS[0] | {"nonce": 0, "stake": 100, "actions": []}
    expected = hmac.new(case["server_seed"].encode(), b"vector-0-[20]", "sha256").hexdigest()
    assert ENGINE.prompt(played(case, finish=False)).seal == expected


@pytest.mark.parametrize(
    ("cards", "actions", "changes", "expected"),
    [
        ("9d 7d 5d 2d", "", {}, {"hit": 0, "stand": 0, "double": 100}),
        ("9d 7d 5d 2d", "", {"surrender": True}, {"hit": 0, "stand": 0, "double": 100, "surrender": 0}),
        ("9d 7d 5d 2d 2h", "hit", {"surrender": True}, {"hit": 0, "stand": 0}),
        ("10d Kd 5d 2d", "", {}, {"hit": 0, "stand": 0, "double": 100, "split": 100}),
        ("10d Kd 5d 2d", "", {"max_hands": 1}, {"hit": 0, "stand": 0, "double": 100}),
        ("8d 8h 5d 2d 8s", "split", {"surrender": True}, {"hit": 0, "stand": 0, "double": 100, "split": 100}),
        ("8d 8h 5d 2d 8s", "split", {"max_hands": 2, "double_after_split": False}, {"hit": 0, "stand": 0}),
        ("9d 7d Ad 2d", "", {}, {"insure": 50, "decline": 0}),
        ("Ad Kd Ah 2d", "", {}, {"insure": 50, "decline": 0}),
        ("9d 7d Ad 2d", "insure", {"surrender": True}, {"hit": 0, "stand": 0, "double": 100, "surrender": 0}),
        ("9d 7d Ad 2d", "", {"insurance": False}, {"hit": 0, "stand": 0, "double": 100}),
        ("9d 7d Ad Kd", "", {"insurance": False}, {}),
        ("Ad 5d 9d 9h 5h", "hit", {}, {}),  # a soft 21 ends by itself
    ],
)
def test_only_the_open_moves_are_offered_and_accepted(cards, actions, changes, expected):
    state = last_state(cards, actions, **changes)
    assert {offer.action_type.type: offer.cost for offer in ENGINE.offers(state)} == expected
    for action_type in (each for each in ENGINE.action_types if each.type not in expected):
        with pytest.raises(WrongState):
            ENGINE.accept(state, action_type())


def test_an_open_round_shows_only_what_is_known():
    assert shown(last_state("8d 8h Ad 2d Ks Qs 8s 3c", "insure split hit split")) == {
        "hands": [
            {"cards": ["8d", "Ks", "Qs"], "stake": 100, "result": "bust", "payout": 0},
            {"cards": ["8h", "3c"], "stake": 100, "result": None, "payout": None},
            {"cards": ["8s"], "stake": 100, "result": None, "payout": None},
        ],
        "dealer": ["Ad"],
        "insurance": {"stake": 50, "payout": 0},
        "payout": 0,
    }


def test_a_round_can_stake_and_pay_as_much_as_the_engine_declares():
    cards = "8d 8h Ad 6d 8s 8c" + " 3d Kd" * 4
    state = last_state(cards, "insure" + " split" * 3 + " double" * 4)
    assert (state.turn, state.stake, state.payout) == (Turn.OVER, 850, 1600)
    assert (ENGINE.most_staked(state.rules), ENGINE.most_paid(state.rules)) == (8.5, 16)


def offers_shown(state):
    return [offer.document() for offer in ENGINE.offers(state)]


def all_that_is_seen(cards, hole_card, actions, **changes):
    """Return all that the engine gives out, up to but not including the event that ends the round."""
    steps = history(blackjack(**changes), cards.replace("?", hole_card), actions)
    views = (ENGINE.outcome, ENGINE.prompt, ENGINE.split, offers_shown)
    return [
        (event, event.describe(), state, *(view(state) for view in views))
        for event, state in steps
        if state.turn is not Turn.OVER
    ]


@pytest.mark.parametrize(
    ("cards", "hole_cards", "actions"),
    [
        ("8d 8h 6d ? 3s Ks 2c 5c Kd Kh Kc", "2h Ah Kh", "split double hit stand"),
        ("9d 7d Kd ? 2s Kd", "2h 9h Qh", "hit stand"),  # through the peek under a ten
        ("9d 7d Ad ? 2s Kd Kh", "2h 9h Ah", "insure hit stand"),  # through insurance and the peek
        ("9d 7d Ad ? 2s Kd Kh", "2h 9h Ah", "decline surrender"),
        ("9d 7d Ad ?", "2h Kh", ""),  # while insurance is on offer, even a blackjack stays hidden
        ("Ah Kd Ad ?", "2h Kh", "insure"),
    ],
)
def test_an_open_round_looks_the_same_whatever_the_hole_card_is(cards, hole_cards, actions):
    first, *others = (all_that_is_seen(cards, each, actions, surrender=True) for each in hole_cards.split())
    assert len(first) > len(actions.split())
    assert others == [first] * len(others)


def test_taking_insurance_does_not_show_whether_it_has_won():
    losing, winning = (all_that_is_seen("9d 7d Ad ?", hole_card, "insure") for hole_card in ("2h", "Kh"))
    assert (len(winning), winning) == (2, losing[:2])


def test_the_timeline_tells_the_round_in_words():
    steps = history(blackjack(), "8d 8h Ad 4s Ks Qs 3c 9c 2h", "insure split hit double")
    assert [event.describe() for event, _ in steps] == [
        "Dealt 8♦ 8♥ (16) to the player, and A♦ and a sealed hole card to the dealer",
        "Took insurance",
        "The dealer peeked, and has no blackjack",
        "Chose to split",
        "Dealt K♠ to hand 1 (18)",
        "Chose to hit",
        "Dealt Q♠ to hand 1 (28, bust)",
        "Dealt 3♣ to hand 2 (11)",
        "Chose to double",
        "Dealt 9♣ to hand 2 (20)",
        "The dealer turned over 4♠, drew 2♥, and ended with A♦ 4♠ 2♥ (soft 17)",
    ]


def test_the_monitor_counts_the_same_cards_however_a_round_is_played():
    for actions in ("stand", "hit", "split stand stand"):
        state = last_state("8d 8h 6d Ks Qs Qh Qc", actions)
        assert (state.turn, ENGINE.frequencies.seen(state)) == (Turn.OVER, ["8", "8", "6", "K"])


def problems(**changes):
    with pytest.raises(InvalidRules) as caught:
        check_rules(DOCUMENT | changes, with_price=False)
    return [str(problem) for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"blackjack_pay100": 199}, "blackjack_pay100: Must be at least 200, not 199."),
        ({"blackjack_pay100": 301}, "blackjack_pay100: Must be at most 300, not 301."),
        ({"max_hands": 0}, "max_hands: Must be at least 1, not 0."),
        ({"max_hands": 5}, "max_hands: Must be at most 4, not 5."),
        (
            {"blackjack_pay100": 225},
            "blackjack_pay100: Every payout must be a whole number, but a stake of 10 would pay 22.5.",
        ),
        (
            {"blackjack_pay100": 220, "stake": {"min": 10, "max": 100, "step": 2}},
            "blackjack_pay100: Every payout must be a whole number, but a stake of 12 would pay 26.4.",
        ),
        (
            {"blackjack_pay100": 220, "stake": {"min": 5, "max": 100, "step": 5}},
            "stake.step: Must be even, because insurance and surrender each take half of a stake.",
        ),
    ],
)
def test_a_problem_is_reported_at_its_place(changes, problem):
    assert problems(**changes) == [problem]


def test_rules_that_favour_the_player_are_refused():
    # Paying 2 to 1 adds half a stake to 4.5% of rounds, which is more than the house edge.
    with pytest.raises(InvalidRules, match=r"returns 101\.\d+%\. It must return under 100%\."):
        check_rules(DOCUMENT | {"blackjack_pay100": 300, "max_hands": 1})


def test_nonsense_is_a_problem_and_not_a_crash():
    for field, nonsense in product(("stake", *ENGINE.fields), (None, -1, 2.5, 10**30, "25", [], {})):
        assert all(problem.startswith(field) for problem in problems(**{field: nonsense}))
