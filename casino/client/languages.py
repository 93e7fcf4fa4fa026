"""Choosing a reader's language: the address's `lang`, and then the browser's. Untranslated strings are English."""

import gettext
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.utils import formats, translation
from django.utils.cache import patch_vary_headers
from django.utils.translation.trans_real import DjangoTranslation, parse_accept_lang_header

from games.sdk.registry import installed
from games.sdk.strings import Language

GAMES_DOMAIN = "game"

View = Callable[..., HttpResponseBase]


def translated(view: View) -> View:
    """Answers in the first of the reader's languages that the client has. The admin and the API stay in English."""

    @wraps(view)
    def in_their_language(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with translation.override(next(filter(None, map(_ours, _wanted(request))), "en")):
            response = view(request, *args, **kwargs)
        patch_vary_headers(response, ["Accept-Language"])
        return response

    return in_their_language


def games_catalogue(request: HttpRequest, kind: str) -> DjangoTranslation:
    """In the first of the reader's languages that the game has, which may be one that the client lacks."""
    package = installed().packages.get(kind)
    folders = [str(package.folder / "locale")] if package else []
    for language in (each for tag in _wanted(request) for each in (tag, _ours(tag)) if each):
        if language.partition("-")[0] == "en":
            break
        if any(gettext.find(GAMES_DOMAIN, folder, [translation.to_locale(language)]) for folder in folders):
            return DjangoTranslation(language, GAMES_DOMAIN, folders)
    return DjangoTranslation("en", GAMES_DOMAIN, folders)


def games_language(request: HttpRequest, kind: str) -> Language:
    """For a `translated` view: the game's own strings, and behind them the client's."""
    catalogue = games_catalogue(request, kind)
    catalogue.add_fallback(DjangoTranslation(translation.get_language() or "en"))
    return Language(catalogue, formats.get_format("THOUSAND_SEPARATOR"), formats.get_format("DECIMAL_SEPARATOR"))


def _wanted(request: HttpRequest) -> list[str]:
    asked = (request.GET.get("lang", ""), request.headers.get("Accept-Language", ""))
    return [tag for text in asked for tag, _ in parse_accept_lang_header(text)]


def _ours(tag: str) -> str | None:
    with suppress(LookupError):
        return translation.get_supported_language_variant(tag)
    return None
