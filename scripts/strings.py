"""Brings each translation's .po up to date with the source, and compiles its .mo. Run it with `./dev strings`."""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile
from django.utils.translation.template import templatize

ROOT = Path(__file__).resolve().parent.parent
CLIENT = ROOT / "casino" / "client"
LOCALES = ("pt_BR",)

Source = str | tuple[str, ...]  # a message, or its singular and plural


def catalogues() -> Iterator[tuple[Path, list[Source]]]:
    """Each .po file, with the messages that it should translate."""
    shared = ("games/rules/figures.py", "games/rules/pace_form.py", "games/sdk/contract.py")
    pages = [
        *CLIENT.glob("*.py"),
        *CLIENT.rglob("*.html"),
        *ROOT.glob("casino/templates/*.html"),
        *(ROOT / name for name in shared),
    ]
    sources = {(CLIENT, "django"): pages, (CLIENT, "djangojs"): list(CLIENT.rglob("*.js"))}
    for static in [*ROOT.glob("games/engines/*/static"), *ROOT.glob("examples/originals/*/*/static")]:
        game = static.parent
        sources[game, "game"] = [*game.glob("*.py"), *static.glob("*.js"), *game.glob("shipped/*.json")]
    for (folder, domain), files in sources.items():
        messages = list(dict.fromkeys(message for file in sorted(files) for message in _messages_in(file)))
        for locale in LOCALES:
            yield folder / "locale" / locale / "LC_MESSAGES" / f"{domain}.po", messages


def updated(path: Path, messages: list[Source]) -> Catalog:
    old = pofile.read_po(io.BytesIO(path.read_bytes())) if path.exists() else Catalog(locale=path.parts[-3])
    known = {message.id: message.string for message in old}
    for message in list(old)[1:]:  # the first is its header
        old.delete(message.id)
    for source in messages:
        old.add(source, known.get(source, "" if isinstance(source, str) else ("", ""))).flags.clear()
    return old


def untranslated(catalogue: Catalog) -> list[Source]:
    strings = {each.id: [each.string] if isinstance(each.string, str) else each.string for each in list(catalogue)[1:]}
    return [source for source, forms in strings.items() if not forms or not all(forms)]  # type: ignore[misc]


def compiled(catalogue: Catalog) -> bytes:
    mofile.write_mo(content := io.BytesIO(), catalogue)
    return content.getvalue()


def _messages_in(file: Path) -> Iterator[Source]:
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".json":
        return _names_in(json.loads(text))
    source = io.BytesIO((templatize(text) if file.suffix == ".html" else text).encode())
    if file.suffix == ".html":
        source = io.BytesIO(b"\n".join(line.strip() for line in source))
    keywords = extract.DEFAULT_KEYWORDS | {"gettext_lazy": None}
    language = "javascript" if file.suffix == ".js" else "python"
    found = extract.extract(language, source, keywords, options={"jsx": False, "parse_template_string": True})
    return (message for _line, message, _comments, _context in found)


def _names_in(rules: dict[str, list[dict[str, str]]]) -> Iterator[str]:
    """Of what players see in a shipped document. A game's own name is a title, and stays."""
    yield from (each["name"] for each in [*rules.get("symbols", []), *rules.get("spots", [])] if "name" in each)
    yield from (each["id"] for each in rules.get("risks", []))
    yield from (each["id"] for each in rules.get("respins", []) if "cards" in each)


def main() -> None:
    missing = 0
    for path, messages in catalogues():
        catalogue = updated(path, messages)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            pofile.write_po(file, catalogue, width=0, no_location=True)
        path.with_suffix(".mo").write_bytes(compiled(catalogue))
        if count := len(untranslated(catalogue)):
            print(f"{path.relative_to(ROOT)}: {count} to translate")
        missing += count
    sys.exit(1 if missing else 0)


if __name__ == "__main__":
    main()
