from fractions import Fraction
from math import comb

import msgspec
import pytest

from games.sdk import bingo_line_chances, playing, ruleset
from games.sdk.stream import Seeds
from tests.support.vectors import bingo_rules, played, vector

BINGO = vector("bingo")
RULES = ruleset.check(BINGO["rules"])


def seeds(nonce):
    return Seeds(BINGO["server_seed"], BINGO["client_seed"], nonce)


@pytest.mark.parametrize("case", BINGO["rounds"], ids=lambda case: f"nonce {case['nonce']}")
def test_rounds_match_the_vectors(case):
    bet = {"stake": BINGO["stake"]}
    outcome = played(RULES, bet, seeds(case["nonce"]), BINGO["choice"])
    assert msgspec.json.decode(msgspec.json.encode(outcome)) == case["outcome"]


def test_hash_return_and_line_counts_match_the_vectors():
    assert RULES.hash == BINGO["rules_hash"]
    assert {bet.bet: bet.rtp for bet in RULES.sheet.bets} == {"stake": Fraction(BINGO["rtp"]["stake"])}
    assert list(bingo_line_chances(38)) == list(map(Fraction, BINGO["line_count_probabilities"]))
    assert round(float(RULES.sheet.bets[0].hit_rate), 5) == 0.37179


def test_line_counts_at_the_edges():
    assert bingo_line_chances(3)[0] == 1
    assert bingo_line_chances(4)[1] == Fraction(4, comb(75, 4))  # the four lines through the star
    assert bingo_line_chances(75)[12] == 1
    assert all(sum(bingo_line_chances(balls)) == 1 for balls in range(1, 76))


def test_each_step_records_the_cursor_after_it():
    state, cursors = playing.start(RULES, {"stake": 100}), []
    for _ in range(2):
        assert RULES.engine.outcome(state) is None
        [event] = playing.draw(RULES, state, seeds(2))
        state = RULES.engine.evolve(state, event)
        cursors.append(event.cursor)
    assert cursors == [25, 63]
    assert [(share.stake, share.payout) for share in RULES.engine.split(state).values()] == [(100, 150)]


def test_the_last_entry_pays_for_that_many_lines_or_more():
    short = ruleset.read(bingo_rules(pay100=[0, 150, 500]))
    outcome = played(short, {"stake": 10}, seeds(259664), 0)
    assert (outcome.lines, outcome.payout) == (7, 50)
