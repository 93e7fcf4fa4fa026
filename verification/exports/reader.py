"""Reads an export of any size. Its rounds come before the rules that they need, so they wait in a file on disk."""

import pickle
from collections.abc import Iterator
from typing import IO, Any, TypeVar

import msgspec

from casino.core import long_documents
from casino.core.documents import Unreadable
from verification.exports.layout import FORMAT, Export, ExportedRound

T = TypeVar("T")


def read(stream: IO[bytes], spool: IO[bytes]) -> Export:
    """Return the export without its rounds, which are written to `spool`. That must be an empty file of our own."""
    fields: dict[str, Any] = {}
    for name, value in long_documents.members(stream):
        if name == "format" and value != FORMAT:
            break
        if name == "rounds" and isinstance(value, Iterator):
            for number, round_ in enumerate(value, 1):
                pickle.dump(_converted(round_, ExportedRound, f"Round {number:,}: "), spool)
        if name in Export.__dataclass_fields__:
            fields[name] = list(value) if isinstance(value, Iterator) else value
    if "format" not in fields:
        raise Unreadable(f'It is not an export: those have "format": "{FORMAT}". `GET rounds/export` gives one.')
    return _converted(fields, Export)


def rounds_in(spool: IO[bytes]) -> Iterator[ExportedRound]:
    """Yield the rounds that `read` wrote to the spool."""
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _converted(value: object, type_: type[T], place: str = "") -> T:
    try:
        return msgspec.convert(value, type_)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Unreadable(f"It is not a whole export. {place}{error}.") from None
