"""Writing a new game's package from `template/`, with its names in place of KIND, SLUG, TITLE and MODULE."""

import re
from pathlib import Path

from casino.core.documents import quote
from casino.core.usage import UsageError
from games.sdk.registry import KIND, KIND_IN_WORDS, installed

TEMPLATE = Path(__file__).parent / "template"


def write(folder: Path, kind: str | None = None) -> str:
    """Write a small working game into an empty folder, and return its kind, which is by default the folder's name."""
    kind = folder.resolve().name if kind is None else kind
    if not KIND.fullmatch(kind):
        raise UsageError(
            f"{quote(kind)} cannot be a game's kind. Name the folder, or give a --kind, with {KIND_IN_WORDS}."
        )
    slug = kind.replace("_", "-")
    if kind in installed().packages or any(file.name == f"{slug}.json" for file in installed().shipped()):
        raise UsageError(f"An installed game is already called {kind}. Choose another name.")
    names = {"KIND": kind, "SLUG": slug, "TITLE": slug.replace("-", " ").title()}
    names["MODULE"] = "evenhand_" + kind.replace("-", "_")  # so that a game called `random` hides no other module

    def filled(text: str) -> str:
        return re.sub("|".join(names), lambda found: names[found[0]], text)

    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty, so nothing was written.")
        for source in TEMPLATE.rglob("*.tmpl"):
            target = folder / filled(str(source.relative_to(TEMPLATE).with_suffix("")))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(filled(source.read_text(encoding="utf-8")), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {error.strerror}.") from None
    return kind
