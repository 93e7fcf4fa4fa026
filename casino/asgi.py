"""The ASGI application, which `casino web` serves."""

import os

import django
from django.urls import resolve

from casino.core.connections import bound_waits

bound_waits()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
django.setup()

from casino.api.server import application  # noqa: E402 (it needs Django set up)

__all__ = ["application"]

resolve("/")  # imports every view now, rather than during the first request
