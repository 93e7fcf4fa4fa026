"""The front page and the pages of errors, which players meet too, are in their language."""

from unittest.mock import patch

import pytest
from django.test import Client

from casino.core.refusals import RateLimited

pytestmark = pytest.mark.usefixtures("casino")

PORTUGUESE = {"Accept-Language": "pt-BR"}


@pytest.mark.parametrize(
    ("path", "status", "english", "portuguese"),
    [
        ("/", 200, "Provably fair games", "Jogos comprovadamente justos"),
        ("/nowhere", 404, "There is no such page", "Esta página não existe"),
        ("/play/no-brand/", 404, "There is no such page", "Esta página não existe"),
        ("/rules/no-game/", 404, "There is no such page", "Esta página não existe"),
    ],
)
def test_a_page_is_in_the_readers_language_and_admits_to_being_translated(path, status, english, portuguese):
    page = Client().get(path)
    assert (page.status_code, english in page.text, "language model" in page.text) == (status, True, False)
    for page in (Client().get(path, headers=PORTUGUESE), Client().get(f"{path}?lang=pt-BR")):
        assert (page.status_code, portuguese in page.text, english in page.text) == (status, True, False)
        assert '<html lang="pt-br">' in page.text
        assert "modelo de linguagem" in page.text
    assert 'href="/play/?lang=pt-BR"' in page.text


@pytest.mark.parametrize(
    ("error", "status", "retry_after", "words"),
    [
        (RateLimited("A detail for programmers.", 7), 429, "7", "Espere um minuto"),
        (ZeroDivisionError("A detail for programmers."), 500, None, "Há um problema do nosso lado"),
    ],
)
def test_a_refusal_or_a_fault_is_explained_in_a_players_words(error, status, retry_after, words):
    with patch("casino.core.rates.count_public", side_effect=error):
        page = Client(raise_request_exception=False).get("/rules/", headers=PORTUGUESE)
    assert (page.status_code, page.headers.get("Retry-After")) == (status, retry_after)
    assert words in page.text
    assert "programmers" not in page.text
