"""JSON as it comes in from people, and as it goes into hashes."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import msgspec

MAX_INTEGER = 2**53 - 1  # the largest that every JSON reader holds exactly
MAX_DEPTH = 16

_canonical = msgspec.json.Encoder(order="sorted")


class Unreadable(Exception):
    """The bytes are not one unambiguous JSON document."""


def canonical(value: object) -> bytes:
    """UTF-8 with sorted keys, no whitespace and non-ASCII characters unescaped."""
    return _canonical.encode(value)


def digest(value: object) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def parse(raw: bytes) -> Any:
    """Read JSON in UTF-8, 16 or 32, with or without a byte order mark."""
    with naming_the_cause():
        value = decoder.decode(raw.decode(json.detect_encoding(raw), "surrogatepass"))
        if raw.count(b"[") + raw.count(b"{") > MAX_DEPTH and deeper_than(MAX_DEPTH, value):
            raise RecursionError
    return value


@contextmanager
def naming_the_cause() -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise Unreadable(f"It is not JSON: {error.msg} (line {error.lineno}, column {error.colno}).") from None
    except UnicodeDecodeError as error:
        raise Unreadable(f"It is not UTF-8 text (see byte {error.start}). Save it as UTF-8.") from None
    except ValueError:
        raise Unreadable("It holds a number with thousands of digits.") from None
    except RecursionError:
        raise Unreadable(f"It is nested more than {MAX_DEPTH} levels deep.") from None


def is_text(value: str) -> bool:
    """Whether PostgreSQL and UTF-8 can hold it: JSON's escapes can spell NUL and lone surrogates."""
    return "\0" not in value and (value.isascii() or not any("\ud800" <= c <= "\udfff" for c in value))


def quote(value: object) -> str:
    """A user's value for an error message: short, and safe in a terminal."""
    text = json.dumps(value, ensure_ascii=False)
    return printable(text[:60]) + "…" * (len(text) > 60)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Unreadable(f"The key {quote(repeated)} appears twice in one object.")
    return fields


def _no_constant(name: str) -> NoReturn:
    raise Unreadable(f"It is not JSON: {name} is not a number.")


def deeper_than(levels: int, value: object) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(deeper_than(levels - 1, child) for child in children)


decoder = json.JSONDecoder(object_pairs_hook=without_repeats, parse_constant=_no_constant)
