"""Everything that the server answers, but for the health probes and metrics in `casino.api.middleware`."""

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import JavaScriptCatalog
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.negotiation import DefaultContentNegotiation

from casino.api import problems
from casino.backoffice import pages
from casino.client import game_files, plain_pages, play, rules_pages
from casino.client.languages import translated
from casino.client.plain_pages import for_players

pages.register_all()

urlpatterns = [
    path("api/v1/", include("casino.api.urls")),  # for the schema: `casino.api.handler` serves them
    path("", plain_pages.home),
    path("play/", play.client),
    path("play/strings.js", translated(JavaScriptCatalog.as_view(packages=["casino.client"])), name="client_strings"),
    path("play/strings/<slug:kind>.js", translated(game_files.Strings.as_view())),
    path("play/<slug:slug>/", for_players(play.client), name="brands_client"),
    path("play/<slug:slug>/logo/<slug:digest>", for_players(play.logo)),
    path("rules/", for_players(rules_pages.games), name="all_rules"),
    path("rules/<slug:slug>/", for_players(rules_pages.rules), name="current_rules"),
    path("rules/<slug:slug>/<int:number>/", for_players(rules_pages.rules), name="rules"),
    path("admin/", admin.site.urls),
    path("api/schema/", SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation), name="schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="schema", title=f"{settings.PRODUCT} API")),
    path("favicon.ico", RedirectView.as_view(url=f"{settings.STATIC_URL}client/icon.svg")),
]


def server_error(request: HttpRequest) -> HttpResponseBase:
    return problems.fault() if request.path.startswith(("/api/", "/rgs/")) else plain_pages.server_error(request)


handler400 = problems.bad_request
handler404 = plain_pages.not_found
handler500 = server_error
