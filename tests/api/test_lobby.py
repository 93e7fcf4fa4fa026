"""A brand's categories and logo."""

import pytest
from django.test import Client

from casino.core.models import StaffLogEntry
from casino.integrations.brand_documents import document_of
from tests.api.test_stakes_by_currency import GAMES, GC, SC, problems_of
from tests.support.brands import Operator, apply_brand
from tests.support.pictures import data_url, picture

CATEGORIES = [{"name": "Numbers", "games": ["bingo", "keno"]}]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_the_lobby_has_the_brands_categories_and_its_logo_as_the_type_that_it_really_is(casino, kind):
    player = Operator.of(games=GAMES, categories=CATEGORIES, theme={"logo": data_url(picture(kind))}).player()
    lobby = player.get("lobby").body
    assert (lobby["is_ordered"], lobby["categories"]) == (True, CATEGORIES)
    logo = Client().get(path := lobby["logo"].removeprefix("http://testserver"))
    assert (logo.content, logo["Content-Type"]) == (picture(kind), f"image/{kind.lower()}")
    assert path in Client().get("/play/acme/").text
    assert len(str(StaffLogEntry.objects.get(action="Created a brand").after["theme"])) < 100
    apply_brand()
    assert (player.get("lobby")["logo"], Client().get(path).status_code) == (None, 404)


@pytest.mark.parametrize(
    ("logo", "message"),
    [
        (data_url(b'<svg xmlns="http://www.w3.org/2000/svg"/>', "image/svg+xml"), "whole PNG, JPEG or WebP"),
        (data_url(picture("GIF")), "whole PNG, JPEG or WebP"),
        (data_url(picture()[:60]), "whole PNG, JPEG or WebP"),
        (data_url(picture() + bytes(256 << 10)), "at most 256 KiB"),
        (data_url(picture(size=(2049, 1))), "at most 2,048 pixels"),
        ("https://acme.example/logo.png", "Must be a data URL"),
        ("data:image/png;base64,é", "must be Base64"),
    ],
    ids=range(7),
)
def test_a_logo_is_a_small_whole_picture(casino, logo, message):
    [problem] = problems_of(theme={"logo": logo})
    assert problem.startswith("theme.logo: ")
    assert message in problem


def test_a_category_has_only_the_brands_games_and_a_time_zone_is_a_real_one(casino):
    assert problems_of(games=["keno"], categories=CATEGORIES) == [
        'categories[0].games[0]: "bingo" is not among the brand\'s games.'
    ]
    assert problems_of(time_zone="Sao Paulo")[0].endswith("Did you mean America/Sao_Paulo?")


def test_a_brands_file_is_printed_as_it_was_applied(casino):
    fields = {"time_zone": "Asia/Kolkata", "currencies": [GC, SC], "games": GAMES, "categories": CATEGORIES}
    fields["theme"] = {"accent": "#0a7d5c", "logo": data_url(picture())}
    document = document_of(apply_brand(**fields))
    assert {name: document[name] for name in fields} == fields
