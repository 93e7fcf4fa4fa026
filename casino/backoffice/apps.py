"""Puts our admin site in place of Django's, and our pages on it."""

from importlib import import_module
from pkgutil import iter_modules

from django.contrib.admin import apps

_PAGES = "casino.backoffice.pages"


class SiteConfig(apps.SimpleAdminConfig):
    default = False
    default_site = "casino.backoffice.site.Site"

    def ready(self) -> None:
        super().ready()
        for section in iter_modules(import_module(_PAGES).__path__):
            import_module(f"{_PAGES}.{section.name}")
