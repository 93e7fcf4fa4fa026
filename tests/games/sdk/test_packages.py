"""Games as packages: starting one, loading them, and what they bring to the API and the pages."""

import json
import os
import re
import struct
import sys
from importlib.metadata import version

import pytest
from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from jsonschema import Draft202012Validator

from casino.core import clock
from casino.core.usage import UsageError
from games import scaffold
from games.rounds.events import RUNNER_EVENTS
from games.rules.operations import price_published, publish_shipped
from games.sdk.events import RESERVED_NAMES
from games.sdk.registry import installed
from tests.support.audit import findings
from tests.support.mines import CASH_OUT, Mines, opening
from tests.support.play import command, play_all, play_rounds
from tests.support.plugins import edit, follow_tutorial, import_paths, installing
from tests.support.processes import run
from tests.support.vectors import bingo_rules


def new_game(parent, kind, *edits):
    scaffold.write(project := parent / kind)
    for file, old, new in edits:
        edit(project / file.replace("GAME", f"evenhand_{kind}"), old, new)
    return project


def renamed(project, old, new):
    for file in project.rglob("*.py"):
        file.write_text(re.sub(rf"\b{old}\b", new, file.read_text()))
    return project


@pytest.mark.parametrize("kind", ["random", "high-low_2"])
def test_a_new_game_passes_its_own_test_and_the_checks_with_no_server(tmp_path, kind):
    assert run("games", "new", tmp_path / kind).returncode == 0
    paths = import_paths(tmp_path / kind, tmp_path / "site")
    environment = {"PYTHONPATH": os.pathsep.join(paths), "CASINO_DATA": str(tmp_path / "data")}
    assert run("games", "check", kind, env=environment).returncode == 0
    assert kind in run("games", "list", env=environment).stdout
    without_our_plugins = environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    tested = run("-q", program=[sys.executable, "-m", "pytest"], env=without_our_plugins, cwd=tmp_path / kind)
    assert "2 passed" in tested.stdout
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("My Game", "kind"),
        ("9lives", "kind"),
        ("x" * 41, "kind"),
        ("dé", "kind"),
        ("bingo", "already"),
        ("used", "not empty"),
    ],
)
def test_a_folder_that_cannot_be_a_game_is_refused_and_left_alone(tmp_path, name, cause):
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "README.md").write_text("mine")
    with pytest.raises(UsageError, match=cause):
        command("games", "new", tmp_path / name)
    assert [file.name for file in tmp_path.rglob("*")] == ["used", "README.md"]


def test_a_new_game_can_have_another_kind_than_its_folders_name(tmp_path):
    assert "casino games check war\n" in command("games", "new", tmp_path / "My Game", "--kind", "war")[1]
    with installing(tmp_path / "My Game"):
        assert installed().engines["war"].kind == "war"


def test_checking_a_kind_that_is_not_installed_says_so():
    with pytest.raises(UsageError, match="no kind dice, only bingo, bingo-hall, blackjack, books, crash, keno"):
        command("games", "check", "dice")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("GAME/play.py", "import dataclass,", "import nothing,"), "ImportError: cannot import name 'nothing'"),
        (("GAME/play.py", "from dataclasses", "six\nfrom dataclasses"), "evenhand_dice/play.py, line 3)."),
        (("GAME/play.py", "from dataclasses", "raise SystemExit\nfrom dataclasses"), "SystemExit"),
        (("pyproject.toml", ":ENGINE", ":play"), "not an Engine"),
        (("pyproject.toml", "dice = ", "bingo = "), f"evenhand {version('evenhand')} already has that kind"),
        (("GAME/__init__.py", 'kind="dice"', 'kind="die"'), "must have the same name"),
        (("GAME/play.py", "@dataclass(frozen=True)\nclass DieRolled", "class DieRolled"), "must be a dataclass"),
        (("GAME/play.py", "    payout: int\n", "    payout: complex\n"), "TypeError"),
    ],
)
def test_a_game_that_fails_to_load_is_named_and_stops_no_other(player, tmp_path, change, cause):
    with installing(new_game(tmp_path, "dice", change), new_game(tmp_path, "sound")):
        status, printed = command("games", "list")
        assert (status, cause in printed) == (1, True), printed
        assert command("setup") == (0, "Published sound, version 1\nThe database is up to date\n")
        assert player.get(f"rounds/{play_rounds(player, 1)[0]}")["outcome"]["card"]
        assert Client().get("/api/schema/").status_code == 200


def test_shipped_rules_that_are_invalid_or_take_anothers_slug_stop_no_other(casino, tmp_path, capsys):
    greedy = new_game(tmp_path, "greedy", ("GAME/shipped/greedy.json", "300", "10"))
    thief = new_game(tmp_path, "thief", ("GAME/shipped/thief.json", '"slug": "thief"', '"slug": "keno"'))
    (thief / "evenhand_thief/shipped/thief.json").rename(thief / "evenhand_thief/shipped/keno.json")
    with installing(greedy, new_game(tmp_path, "sound"), thief):
        assert command("setup")[1].count("Published") == 1
    warnings = capsys.readouterr().err
    assert "It must return at least 75%" in warnings
    assert "keno is a keno game" in warnings


def test_a_game_cannot_ship_rules_of_another_kind_which_setup_would_publish_again_and_again(casino, tmp_path):
    shipped = follow_tutorial(tmp_path) / "evenhand_reroll" / "shipped"
    (shipped / "lucky.json").write_text(json.dumps(bingo_rules(slug="lucky")))
    with installing(tmp_path / "reroll"):
        versions, [problem] = publish_shipped(now=clock.now())
    assert [version.game_id for version in versions] == ["reroll"]
    assert "only rules of its own kind, reroll" in problem


def test_a_sheet_that_cannot_be_stored_is_never_published_and_is_logged_with_the_games_code(casino, tmp_path, caplog):
    no_chance = "replace(BetReturn.of('stake', results), top_award=TopAward(Fraction(3), None))"
    faults = (
        ("GAME/maths.py", 'BetReturn.of("stake", results)', no_chance),
        (
            "GAME/maths.py",
            "from games.sdk import ",
            "from dataclasses import replace\nfrom games.sdk import TopAward, ",
        ),
    )
    figure = "`sheet.bets[0].top_award.chance` must be of the type Fraction"
    code = 'evenhand_dice/maths.py", line 15, in sheet'
    with installing(new_game(tmp_path / "faulty", "dice", *faults)):
        versions, [problem] = publish_shipped(now=clock.now())
        assert (versions, figure in problem, code in problem) == ([], True, True), problem
    with installing(new_game(tmp_path / "sound", "dice")):
        assert "Published dice" in command("setup")[1]
    with installing(new_game(tmp_path / "upgraded", "dice", *faults)):
        [problem] = price_published(now=clock.now())
    game, cause = caplog.records[-1].facts["game"], str(caplog.records[-1].exc_info[1])
    assert (game, figure in cause, code in cause, cause in problem) == ("dice", True, True, True), cause


def test_an_error_in_a_games_code_is_logged_with_its_frame_and_without_its_message(player, tmp_path, caplog):
    with installing(new_game(tmp_path, "dice", ("GAME/play.py", "below(FACES) + 1", "below(int('sec' + 'ret'))"))):
        command("setup")
        player.bet(100, "dice")
        play_all()
    stack = caplog.text
    assert re.search(r'evenhand_dice/play.py", line \d+, in decide', stack), stack
    assert ("ValueError: [The message is withheld" in stack, "secret" in stack) == (True, False)


def test_no_game_may_take_the_name_of_one_of_the_runners_events(tmp_path):
    assert {event.__name__ for event in RUNNER_EVENTS} == RESERVED_NAMES
    with installing(renamed(new_game(tmp_path, "dice"), "DieRolled", "RoundSettled")):
        assert "The server has an event named RoundSettled" in installed().why_missing("dice")


def test_two_games_may_both_have_an_event_named_card_dealt(player, tmp_path):
    with installing(renamed(new_game(tmp_path, "dice"), "DieRolled", "CardDealt")):
        command("setup")
        ids = [player.bet(100, game)["id"] for game in ("dice", "bingo")]
        play_all()
        dealt = [player.get(f"rounds/{each}/events")["results"][1] for each in ids]
        assert [(event["type"], *event["data"]) for event in dealt] == [
            ("CardDealt", "cursor", "face"),
            ("CardDealt", "card", "cursor"),
        ]
        assert [player.get(f"rounds/{each}")["status"] for each in ids] == ["settled"] * 2
        assert findings() == set()


def test_bets_actions_and_outcomes_are_typed_in_the_schema_even_where_class_names_clash(casino, tmp_path):
    clashing = renamed(new_game(tmp_path, "table"), "Outcome", "Spin")  # as one of the slots' is, and TableSpin is ours
    with installing(clashing, follow_tutorial(tmp_path)):
        schema = SchemaGenerator().get_schema(public=True)
    components = schema["components"]["schemas"]

    def fits(name, value):
        return Draft202012Validator(schema | {"$ref": f"#/components/schemas/{name}"}).is_valid(value)

    assert {"BingoOutcome", "SpinOutcome", "MinesOutcome", "PlinkoOutcome", "RerollRollKept"} <= set(components)
    for name, field in {"Spin": "grid", "TableSpin": "phase", "TableSpin2": "rolls"}.items():
        assert field in components[name]["properties"]
    for action, is_valid in {
        '{"type": "open", "tile": 3}': True,
        '{"type": "reroll"}': True,
        '{"type": "spins", "through": 2}': True,
        '{"type": "open", "tile": "3"}': False,
        '{"type": "open"}': False,
        '{"type": "dance"}': False,
    }.items():
        assert fits("TakeAction", {"step": 0, "action": json.loads(action)}) == is_valid, action
    bet = {"game": "plinko", "stake": 10}
    assert fits("PlaceBet", bet | {"selection": {"rows": 8, "risk": "low"}})
    assert not fits("PlaceBet", bet | {"selection": {"rows": "8", "risk": "low"}})
    mines = Mines()
    for round_ in (mines.round, mines.take(opening(1)), mines.take(CASH_OUT)):
        assert fits("Round", round_)
        assert not fits("Round", round_ | {"outcome": round_["outcome"] | {"opened": "none"}})


def catalogue(messages):
    """As msgfmt writes one."""
    messages = {"": "Content-Type: text/plain; charset=UTF-8\n", **messages}
    texts = [text.encode() for text in (*messages, *messages.values())]
    index, offset = b"", 28 + 8 * len(texts)
    for text in texts:
        index, offset = index + struct.pack("<2I", len(text), offset), offset + len(text) + 1
    header = struct.pack("<7I", 0x950412DE, 0, len(messages), 28, 28 + 8 * len(messages), 0, 0)
    return header + index + b"".join(text + b"\0" for text in texts)


def test_a_game_brings_its_own_translations_for_its_rules_page_and_its_scripts(casino, tmp_path):
    folder = (project := new_game(tmp_path, "dice")) / "evenhand_dice/locale/pt_BR/LC_MESSAGES"
    folder.mkdir(parents=True)
    (folder / "game.mo").write_bytes(catalogue({"How to play": "Como jogar", "Roll": "Rolar"}))
    with installing(project):
        command("setup")
        for languages, translated in {
            "fr, pt-BR;q=0.8": True,
            "en-GB, pt-BR;q=0.8": False,
            "../x": False,
            "": False,
        }.items():
            client = Client(headers={"Accept-Language": languages})
            assert ("Como jogar" in client.get("/rules/dice/").text) == translated
            assert ('"Roll": "Rolar"' in client.get("/play/strings/dice.js").text) == translated
            assert "Rolar" not in client.get("/play/strings/bingo.js").text
    assert Client().get("/play/strings/dice.js").status_code == 404
