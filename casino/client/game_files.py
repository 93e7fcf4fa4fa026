"""Serving what each installed game brings for browsers: its static files, and its translated strings."""

import gettext
from typing import Any

from django.contrib.staticfiles.finders import FileSystemFinder
from django.core.files.storage import FileSystemStorage
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.cache import patch_vary_headers
from django.utils.translation import to_locale
from django.utils.translation.trans_real import DjangoTranslation, parse_accept_lang_header
from django.views.i18n import JavaScriptCatalog

from games.sdk.registry import installed

DOMAIN = "game"


class GameFinder(FileSystemFinder):
    """A game's `static` folder is at /static/games/KIND/."""

    def __init__(self) -> None:
        self.locations, self.storages = [], {}
        for kind, package in installed().packages.items():
            prefix, root = f"games/{kind}", str(package.folder / "static")
            self.locations.append((prefix, root))
            self.storages[root] = storage = FileSystemStorage(root)
            storage.prefix = prefix  # type: ignore[attr-defined]


def catalogue(request: HttpRequest, kind: str) -> DjangoTranslation:
    """In the first of the browser's languages that the game has. Its own strings are English."""
    package = installed().packages.get(kind)
    folders = [str(package.folder / "locale")] if package else []
    wanted = (language for language, _ in parse_accept_lang_header(request.headers.get("Accept-Language", "")))
    for language in wanted:
        if language.partition("-")[0] == "en":
            break
        if any(gettext.find(DOMAIN, folder, [to_locale(language)]) for folder in folders):
            return DjangoTranslation(language, DOMAIN, folders)
    return DjangoTranslation("en", DOMAIN, folders)


class Strings(JavaScriptCatalog):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if kwargs["kind"] not in installed().engines:
            raise Http404
        self.translation = catalogue(request, kwargs["kind"])
        response = self.render_to_response(self.get_context_data())
        patch_vary_headers(response, ["Accept-Language"])
        return response
