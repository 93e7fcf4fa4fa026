"""Game packages: made visible as pip would make them, written by following the tutorial, and broken on purpose."""

import json
import re
import sys
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from benchmarks.harness.game_packages import import_paths
from games import scaffold
from games.sdk.registry import installed
from tests.support.folders import ROOT


@contextmanager
def installing(*projects):
    paths = [path for project in projects for path in import_paths(project, project / "site")]
    installed.cache_clear()
    try:
        with patch.object(sys, "path", [*sys.path, *paths]):
            yield paths
    finally:
        installed.cache_clear()
        for name, module in list(sys.modules.items()):
            if name.startswith("evenhand_") and any(str(each) in str(module.__file__) for each in projects):
                del sys.modules[name]


@contextmanager
def engine_changed(kind, **changes):
    """With no changes, as if it were not installed."""
    from games.rules.queries import by_hash

    with patch.dict(engines := installed().engines):
        engine = engines.pop(kind)
        if changes:
            engines[kind] = replace(engine, **changes)
        by_hash.cache_clear()
        yield
    by_hash.cache_clear()


def raising(*_):
    raise RuntimeError("Broken on purpose")


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text, f"{file} has no {old!r}"
    file.write_text(text.replace(old, new, 1), encoding="utf-8")


def follow_tutorial(parent, until=None):
    """Do what docs/adding-a-game.md says, with the page's own code, and return the project's folder."""
    page = (ROOT / "docs" / "adding-a-game.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```(?:python|json|js)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    actions, arguments, sheet, pay100, vector, buttons, recompute = blocks
    scaffold.write(project := parent / "reroll")
    game = project / "evenhand_reroll"

    def replace_from(file, start, code):
        text = (game / file).read_text(encoding="utf-8")
        edit(game / file, text[text.index(start) :], code)

    edit(game / "play.py", "from games.sdk import ", "from games.sdk import Action, Offer, accept_offered, ")
    replace_from("play.py", "def evolve", actions)
    edit(game / "__init__.py", "import Engine", "import Engine, gettext")
    edit(game / "__init__.py", "\n)\n", arguments.removeprefix("ENGINE = Engine("))
    if until == "Price it":
        return project
    replace_from("maths.py", "def sheet", sheet)
    edit(game / "shipped/reroll.json", "[0, 0, 0, 80, 200, 300]", pay100)
    (game / "vectors/reroll.json").write_text(vector)
    edit(game / "static/controls.js", "import { beat,", "import { actionButtons, beat,")
    edit(game / "static/controls.js", "  return {\n", buttons)
    replace_from("static/recompute.js", "export async function play", recompute)
    return project


def sdk_examples(until=None):
    """Return the language and the code of each example in docs/game-sdk.md, by the section that has it."""
    page = (ROOT / "docs" / "game-sdk.md").read_text(encoding="utf-8")
    if until:
        page = page[: page.index(f"\n### {until}\n")]
    sections = re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", page, re.DOTALL | re.MULTILINE)
    blocks = re.compile(r"^```(python|json|js)\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return {title: examples for title, text in sections if (examples := blocks.findall(text))}


def follow_sdk_example(parent, section, until=None):
    """Change a new game as a section of docs/game-sdk.md says, up to the subsection `until`. Return its folder."""
    scaffold.write(project := parent / "dice")
    game = project / "evenhand_dice"
    (game / "vectors/dice.json").unlink()
    for language, code in sdk_examples(until)[section]:
        if language == "json":
            name = "vectors/dice.json" if "rounds" in json.loads(code) else "shipped/dice.json"
        else:
            name = code.split()[1]  # The first line is a comment that names the file.
        if language == "python":  # A later definition replaces an earlier one.
            keeping = "ENGINE = __import__('dataclasses').replace(ENGINE,\n"
            code = code.replace("ENGINE = Engine(\n    # Keep the other arguments.\n", keeping)
            code = f"{(game / name).read_text(encoding='utf-8')}\n\n{code}"
        (game / name).write_text(code, encoding="utf-8")
    return project
