"""Game packages: made visible as pip would make them, written by following the tutorial, and broken on purpose."""

import re
import sys
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from benchmarks.game_packages import import_paths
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
    """Does what docs/adding-a-game.md says, with its very code. Returns the project's folder."""
    page = (ROOT / "docs" / "adding-a-game.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```(?:python|json|js)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    actions, arguments, sheet, pay100, vector, ask, recompute = blocks
    scaffold.write(project := parent / "reroll")
    game = project / "evenhand_reroll"

    def replace_from(file, start, code):
        text = (game / file).read_text(encoding="utf-8")
        edit(game / file, text[text.index(start) :], code)

    edit(game / "play.py", "from games.sdk import ", "from games.sdk import Action, Offer, accept_offered, ")
    replace_from("play.py", "def evolve", actions)
    edit(game / "__init__.py", "\n)\n", arguments.removeprefix("ENGINE = Engine("))
    if until == "Price it":
        return project
    replace_from("maths.py", "def sheet", sheet)
    edit(game / "shipped/reroll.json", "[0, 0, 0, 80, 200, 300]", pay100)
    (game / "vectors/reroll.json").write_text(vector)
    edit(game / "static/controls.js", "import { beat,", "import { untilLeft, beat,")
    edit(game / "static/controls.js", "    },\n  };", f"    }},\n{ask}  }};")
    replace_from("static/recompute.js", "export async function play", recompute)
    return project
