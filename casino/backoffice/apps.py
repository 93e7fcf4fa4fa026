"""Puts our admin site in place of Django's, and our pages on it."""

from importlib import import_module

from django.contrib.admin import apps


class SiteConfig(apps.SimpleAdminConfig):
    default = False
    default_site = "casino.backoffice.site.Site"

    def ready(self) -> None:
        super().ready()
        for section in ("players", "rounds", "queue", "games", "tables", "house"):
            import_module(f"casino.backoffice.pages.{section}")
