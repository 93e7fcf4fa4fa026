"""Puts our admin site in place of Django's."""

from django.contrib.admin import apps


class SiteConfig(apps.SimpleAdminConfig):
    default = False
    default_site = "casino.backoffice.site.Site"
