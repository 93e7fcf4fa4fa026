"""The WSGI application."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import resolve

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

application = get_wsgi_application()

resolve("/healthz")  # imports every view now, rather than during the first request
gc.freeze()  # what is loaded by now stays for good, so the collector need not keep walking it
