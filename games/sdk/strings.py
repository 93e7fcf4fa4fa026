"""Marking a game's words for translation. Whoever shows them chooses the catalogue, so an engine needs no framework."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations

_ENGLISH = NullTranslations()
_catalogue: ContextVar[NullTranslations] = ContextVar("catalogue")


def gettext(message: str) -> str:
    return _catalogue.get(_ENGLISH).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.get(_ENGLISH).ngettext(singular, plural, count)


@contextmanager
def translating(catalogue: NullTranslations) -> Iterator[None]:
    outside = _catalogue.set(catalogue)
    try:
        yield
    finally:
        _catalogue.reset(outside)
