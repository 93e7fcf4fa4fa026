import shutil
from urllib.parse import urlsplit

import pytest
from django.conf import global_settings
from django.db import connection
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page(casino, settings, monkeypatch):
    """A browser that fails its test on a script's error, a missing file, a broken policy, or another host."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Playwright keeps an event loop in this thread
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS  # the server's, not the tests' quick one
    installed = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    troubles = []

    def only_loopback(route):
        if urlsplit(route.request.url).hostname == "127.0.0.1":
            route.continue_()
        else:
            troubles.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=installed).new_page()
        page.route("**/*", only_loopback)
        page.on("pageerror", troubles.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and troubles.append(line.text))
        page.on(
            "response", lambda got: got.status >= (500 if "/api/v1/" in got.url else 400) and troubles.append(got.url)
        )
        yield page
        connection.close()  # Django keeps another one while a loop runs, which would be dead after a restart
    assert troubles == []


@pytest.fixture
def url(processes, page):
    page.emulate_media(reduced_motion="reduce")
    expect.set_options(timeout=15_000)
    processes.worker()
    return f"{processes.web()}/play/"
