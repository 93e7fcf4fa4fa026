"""`games check` passes what is right, and catches the tutorial's game when it is broken in each way."""

import pytest

from games import conformance as checks
from games.sdk.testing import assert_conforms
from tests.support.play import command
from tests.support.plugins import edit, follow_tutorial, installing

ROLL = "stream.below(FACES) + 1"
OWN_ROLL = "globals().setdefault('dice', __import__('random').Random({})).randint(1, 6)"
# The check that must fail, the edit that breaks the game, and words that must explain it.
BREAKS = {
    "chance of its own": (checks.DETERMINISM, "play.py", ROLL, OWN_ROLL.format(0), "Played twice"),
    "chance that repeats the first round": (checks.DETERMINISM, "play.py", ROLL, OWN_ROLL.format(9), "Played twice"),
    "a string's hash": (
        checks.DETERMINISM,
        "play.py",
        ROLL,
        "hash(f'word {stream.word()}') % FACES + 1",
        "Another process",
    ),
    "a state changed in place": (
        checks.DETERMINISM,
        "play.py",
        "return replace(state, turn=turn, cursor",
        "object.__setattr__(state, 'cursor', event.cursor)\n            return replace(state, turn=turn, cursor",
        "in place",
    ),
    "a list for a tuple": (
        checks.STORAGE,
        "play.py",
        "    cursor: int\n",
        "    cursor: int\n    sides: tuple[int, ...] = __import__('dataclasses').field(default_factory=list)\n",
        "is read back as",
    ),
    "an event that is not listed": (checks.STORAGE, "__init__.py", "(play.DieRolled,)", "()", "DieRolled is not among"),
    "an open action refused": (
        checks.ACTIONS,
        "play.py",
        "accept_offered(action, offers(state))",
        "accept_offered(action, offers(state)[: 1 if state.rolls == (6,) else 2])",
        "is offered, but is refused",
    ),
    "a closed action accepted": (
        checks.ACTIONS,
        "play.py",
        "accept_offered(action, offers(state))",
        "[action]",
        "is accepted, but is not offered",
    ),
    "a default that goes round": (
        checks.ABSENCE,
        "play.py",
        "return replace(state, turn=Turn.OVER)",
        "return state",
        "had not ended after 5,000 steps",
    ),
    "no default": (checks.ABSENCE, "__init__.py", "default_action=play.best_action,", "", "was refused"),
    "too low a most_paid": (checks.MOST_PAID, "maths.py", "max(rules.pay100), 100", "200, 100", "most_paid is 2"),
    "a payout above most_paid": (checks.MOST_PAID, "play.py", "// 100 if", "// 50 if", "A round paid 4,200 coins"),
    "too low a top award": (
        checks.MOST_PAID,
        "maths.py",
        "each) for is_kept",
        "each * 99 / 100) for is_kept",
        "more than its top award",
    ),
    "no accept": (checks.ACTIONS, "__init__.py", "accept=play.accept,", "", "is given no `accept`"),
    "a bad bet that raises": (
        checks.BAD_BETS,
        "play.py",
        "read_single_stake(rules.stakes, bet)",
        "read_single_stake(rules.stakes, bet) + 0 * bet.value['stake']",
        "For {}, start() raised KeyError",
    ),
    "a misspelt field that is dropped": (
        checks.BAD_BETS,
        "play.py",
        "read_single_stake(rules.stakes, bet)",
        "rules.stakes.check(bet['stake'].integer())",
        "to refuse a misspelling",
    ),
    "a loaded die": (
        checks.SIMULATION,
        "play.py",
        ROLL,
        "stream.weighted([10, 10, 10, 10, 10, 12], 1)[0] + 1",
        "The bet stake",
    ),
    "a prize that the sheet lacks": (
        checks.SIMULATION,
        "play.py",
        "// 100 if",
        "// 100 + 10 * (self.rolls == (1, 1)) if",
        "paid 1/100 stakes",
    ),
    "an engine that raises": (checks.PLAYS, "play.py", ROLL, "1 // stream.below(FACES) + 1", "ZeroDivisionError"),
    "a wrong vector": (checks.VECTORS, "vectors/reroll.json", "[1, 6]", "[1, 5]", "Nonce 2 should give"),
    "invalid rules": (checks.FOLDER, "shipped/reroll.json", "210", "900", "must return under 100%"),
}


@pytest.mark.parametrize("kind", ["bingo", "blackjack", "keno", "reels", "slots", "wheel"])
def test_the_built_in_kinds_conform(kind):
    assert_conforms(kind, rounds=2000)


def test_the_tutorials_game_fails_as_it_says_until_it_is_priced_and_then_passes(tmp_path):
    with installing(follow_tutorial(tmp_path / "halfway", until="Price it")):
        assert checks.SIMULATION in checks.check("reroll").failed
        with pytest.raises(AssertionError, match="FAILED a simulation agrees"):
            assert_conforms("reroll")
    with installing(follow_tutorial(tmp_path / "whole")):
        status, printed = command("games", "check", "reroll")
        assert (status, printed.count("ok   ")) == (0, len(checks.CHECKS))


def test_an_action_may_hold_a_list(tmp_path):
    play = (project := follow_tutorial(tmp_path)) / "evenhand_reroll" / "play.py"
    dice = "dice: list[int] = __import__('dataclasses').field(default_factory=list)"
    edit(play, 'type = "reroll"', f'type = "reroll"\n    {dice}')
    edit(play, "Offer(RerollAsked)", "Offer(RerollAsked, dice=[[], [0]])")
    with installing(project):
        assert checks.check("reroll", 1000).problems[checks.ACTIONS] == []


@pytest.mark.parametrize("fault", BREAKS)
def test_it_catches(tmp_path, fault):
    check, file, old, new, words = BREAKS[fault]
    edit((project := follow_tutorial(tmp_path)) / "evenhand_reroll" / file, old, new)
    with installing(project):
        report = checks.check("reroll", 20_000 if check == checks.SIMULATION else 500)
    assert words in " ".join(report.problems[check]), report
