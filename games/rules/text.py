"""A rules document as text for people to edit."""

import json
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from games.sdk.contract import Engine
from games.sdk.ruleset import Ruleset

_LONGEST_LINE = 140


def as_text(ruleset: Ruleset) -> str:
    return laid_out(in_order(ruleset.document, ruleset.engine))


def in_order(document: Mapping[str, object], engine: Engine[Any, Any]) -> dict[str, object]:
    """Return the document with the common fields first, and the others in the order in which its engine lists them."""
    order = ("kind", "slug", "name", "variant_of", "stake", *engine.fields)
    return {name: document[name] for name in order if name in document}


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
