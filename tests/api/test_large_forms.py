"""How much a form may hold, and what a person sees when the web server refuses a request for a page."""

from io import BytesIO

from django.test import Client

from casino.api import admission
from tests.backoffice.test_admin import signed_in

HTML = "text/html; charset=utf-8"


def upload(client, path, size):
    return client.post(path, {"file": BytesIO(b"x" * size)})


def test_a_file_of_eight_mebibytes_reaches_the_admin(casino):
    page = upload(Client(), "/admin/login/", 8 * 2**20)
    assert (page.status_code, list(page.context["form"].errors)) == (200, ["username", "password"])


def test_a_larger_file_gets_a_page_that_states_the_limit(casino):
    page = upload(signed_in("operator"), "/admin/rules/draft/add/", 10 * 2**20)
    assert (page.status_code, page["Content-Type"]) == (413, HTML)
    assert "A file may have at most 8 MiB" in page.text


def test_other_forms_keep_the_smaller_limit(casino):
    encoded = Client().post("/admin/login/", "username=" + "x" * 3_000_000, "application/x-www-form-urlencoded")
    for page in (encoded, upload(Client(), "/rules/", 3_000_000)):
        assert (page.status_code, page["Content-Type"]) == (413, HTML)
        assert "A form may have at most 2,621,440 bytes" in page.text


def test_under_overload_a_person_gets_a_page_and_a_probe_gets_json(casino, monkeypatch):
    for kind in (admission.PAGES, admission.PROBES):
        monkeypatch.setattr(kind.process, "requests", 10_000)
    page, probe = Client().get("/admin/login/"), Client().get("/readyz")
    assert (page.status_code, page["Content-Type"], page["Retry-After"]) == (503, HTML, "1")
    assert "The server is overloaded" in page.text
    assert (probe.status_code, probe.json()["code"]) == (503, "busy")
