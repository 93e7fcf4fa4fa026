"""`games check` passes what is right, and catches the docs' games when they are broken in each way."""

import shutil

import pytest

from games import conformance as checks
from games.conformance import arithmetic, scripts
from games.conformance.figures import Simulation
from games.conformance.samples import Sample
from games.sdk.stream import Seeds
from games.sdk.testing import assert_conforms, shipped
from tests.support.play import command
from tests.support.plugins import edit, engine_changed, follow_sdk_example, follow_tutorial, installing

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
        "had a result of 1/100 stakes",
    ),
    "an engine that raises": (checks.PLAYS, "play.py", ROLL, "1 // stream.below(FACES) + 1", "ZeroDivisionError"),
    "a wrong vector": (checks.VECTORS, "vectors/reroll.json", "[1, 6]", "[1, 5]", "Nonce 2 should give"),
    "invalid rules": (checks.FOLDER, "shipped/reroll.json", "210", "-1", "pay100[5]"),
    "too high a return": (checks.ARITHMETIC, "shipped/reroll.json", "210", "900", "under 100%. Either the prizes"),
    "chances that add up to too much": (
        checks.ARITHMETIC,
        "maths.py",
        '"stake", results',
        '"stake", [(Fraction(1, 2), Fraction(0)), (Fraction(3, 4), Fraction(2))]',
        "add up to 1.25, not 1",
    ),
    "losing endings that are left out": (checks.ARITHMETIC, "maths.py", ", results)", ", results[3:])", "not 1. List"),
    "a distribution with a gap": (
        checks.ARITHMETIC,
        "maths.py",
        "breakdowns=()",
        "breakdowns=((sdk := __import__('games.sdk').sdk).Breakdown('Faces', (sdk.Row('1', Fraction(1, 2)),), True),)",
        "add up to 0.5, not 1",
    ),
    "an error that the SDK raises for the game": (
        checks.PLAYS,
        "play.py",
        "Offer(RollKept)",
        "Offer(RollKept, face=[1])",
        "evenhand_reroll/play.py, line",
    ),
    "a top award with no chance": (
        checks.PUBLISHING,
        "maths.py",
        'BetReturn.of("stake", results)',
        "BetReturn('stake', Fraction(35, 36), Fraction(0), None, None, "
        "__import__('games.sdk').sdk.TopAward(Fraction(21, 10), None))",
        "`sheet.bets[0].top_award.chance` must be of the type Fraction",
    ),
    "a breakdown with no rows": (
        checks.PUBLISHING,
        "maths.py",
        "breakdowns=()",
        "breakdowns=(__import__('games.sdk').sdk.Breakdown('Faces', ()),)",
        "has no rows",
    ),
    "a paragraph with no comma": (checks.PUBLISHING, "guide.py", 'payout."),))', 'payout.")))', "Is a comma missing?"),
    "a stake above the highest": (
        checks.BAD_BETS,
        "play.py",
        "read_single_stake(rules.stakes, bet)",
        "read_single_stake(replace(rules.stakes, max=10**6), bet)",
        "above the highest stake",
    ),
    "better odds in the middle of the range of stakes": (
        checks.ODDS,
        "play.py",
        "// 100 if",
        "// (90 if 400 < self.stake < 500 else 100) if",
        "a payout must be in proportion",
    ),
    "a double that is free": (
        checks.FURTHER_STAKES,
        "play.py",
        "replace(state, turn=Turn.DRAW)",
        "replace(state, turn=Turn.DRAW, stake=2 * state.stake)",
        "nobody would be charged for that",
    ),
}
# These break the example of further stakes in docs/game-sdk.md. Each has a file, an edit, and the words to expect.
STAKE_BREAKS = {
    "no cost": ("play.py", ", cost=state.stake", "", "nobody would be charged"),
    "too low a cost": ("play.py", "cost=state.stake", "cost=state.stake // 2", "must raise the stake by exactly"),
    "a cost that is never staked": ("play.py", ", stake=2 * state.stake", "", "changes the stake by 0"),
    "a stake that is given back": (
        "play.py",
        "case GaveUp():\n            return replace(state,",
        "case GaveUp():\n            return replace(state, stake=state.stake // 2,",
        "changes the stake by -",
    ),
    "a draw that raises the stake": (
        "play.py",
        "replace(state, turn=turn,",
        "replace(state, stake=state.stake * (1 + len(state.rolls)), turn=turn,",
        "a draw changes the stake",
    ),
    "no most_staked": ("__init__.py", "most_staked=lambda rules: Fraction(2),", "", "`most_staked` allows only 1"),
    "too low a most_staked": ("__init__.py", "Fraction(2)", "Fraction(3, 2)", "`most_staked` allows only 3/2"),
    "a default that stakes": ("__init__.py", "play.GaveUp()", "play.StakeRaised()", "Nothing is staked for an absent"),
}
# Wrong figures for the same example, whose return is 17/18 and whose top award is 6, and the words to expect.
WRONG_FIGURES = {
    "rtp=Fraction(95, 100)": "`rtp` is 0.95, but the endings that BetReturn.of() was given make it 0.9444",
    "cap_cost=Fraction(1, 100)": "`rtp` less `cap_cost` is 0.9344",
    "variance=bet.variance + Fraction(1, 1000)": "`variance` is",
    "hit_rate=Fraction(1, 2)": "`hit_rate` is 0.5, but its endings make it at least 0.5555",
    "top_award=replace(bet.top_award, pays=Fraction(4))": "an ending pays at least 5",
    "worst_play=WorstPlay(Fraction(3), Fraction(9))": "`worst_play.lowest_rtp` is 3, but the best play returns only",
    "worst_play=WorstPlay(Fraction(-2), Fraction(9))": "no round can have a result below -1",
    "worst_play=WorstPlay(Fraction(0), Fraction(1))": "`worst_play.highest_mean_square` is 1, but the best play",
    "mean_bonus=Fraction(50)": "`mean_bonus` is 50, but no round pays more than 6",
    "mean_bonus=Fraction(-2)": "`mean_bonus` is -2, but no round can have a result below -1",
}
# The section of docs/game-sdk.md, then the script, the edit, and the words to expect.
SCRIPT_BREAKS = {
    "another die": ("Scripts", "recompute.js", "below(6)", "below(5)", "and the engine gives"),
    "a payout that is wrong at a few stakes": (
        "Scripts",
        "recompute.js",
        "share(bet.stake,",
        "share(bet.stake === 730 ? 720 : bet.stake,",
        "for outcome.payout, and the engine gives",
    ),
    "a die that is wrong for members of a family that the sheet does not list": (
        "Several bets",
        "recompute.js",
        "6 * size",
        "6 * (size > 500 && size < 600 ? 500 : size)",
        "for outcome.rolls[0], and the engine gives",
    ),
    "an error": ("Scripts", "recompute.js", "rules.pay100[", "rules.pays[", "/static/games/dice/recompute.js:6"),
    "a global that only Node has": ("Scripts", "recompute.js", "bet.stake,", "process.pid,", "process is not defined"),
    "a loop with no end": ("Scripts", "recompute.js", "  return {", "  for (;;);\n  return {", "time limit"),
    "a syntax error": ("Scripts", "draw.js", "const dice", "const const", "draw.js is not valid JavaScript"),
    "a name that the SDK lacks": ("Scripts", "controls.js", "{ beat,", "{ bleat,", "bleat"),
    "a missing export": ("Scripts", "controls.js", "export function open", "function open", "must export open"),
    "another seal": ("Actions", "recompute.js", "seal(faces)", "seal([1])", "sealed before any choice"),
    "no totalStake": (
        "Further stakes",
        "recompute.js",
        "export function total",
        "function total",
        'with the actions [{"type":"raise"}], the round staked 200 in all, but recompute.js does not export totalStake',
    ),
    "a wrong totalStake": ("Further stakes", "recompute.js", "? 2 *", "? 3 *", "totalStake() gives 300"),
    "a button for no action": ("Further stakes", "controls.js", '"raise"', '"rise"', 'button for the action "rise"'),
    "a drawing that throws": ("Scripts", "draw.js", "outcome.rolls", "outcome.faces", "draw.js failed. TypeError"),
    "a drawing that lacks an import": ("Scripts", "draw.js", ", gettext }", " }", "gettext is not defined"),
}

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")


@pytest.fixture
def without_node(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize("kind", ["bingo", "bingo-hall", "blackjack", "books", "keno", "reels", "slots", "wheel"])
def test_the_built_in_kinds_conform(kind):
    assert_conforms(kind, rounds=2000)


@needs_node
def test_the_tutorials_game_fails_as_it_says_until_it_is_priced_and_then_passes(tmp_path):
    with installing(follow_tutorial(tmp_path / "halfway", until="Price it")):
        assert {checks.SIMULATION, checks.VECTORS, checks.SCRIPTS} <= set(checks.check("reroll", 5000).failed)
        with pytest.raises(AssertionError, match="FAILED a simulation agrees"):
            assert_conforms("reroll", 5000)
    with installing(follow_tutorial(tmp_path / "whole")):
        status, printed = command("games", "check", "reroll")
        assert (status, printed.count("ok   ")) == (0, len(checks.CHECKS))
        assert ("no vector has" in printed, "default_in_words" in printed) == (False, False)


def test_an_action_may_hold_a_list(tmp_path):
    play = (project := follow_tutorial(tmp_path)) / "evenhand_reroll" / "play.py"
    dice = "dice: list[int] = __import__('dataclasses').field(default_factory=list)"
    edit(play, 'type = "reroll"', f'type = "reroll"\n    {dice}')
    edit(play, "Offer(RerollAsked)", "Offer(RerollAsked, dice=[[], [0]])")
    with installing(project):
        assert checks.check("reroll", 1000).problems[checks.ACTIONS] == []


@pytest.mark.parametrize("fault", BREAKS)
def test_it_catches(tmp_path, without_node, fault):
    check, file, old, new, words = BREAKS[fault]
    edit((project := follow_tutorial(tmp_path)) / "evenhand_reroll" / file, old, new)
    with installing(project):
        report = checks.check("reroll", 20_000 if check == checks.SIMULATION else 500)
    assert words in " ".join(report.problems[check]), report


@pytest.mark.parametrize("fault", STAKE_BREAKS)
def test_it_catches_a_stake_that_is_not_what_the_player_was_charged(tmp_path, without_node, fault):
    file, old, new, words = STAKE_BREAKS[fault]
    edit((project := follow_sdk_example(tmp_path, "Further stakes")) / "evenhand_dice" / file, old, new)
    with installing(project):
        report = checks.check("dice", 500)
    assert words in " ".join(report.problems[checks.FURTHER_STAKES]), report


@pytest.mark.parametrize("change", WRONG_FIGURES)
def test_it_catches_a_figure_that_the_rest_of_the_sheet_rules_out(tmp_path, change):
    project = follow_sdk_example(tmp_path, "Further stakes")
    edit(project / "evenhand_dice/maths.py", "bets=(bet,)", f"bets=(replace(bet, {change}),)")
    with installing(project):
        assert WRONG_FIGURES[change] in next(arithmetic.check_sheet(shipped("dice")))


def test_it_simulates_the_hit_rate_of_a_game_that_stakes_more_and_says_when_it_has_no_strategy(tmp_path):
    project = follow_sdk_example(tmp_path, "Further stakes")
    edit(project / "evenhand_dice/maths.py", "bets=(bet,)", "bets=(replace(bet, hit_rate=Fraction(9, 10)),)")
    with installing(project):
        wrong_rate = next(Simulation(shipped("dice"), 2000).check(print))
        with engine_changed("dice", strategy=None):
            no_strategy = next(Simulation(shipped("dice"), 2000).check(print))
    assert wrong_rate.endswith("times in 2,000, but the sheet says that its chance is 10.0000%.")
    assert no_strategy.endswith("no `strategy`, so every move was made by `default_action`.")


def test_it_fails_a_return_that_is_slightly_wrong_and_says_what_it_could_not_test(tmp_path, without_node):
    game = (project := follow_tutorial(tmp_path)) / "evenhand_reroll"
    (game / "vectors/reroll.json").unlink()
    edit(game / "__init__.py", "default_in_words=", "# default_in_words=")
    wrong = "__import__('dataclasses').replace(BetReturn.of('stake', results), rtp=Fraction(99, 100))"
    edit(game / "maths.py", 'BetReturn.of("stake", results)', wrong)
    with installing(project):
        report = checks.check("reroll", 1000)
    assert report.failed == [checks.ARITHMETIC]
    for words in ("no vector has an `exact` return", "no `default_in_words`", "tested the return to within ±"):
        assert words in str(report)


@needs_node
@pytest.mark.parametrize("code", ["new DOMParser();", "element('p', {}).classList.add('a');", "window.scrollTo(0, 0);"])
def test_a_drawing_may_use_more_of_a_browser_than_the_check_has(tmp_path, code):
    project = follow_sdk_example(tmp_path, "Scripts")
    edit(project / "evenhand_dice/static/draw.js", "  const dice", f"  {code}\n  const dice")
    with installing(project):
        rules = shipped("dice")
        played = Sample(rules).play({"stake": 100}, Seeds("0" * 64, "drawing", 0))
        assert list(scripts.check_scripts(rules.engine, [played])) == []


@needs_node
@pytest.mark.parametrize("fault", SCRIPT_BREAKS)
def test_it_catches_a_faulty_script(tmp_path, monkeypatch, fault):
    section, file, old, new, words = SCRIPT_BREAKS[fault]
    if words == "time limit":
        monkeypatch.setattr(scripts, "SECONDS_PER_DOCUMENT", 1)
    edit((project := follow_sdk_example(tmp_path, section)) / "evenhand_dice/static" / file, old, new)
    with installing(project):
        report = checks.check("dice", 500)
    assert report.failed == [checks.SCRIPTS], report
    assert words in report.problems[checks.SCRIPTS][0]


def test_without_node_it_says_that_the_scripts_were_not_run(tmp_path, without_node):
    with installing(follow_tutorial(tmp_path)):
        status, printed = command("games", "check", "reroll", "--rounds", "1000")
        with pytest.warns(UserWarning, match="no `node` on the PATH"):
            assert_conforms("reroll", 500)
    assert status == 0
    assert f"SKIPPED {checks.SCRIPTS}\n         There is no `node` on the PATH" in printed
