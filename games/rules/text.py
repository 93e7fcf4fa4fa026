"""A rules document as text for people to edit."""

import json
from collections.abc import Mapping
from itertools import zip_longest

from games.sdk.ruleset import Ruleset

_LONGEST_LINE = 140


def as_text(ruleset: Ruleset) -> str:
    """With its fields in the engine's order."""
    order = ("kind", "slug", "name", "stake", *ruleset.engine.fields)
    return laid_out({name: ruleset.document[name] for name in order})


def laid_out(document: Mapping[str, object]) -> str:
    return _lines(document, "", always=True) + "\n"


def on_one_line(value: object) -> str:
    """A draft's escapes can spell half a surrogate pair, which stays an escape."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _lines(value: object, indent: str, *, always: bool = False) -> str:
    """On one line if it fits, or has nothing nested; otherwise with a line for each entry."""
    entries = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    is_flat = not any(isinstance(each, dict | list) for each in entries)
    if not always and (is_flat or len(on_one_line(value)) <= _LONGEST_LINE):
        return on_one_line(value)
    keys = [f"{on_one_line(key)}: " for key in value] if isinstance(value, dict) else []
    inner = (f"{indent}  {key}{_lines(each, indent + '  ')}" for key, each in zip_longest(keys, entries, fillvalue=""))
    opening, closing = "{}" if keys else "[]"
    return f"{opening}\n" + ",\n".join(inner) + f"\n{indent}{closing}"
