"""Serving what each installed game brings for browsers: its static files, and its translated strings."""

from typing import Any

from django.contrib.staticfiles.finders import FileSystemFinder
from django.core.files.storage import FileSystemStorage
from django.http import Http404, HttpRequest, HttpResponse
from django.views.i18n import JavaScriptCatalog

from casino.client.languages import games_catalogue
from games.sdk.registry import installed


class GameFinder(FileSystemFinder):
    """A game's `static` folder is at /static/games/KIND/."""

    def __init__(self) -> None:
        self.locations, self.storages = [], {}
        for kind, package in installed().packages.items():
            prefix, root = f"games/{kind}", str(package.folder / "static")
            self.locations.append((prefix, root))
            self.storages[root] = storage = FileSystemStorage(root)
            storage.prefix = prefix  # type: ignore[attr-defined]


class Strings(JavaScriptCatalog):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if kwargs["kind"] not in installed().engines:
            raise Http404
        self.translation = games_catalogue(request, kwargs["kind"])
        return self.render_to_response(self.get_context_data())
