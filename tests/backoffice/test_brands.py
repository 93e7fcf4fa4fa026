import re

from django.core.files.uploadedfile import SimpleUploadedFile

from casino.core import clock
from casino.integrations import endpoints
from casino.integrations.brand_documents import document_of
from casino.players.models import Brand
from tests.api.test_lobby import CATEGORIES
from tests.api.test_stakes_by_currency import GC, SC
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new
from tests.support.brands import Operator, apply_brand
from tests.support.pictures import data_url, picture
from tests.support.play import play_rounds

BRANDS = "/admin/players/brand/"


def test_one_casino_with_one_coin_is_shown_no_brand_or_currency(player):
    [round_id], client = play_rounds(player, 1), signed_in("operator")
    audit_what_is_new()
    pages = ["", "players/player/", f"players/player/{player.id}/", "rounds/roundrow/", f"rounds/roundrow/{round_id}/"]
    pages += ["ledger/transfer/", "players/operatorkey/", "verification/playerday/", "verification/playerday/coins/"]
    assert not re.search("Uploads|Campaigns|variant", client.get("/admin/rules/draft/").text)

    def mentions():
        texts = {url: client.get(f"/admin/{url}").text for url in pages}
        mention = r'>\s*(Brands?|Currency|Debits)\b|\bCOIN\b(?!"|&quot;)'  # but not in JSON, such as a stored event
        return [url for url, text in texts.items() if re.search(mention, text)]

    assert mentions() == []
    apply_brand()
    assert mentions() == pages


def brand_form(currencies=(("GC", 0), ("SC", 2)), stakes=(), categories=(), jackpots=(), **fields):
    form = {"slug": "acme", "name": "<b>Acme", "time_zone": "UTC", "every_game": "on", "reason": "New"}
    for table, rows, columns in [
        ("currencies", currencies, ("code", "decimals", "min", "max")),
        ("stakes", stakes, ("game", "code", "min", "max")),
        ("categories", categories, ("name", "games")),
        ("jackpots", jackpots, ("slug", "name", "currency", "games", "contribution", "reset", "one_in", "moved_to")),
    ]:
        form |= {f"{table}-TOTAL_FORMS": len(rows) + 1, f"{table}-INITIAL_FORMS": 0}
        for number, row in enumerate(rows):
            form |= {f"{table}-{number}-{column}": value for column, value in zip(columns, row, strict=False)}
    return form | fields


def test_a_brand_is_created_and_changed_in_the_admin(casino):
    client = signed_in("operator")

    def save(url, **fields):
        return client.post(BRANDS + url, brand_form(**fields), follow=True).text

    assert "Currency 1, decimals: Ensure this value is less than or equal to 5" in save("_new/", currencies=[("A", 6)])
    page = save("_new/")
    assert ("&lt;b&gt;Acme is saved" in page, "<b>Acme" in page) == (True, False)
    assert "There is a brand with this slug" in save("_new/", name="Other")
    assert "Must stay acme" in save("acme/save/", slug="default")
    seen = client.get(f"{BRANDS}acme/save/").context["seen"]["save"]
    with_hook = save("acme/save/", webhook="http://127.0.0.1:9/", seen=seen)
    assert (secret := endpoints.secret_of("acme")) in with_hook
    assert secret not in client.get(f"{BRANDS}acme/").text
    assert "a change to: webhook." in save("acme/save/", name="Other", seen=seen)
    rotated = client.post(f"{BRANDS}acme/rotate-secret/", {"hours": 1, "reason": "Yearly"}).text
    assert (endpoints.secret_of("acme") in rotated, secret in rotated) == (True, False)
    assert Brand.objects.get(slug="acme").name == "<b>Acme"


def test_the_form_takes_stakes_in_whole_units_and_names_a_problem_in_its_own_words(casino):
    client = signed_in("operator")
    whole = {
        "currencies": [("gc", 0, 100, 1_000_000), ("SC", 2, "0.10", "50")],
        "every_game": "",
        "games": "keno\r\nbingo",
        "stakes": [("bingo", "SC", "0.2", "20")],
        "categories": [("Numbers", "bingo, keno")],
    }

    def save(url="acme/save/", **fields):
        return client.post(BRANDS + url, brand_form(**whole | fields), follow=True).text

    save("_new/", logo=SimpleUploadedFile("logo.gif", picture()))
    saved = document_of(Brand.objects.get(slug="acme"))
    assert saved["currencies"] == [GC, SC]
    assert saved["games"] == ["keno", {"slug": "bingo", "stake": {"SC": {"min": 20, "max": 2000}}}]
    assert (saved["categories"], saved["theme"]) == (CATEGORIES, {"logo": data_url(picture())})
    for message, fields in {
        "Currency SC: The game keno takes stakes in steps of 0.10 SC": {
            "currencies": [("GC", 0), ("SC", 2, 0.11, 0.12)]
        },
        "Currency 2: A stake in SC must be a number with up to 2": {"currencies": [("GC", 0), ("SC", 2, 0.001, 1)]},
        "Currencies: Must keep GC": {"currencies": [("SC", 2)]},
        "Category Slots: &quot;hanabi&quot; is not among": {"categories": [("Slots", "hanabi")]},
        "hanabi must be in the brand": {"stakes": [("hanabi", "SC", 1, 2)]},
        "Logo: A logo must be a whole PNG": {"logo": SimpleUploadedFile("logo.png", b"<svg/>")},
        "Time zone: Must be the name of a time zone": {"time_zone": "Mars"},
        "Part of the form is missing": {"stakes-TOTAL_FORMS": ""},
        "is saved": {},
    }.items():
        assert message in save(**fields)
        assert document_of(Brand.objects.get(slug="acme")) == saved
    save(remove_logo="on")
    assert "theme" not in document_of(Brand.objects.get(slug="acme"))


def test_reports_and_adjustments_are_in_one_currency_at_a_time(casino):
    acme, client = Operator.of(), signed_in("operator")
    player = acme.player("SC")
    play_rounds(player, 2), play_rounds(acme.player("GC"), 1), play_rounds(Operator.of("other").player("SC"), 3)
    for amount in ("-2.5", "0.001"):
        form = {"amount": amount, "currency": "SC", "reason": "Mistake"}
        page = client.post(f"/admin/players/player/{player.id}/adjust/", form, follow=True).text
    assert ("up to 2 decimals" in page, "amount: 100.00 SC" in page) == (True, True)
    acme.credit(player.id, 1, "SC", "debits"), audit_what_is_new()

    def report(name, book):
        lines = client.get(f"/admin/verification/playerday/{name}.csv?book={book}").getvalue().decode().splitlines()
        return [line.split(",") for line in lines[1:]]

    today = f'"{clock.now().date()}"'
    assert [[row[:4] for row in report("games", book)] for book in ("acme-SC", "acme-GC", "default-COIN")] == [
        [[today, '"bingo"', "2", "2.00"]],
        [[today, '"bingo"', "1", "100"]],
        [],
    ]
    [coins] = report("coins", "acme-SC")
    assert (coins[3:7], coins[-1]) == (["100.00", "-0.01", "-2.50", "-2.00"], f"{player.balance / 100:.2f}")
    assert report("players", "acme-SC") == [[today, "2"]]
    assert "<b>2.00 SC</b>SC staked today" in client.get("/admin/?book=acme-SC").text
