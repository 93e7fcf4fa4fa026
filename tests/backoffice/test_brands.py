import json
import re

from casino.core import clock
from casino.integrations import endpoints
from casino.players.models import Brand
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new
from tests.support.brands import CURRENCIES, Operator, apply_brand
from tests.support.play import play_rounds

BRANDS = "/admin/players/brand/"
ACME = {"slug": "acme", "name": "<b>Acme", "currencies": CURRENCIES}


def test_one_casino_with_one_coin_is_shown_no_brand_or_currency(player):
    [round_id], client = play_rounds(player, 1), signed_in("operator")
    audit_what_is_new()
    pages = ["", "players/player/", f"players/player/{player.id}/", "rounds/roundrow/", f"rounds/roundrow/{round_id}/"]
    pages += ["ledger/transfer/", "players/operatorkey/", "verification/playerday/", "verification/playerday/coins/"]

    def mentions():
        texts = {url: client.get(f"/admin/{url}").text for url in pages}
        mention = r'>\s*(Brands?|Currency|Debits)\b|\bCOIN\b(?!"|&quot;)'  # but not in JSON, such as a stored event
        return [url for url, text in texts.items() if re.search(mention, text)]

    assert mentions() == []
    apply_brand()
    assert mentions() == pages


def test_a_brand_is_created_and_changed_in_the_admin(casino):
    client = signed_in("operator")

    def save(url, document, **more):
        text = document if isinstance(document, str) else json.dumps(document)
        return client.post(BRANDS + url, {"text": text, "reason": "New", **more}, follow=True).text

    assert "line 1, column 2" in save("_new/", "{")
    assert "currencies[0].decimals: Must be at most 5" in save(
        "_new/", ACME | {"currencies": [{"code": "A", "decimals": 6}]}
    )
    page = save("_new/", ACME)
    assert ("&lt;b&gt;Acme is saved" in page, "<b>Acme" in page) == (True, False)
    assert "There is a brand with this slug" in save("_new/", ACME | {"name": "Other"})
    assert "Must stay acme" in save("acme/save/", ACME | {"slug": "default"})
    seen = client.get(f"{BRANDS}acme/").context["seen"]["save"]
    with_hook = save("acme/save/", ACME | {"webhook": {"url": "http://127.0.0.1:9/"}}, seen=seen)
    assert (secret := endpoints.secret_of("acme")) in with_hook
    assert secret not in client.get(f"{BRANDS}acme/").text
    assert "a change to: webhook." in save("acme/save/", ACME | {"name": "Other"}, seen=seen)
    rotated = client.post(f"{BRANDS}acme/rotate-secret/", {"hours": 1, "reason": "Yearly"}).text
    assert (endpoints.secret_of("acme") in rotated, secret in rotated) == (True, False)
    assert Brand.objects.get(slug="acme").name == "<b>Acme"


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
