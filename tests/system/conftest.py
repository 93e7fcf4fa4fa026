import shutil
from urllib.parse import urlsplit

import pytest
from django.db import connection
from playwright.sync_api import expect, sync_playwright

from scripts.dev import BROWSERS
from tests.support.processes import Processes

# The client pauses for 900 ms on each cascade and free spin, so that its win can be read. Most tests need not wait.
SKIP_READING_PAUSES = """{
    const later = setTimeout;
    window.setTimeout = (run, delay) => later(run, delay === 900 && !window.keepsReadingPauses ? 0 : delay);
}"""


@pytest.fixture(scope="module")
def chromium(_migrated):
    installed = next(filter(None, map(shutil.which, BROWSERS)), None)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Playwright keeps an event loop in this thread
        expect.set_options(timeout=15_000)
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(
            executable_path=installed, args=[only_loopback, "--no-proxy-server", "--disable-gpu"]
        )


@pytest.fixture
def locale():
    return "en-US"


@pytest.fixture
def page(chromium, casino, locale):
    """A browser that fails its test on a script's error, a missing file, a broken policy, or another host."""
    troubles = []
    with chromium.new_context(reduced_motion="reduce", locale=locale) as context:
        context.add_init_script(SKIP_READING_PAUSES)
        page = context.new_page()
        page.on("request", lambda sent: urlsplit(sent.url).hostname in ("127.0.0.1", None) or troubles.append(sent.url))
        page.on("pageerror", troubles.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and troubles.append(line.text))
        page.on(
            "response", lambda got: got.status >= (500 if "/api/v1/" in got.url else 400) and troubles.append(got.url)
        )
        yield page
        connection.close()  # Django keeps another one while a loop runs, which would be dead after a restart
    assert troubles == []


@pytest.fixture(scope="module")
def _module_worker(_migrated, tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("worker")) as started:
        yield started.worker()


@pytest.fixture
def url(page, server, _module_worker):
    """The client's address. Its web process and its worker serve the rest of the module's tests too."""
    return f"{server}/play/"


@pytest.fixture
def own_url(processes, page):
    """The client's address, on processes that start and end with the test."""
    processes.worker()
    return f"{processes.web()}/play/"
