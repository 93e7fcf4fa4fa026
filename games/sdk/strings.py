"""A game's words and numbers in the reader's language. The caller chooses it, so an engine needs no framework."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations
from typing import NamedTuple


class Language(NamedTuple):
    catalogue: NullTranslations
    thousands: str = ","
    decimal_point: str = "."


_ENGLISH = Language(NullTranslations())
_language: ContextVar[Language] = ContextVar("language", default=_ENGLISH)


def gettext(message: str) -> str:
    return _language.get().catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _language.get().catalogue.ngettext(singular, plural, count)


def number(value: object, spec: str = ",") -> str:
    """As `format`, with the reader's separators."""
    language = _language.get()
    return format(value, spec).translate({ord(","): language.thousands, ord("."): language.decimal_point})


@contextmanager
def translating(language: Language) -> Iterator[None]:
    outside = _language.set(language)
    try:
        yield
    finally:
        _language.reset(outside)
