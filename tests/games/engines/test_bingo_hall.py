"""The bingo hall's engine, against its vector and its exact chances."""

import random
from fractions import Fraction
from math import comb

import msgspec
import pytest

from games.engines.bingo_hall import maths
from games.sdk import PotEntry, playing, ruleset
from games.sdk.pots import Pot, SeedsInPot
from games.sdk.ruleset import InvalidRules
from games.sdk.spins import draw_spin
from games.sdk.stream import Seeds
from games.sdk.tables import END
from tests.support.slots import shipped_document
from tests.support.vectors import vector

GAMES = vector("bingo-hall-games")
RULES = ruleset.check(GAMES["rules"])


def outcomes_of(rules, seeds, pot):
    for entry in pot.entries:
        own = SeedsInPot(seeds.server_seed, seeds.client_seed, seeds.nonce, entry.table_seq, pot)
        yield rules.engine.outcome(playing.play_bet(rules, {"stake": entry.stake}, own))


@pytest.mark.parametrize("game", GAMES["games"], ids=lambda game: game["spin"])
def test_a_pot_matches_the_vector(game):
    seeds = Seeds(GAMES["server_seed"], GAMES["client_seed"], game["spin"])
    pot = Pot.of(PotEntry(bet["table_seq"], bet["stake"]) for bet in game["bets"])
    outcomes = msgspec.json.decode(msgspec.json.encode(list(outcomes_of(RULES, seeds, pot))))
    assert outcomes == [bet["outcome"] for bet in game["bets"]]
    assert list(draw_spin(RULES, seeds, (pot,)).outcome(END).balls) == game["balls"]
    assert shipped_document("bingo-hall") == GAMES["rules"]


def test_every_coin_of_any_pot_is_paid():
    chance = random.Random(3)
    for nonce in range(40):
        first, second = sorted(chance.sample(range(1, 100), 2))
        shares = zip(
            chance.sample(["line", "corners", "blackout"], 3), (first, second - first, 100 - second), strict=True
        )
        rules = ruleset.check(
            GAMES["rules"] | {"prizes": [{"pattern": each, "share": share} for each, share in shares]}
        )
        pot = Pot.of(
            PotEntry(place, 100 * chance.randint(1, 12)) for place in chance.sample(range(1, 99), chance.randint(2, 9))
        )
        paid = sum(outcome.payout for outcome in outcomes_of(rules, Seeds("seed", "client", nonce), pot))
        assert paid * 100 == sum(entry.stake for entry in pot.entries) * 95


def test_the_chances_by_each_call_are_exact():
    assert round(float(maths.mean_calls("line")), 6) == 41.368574
    assert (maths.mean_calls("corners"), maths.mean_calls("blackout")) == (Fraction(4 * 76, 5), Fraction(24 * 76, 25))
    assert [maths.chance_by("line", call) for call in (3, 4, 71)] == [0, Fraction(4, comb(75, 4)), 1]
    assert [maths.chance_by("blackout", call) for call in (23, 24, 75)] == [0, Fraction(1, comb(75, 24)), 1]
    assert all(sum(row.probability for row in each.rows) == 1 for each in RULES.sheet.breakdowns[1:])


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"stake": {"min": 200, "max": 1200, "step": 100}}, "stake.min: Must be the same as the step"),
        ({"stake": {"min": 100, "max": 2500, "step": 100}}, "stake.max: A stake can buy at most 24 cards"),
        ({"stake": {"min": 10, "max": 120, "step": 10}}, "return100: A card must add a whole number of coins"),
        ({"return100": 70}, "It must return at least 75%"),
        ({"return100": 100}, "return100: Must be at most 99"),
        ({"min_players": 1}, "min_players: Must be at least 2"),
        ({"prizes": []}, "prizes: Must have 1 to 3 entries"),
        ({"prizes": [{"pattern": "line", "share": 99}]}, "prizes: The shares must add up to 100, not 99"),
        ({"prizes": [{"pattern": "line", "share": 50}] * 2}, "A pattern has only one prize"),
        ({"prizes": [{"pattern": "cross", "share": 100}]}, "Must be one of line, corners, blackout"),
    ],
)
def test_rules_that_cannot_work_are_refused_with_the_cause(change, problem):
    with pytest.raises(InvalidRules) as refused:
        ruleset.check(GAMES["rules"] | change)
    assert problem in str(refused.value)
