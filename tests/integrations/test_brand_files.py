import json

import pytest
from django.db import connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from casino import environment
from casino.api import metrics
from casino.core import clock, sql
from casino.core.models import StaffLogEntry
from casino.core.usage import UsageError
from casino.integrations import publishing
from casino.players.models import Brand
from tests.support.api import Caller
from tests.support.brands import CURRENCIES, Operator, apply_brand
from tests.support.play import command

pytestmark = pytest.mark.usefixtures("casino")

ACME = {"slug": "acme", "name": "Acme", "currencies": CURRENCIES}


@pytest.fixture
def apply(tmp_path):
    def applying(document, encoding="utf-8"):
        (file := tmp_path / "brand.json").write_text(json.dumps(document, indent=1), encoding, newline="\r\n")
        return command("brand", "apply", str(file))

    return applying


def test_a_file_makes_a_brand_and_applying_it_again_changes_nothing(apply):
    document = ACME | {"games": ["bingo"], "daily_bonus": False, "theme": {"accent": "#0a7d5c"}}
    document |= {"origins": ["https://acme.example"], "webhook": {"url": "http://127.0.0.1:9/hooks?secret=hush"}}
    status, printed = apply(document | {"origins": ["HTTPS://Acme.example:443/"]}, "utf-8-sig")
    assert (status, json.loads(printed).keys()) == (0, {"slug", "webhook_secret", "wallet_public_key"})
    assert json.loads(printed)["webhook_secret"].startswith("whsec_")
    assert json.loads(command("brand", "show", "acme")[1]) == document
    assert apply(document, "utf-16") == (0, printed)
    [entry] = StaffLogEntry.objects.filter(subject="brand acme")
    assert (entry.action, "hush" in str(entry.after)) == ("Created a brand", False)
    assert json.loads(apply(ACME)[1])["webhook_secret"] is None


def test_each_problem_is_named_with_its_place(apply):
    status, printed = apply(
        {
            "slug": "Acme Ltd",
            "currencies": [{"code": "gc", "decimals": 6}, {"code": "SC"}, {"code": "SC", "decimals": "2"}],
            "games": ["bingo", "bongo"],
            "origins": ["https://acme.example/lobby", "*", "https://a.example; script-src *", "https://*.a.example"],
            "daily_bonus": "no",
            "theme": {"accent": "red; x"},
            "webhook": {"url": "ftp://acme.example"},
            "wallet": {"url": "https://name:word@acme.example"},
            "orgins": [],
        }
    )
    assert (status, Brand.objects.count(), 'Did you mean "origins"?' in printed) == (1, 1, True)
    assert sorted(line.split(":")[0].strip() for line in printed.splitlines()[1:]) == sorted(
        [
            *("slug", "name", "games[1]", "daily_bonus", "theme.accent", "webhook.url", "wallet.url", "orgins"),
            *("currencies[0].code", "currencies[2].code", *(f"currencies[{n}].decimals" for n in range(3))),
            *(f"origins[{n}]" for n in range(4)),
        ]
    )


@pytest.mark.parametrize("odd", [None, 7, "text", [], [[]], {}, {"url": None}, "\ud800", "http://[", [{"code": []}]])
def test_no_value_anywhere_is_a_crash(apply, odd):
    apply(ACME)
    assert apply(odd)[0] == 1
    for name in ("slug", "name", "currencies", "games", "origins", "daily_bonus", "theme", "webhook", "wallet"):
        assert apply(ACME | {name: odd})[0] in (0, 1)
    assert apply(ACME | {"webhook": {"url": odd}})[0] == 1


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        (ACME | {"currencies": CURRENCIES[:1]}, "currencies: Must keep SC."),
        (ACME | {"currencies": [CURRENCIES[0], {"code": "SC", "decimals": 0}]}, "currencies[1].decimals: SC has 2"),
        (ACME | {"slug": "default", "currencies": [*CURRENCIES, {"code": "COIN", "decimals": 0}]}, "have COIN first"),
    ],
)
def test_a_currency_stays_as_it_was_made(apply, document, problem):
    apply(ACME)
    status, printed = apply(document)
    assert (status, problem in printed, Brand.objects.get(slug="acme").currencies) == (1, True, CURRENCIES)


def test_a_key_gets_a_brand_and_scopes(apply):
    apply(ACME)
    reader = Caller(command("operator_key", "crm", "--brand=acme", "--scope=read")[1].strip())
    assert (reader.get("operator/feed").status, reader.post("operator/players").status) == (200, 403)
    with pytest.raises(UsageError, match="default can have metrics"):
        command("operator_key", "crm", "--brand=acme", "--scope=metrics")
    with pytest.raises(UsageError, match=r'no brand "acne"\. There are: default, acme'):
        command("operator_key", "crm", "--brand=acne")


@pytest.mark.parametrize(
    ("typed", "as_browsers_send_it"),
    [
        ("https://bolão.example", "https://xn--bolo-ioa.example"),
        ("HTTPS://BOLÃO.example:443/", "https://xn--bolo-ioa.example"),
        ("https://straße.example:8443", "https://xn--strae-oqa.example:8443"),  # and not strasse.example
        ("https://xn--bolo-ioa.example", "https://xn--bolo-ioa.example"),
    ],
)
def test_an_origin_is_kept_as_browsers_send_it(typed, as_browsers_send_it, monkeypatch):
    acme = Operator.of(origins=[typed])
    assert Brand.objects.get(slug="acme").origins == [as_browsers_send_it]
    assert acme.launch(acme.enrol(), return_url=typed.removesuffix("/") + "/saguão").status == 201
    monkeypatch.setenv("CASINO_CORS_ORIGINS", f"{typed},capacitor://localhost")
    assert environment.origins("CASINO_CORS_ORIGINS") == [as_browsers_send_it, "capacitor://localhost"]


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("acme.example", "begin with https://"),
        ("https://acme.example/lobby", "no path"),
        ("https://*.acme.example", "no wildcard"),
        ("https://bolão..example", "valid domain name"),
        ("https://bolão.example\\@acme.example", "valid domain name"),
        ("https://acme.example:70000", "from 1 to 65535"),
    ],
)
def test_what_is_not_an_origin_is_refused_for_its_own_reason(apply, typed, reason):
    status, printed = apply(ACME | {"origins": [typed]})
    assert (status, reason in printed) == (1, True)


def test_the_metrics_take_as_many_queries_with_many_brands_as_with_one(monkeypatch):
    scraper, statements, send = Operator.with_key("default"), [], sql._Session.send
    monkeypatch.setattr(sql._Session, "send", lambda session, sent: (statements.append(sent), send(session, sent))[1])

    def scrape():
        statements.clear()
        with CaptureQueriesContext(connection) as queries:
            response = metrics.scrape(RequestFactory().get("/", headers={"Authorization": f"Bearer {scraper.token}"}))
        return len(queries) + len(statements), response.text

    counts = []
    for number in range(4):
        operator = Operator.of(f"brand-{number}", webhook={"url": "http://127.0.0.1:9/"})
        for _ in range(number):
            operator.player()
        publishing.catch_up(clock.now())
        scrape()  # the first use of a key is also a write
        count, text = scrape()
        counts.append(count)
    assert len(set(counts)) == 1
    assert all(f'casino_webhooks_waiting{{brand="brand-{number}"}} {number}.0' in text for number in range(4))


def test_a_brand_can_list_five_hundred_games(superuser):
    slugs = [f"copy-{number}" for number in range(500)]
    superuser(
        """
        INSERT INTO rules_game
        SELECT copy.* FROM rules_game game, unnest(%s::text[]) AS each (slug),
            jsonb_populate_record(game, jsonb_build_object('slug', each.slug)) AS copy
        WHERE game.slug = 'bingo'
        """,
        slugs,
    )
    superuser(
        """
        INSERT INTO rules_rulesversion (game_id, number, rules_hash, document, published_at)
        SELECT unnest(%s::text[]), number, rules_hash, document, published_at
        FROM rules_rulesversion WHERE game_id = 'bingo'
        """,
        slugs,
    )
    assert apply_brand(games=slugs).games == slugs
