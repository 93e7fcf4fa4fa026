import io
import re
import zipfile
from dataclasses import replace

import pytest
from django.test import Client

from casino.core import clock
from games.rules import figures, workbook
from games.rules.operations import set_shows_returns
from games.sdk import Engine, ruleset
from tests.support.play import publish_bingo
from tests.support.plugins import engine_changed
from tests.support.slots import publish_rules, shipped_document


@pytest.mark.parametrize(
    ("slug", "words"),
    [
        ("bingo", ["38 of the 75 balls", "<td>7 lines or more</td><td>×500</td>", "96.6623%"]),
        (
            "golden-tiger",
            ["up to ×8 in all", "rises by", ">1,250</td>", "GRAND", "After 1\xa0week it is finished"],
        ),
        ("wild-west-riches", ["stays for the rest"]),
        ("fruit-fiesta", ["in a free spin add"]),
        (
            "money-wheel",
            ["10,000 to one", "Each of 108 tiles", "one of 3 pointers", "148.15 coins", "At the live table"],
        ),
        ("top-slot-wheel", ["×2, ×3, ×4, ×5, ×7, ×10, ×15, ×20, ×25, ×50"]),
        ("respin-wheel", ["On ×2 or ×7, the wheel spins again"]),
    ],
)
def test_a_rules_page_says_what_the_document_does(anyone, slug, words):
    page = Client().get(anyone.get(f"games/{slug}")["rules_page"]).text
    assert [each for each in words if each not in page] == []
    assert ("If you leave in a bonus" in page) == (slug not in ("bingo", "respin-wheel"))


def test_a_chart_explains_only_the_marks_that_it_uses_and_the_workbook_has_its_legend(casino):
    hard_totals, _soft_totals, pairs = Client().get("/rules/blackjack/").text.split('<section class="chart">')[1:]
    assert re.findall("<dd>(.+?)</dd>", hard_totals) == ["Hit", "Stand", "Double, or hit if you cannot"]
    assert '<th scope="row">8,8</th>' + '<td data-colour="5"><abbr title="Split">P</abbr></td>' * 10 in pairs
    rules = ruleset.read(shipped_document("blackjack"))
    with zipfile.ZipFile(io.BytesIO(workbook.par_sheet(rules, figures.Pace.of(rules), {}))) as book:
        cells = "".join(book.read(name).decode() for name in book.namelist() if re.search("sheet|Strings", name))
    assert [text for text in (">8,8<", ">Ds<", ">Double, or stand if you cannot<") if text not in cells] == []


def test_a_page_says_what_is_done_for_a_player_who_leaves_and_has_words_for_a_lone_bet(casino):
    page = Client().get("/rules/blackjack/").text
    assert ("Insurance is declined." in page, "paid in full" in page, "fixed rule" in page) == (True, False, False)
    defaults = {name: getattr(Engine, name) for name in ("default_in_words", "bet_in_words")}
    with engine_changed("blackjack", **defaults):
        english, portuguese = (Client().get("/rules/blackjack/", {"lang": lang}).text for lang in ("en", "pt-BR"))
    assert [each for each in ("may not be the best play", ">Main bet<") if each not in english] == []
    assert [
        each for each in ("o prêmio que houver", "regra fixa", ">Aposta principal<") if each not in portuguese
    ] == []


def test_returns_show_only_where_they_are_switched_on(casino):
    assert "Cost per hour" not in Client().get("/rules/golden-tiger/").text
    set_shows_returns(slug="golden-tiger", shown=True, staff="tests", reason="", now=clock.now())
    assert "at 60 rounds an hour of 500 coins" in Client().get("/rules/golden-tiger/?stake=500&rounds_per_hour=60").text


def test_no_prize_above_the_cap_is_shown_without_saying_that_it_is_before_the_cap(casino):
    rules = ruleset.read(shipped_document("jade-paths") | {"max_win": 80})
    tables = {table.title: table for table in figures.tables(rules, figures.Pace.of(rules))}
    assert tables["Top awards"].columns[-1] == "Pays, before the cap"
    assert tables["Win bands of a free spin, before the cap"].columns[-1] == "Mean prize, before the cap"
    assert "before the cap" not in Client().get("/rules/bingo/").text


def test_a_jackpot_is_shown_as_no_more_than_the_cap(casino):
    rules = ruleset.read(shipped_document("golden-tiger"))
    capped = replace(rules.rules, max_win=150)
    assert [rules.engine.jackpots(each, 100)["GRAND"] for each in (rules.rules, capped)] == [20_000, 15_000]
    assert {row[0]: row[-1] for row in rules.engine.guide(capped)[-1].table}["GRAND"] == "150"


def test_a_capped_game_shows_what_it_pays_and_calls_no_estimate_exact(anyone):
    publish_rules(shipped_document("jade-paths") | {"max_win": 80})
    spin, _ = anyone.get("games/jade-paths?stake=100&rounds_per_hour=100")["returns"]
    paid, (low, high) = spin["rtp_percent"], spin["rtp_interval_percent"]
    assert (spin["rtp"], spin["cap_cost"]) == (anyone.get("games/jade-paths/versions/1")["returns"][0]["rtp"], None)
    assert 89 < low <= paid <= high < min(low + 0.01, 93)
    assert (spin["house_edge_percent"], spin["cost_per_hour"]) == pytest.approx((100 - paid, 100 * (100 - paid)))
    page = Client().get("/rules/jade-paths/").text
    assert (f"{paid:.4f}%" in page, "95.9981%" in page, "figures are exact" in page) == (True, False, False)
    assert "figures are exact" in Client().get("/rules/bingo/").text
    set_shows_returns(slug="dragons-gold", shown=True, staff="tests", reason="", now=clock.now())
    assert "estimada por simulação" in Client().get("/rules/dragons-gold/?lang=pt-BR").text


def test_every_version_keeps_its_page_and_a_name_stays_text(casino):
    publish_bingo(name="</script><b>", balls=37)
    client = Client()
    assert "38 of the 75" in client.get("/rules/bingo/1/").text
    assert "has been replaced" in client.get("/rules/bingo/1/").text
    assert "37 of the 75" in client.get("/rules/bingo/").text
    assert "</script><b>" not in client.get("/rules/bingo/").text + client.get("/rules/").text
    assert {
        client.get(f"/rules/{path}/").status_code for path in ("none", "bingo/3", "bingo/0", f"bingo/{10**30}")
    } == {404}


def test_a_page_says_when_its_return_is_withheld_and_prices_no_stake_that_its_game_refuses(casino):
    assert "This game’s return is not shown here." in Client().get("/rules/golden-tiger/").text
    assert "O retorno deste jogo não é mostrado aqui." in Client().get("/rules/golden-tiger/?lang=pt-BR").text
    for stake in ("1", "15", "10000000"):
        page = Client().get(f"/rules/bingo/?stake={stake}&rounds_per_hour=60").text
        assert (f"of {int(stake):,} coin" in page, page.count("A stake is from 10 to")) == (False, 2), stake


@pytest.mark.parametrize("asked", [{"query_params": {"lang": "pt-BR"}}, {"headers": {"Accept-Language": "fr, pt"}}])
def test_a_page_is_in_portuguese_with_its_numbers_and_says_who_translated_it(casino, asked):
    page = Client().get("/rules/bingo/", **asked)
    assert [each for each in ("Como jogar", "96,6623%", "modelo de linguagem") if each not in page.text] == []
    assert "Accept-Language" in page.headers["Vary"]
    assert Client().get("/api/v1/games/none", **asked).json() == Client().get("/api/v1/games/none").json()


@pytest.mark.parametrize(
    ("back", "shown"),
    [("/play/#/game/keno", "/play/#/game/keno"), ("//elsewhere.example/play/", "/play/"), ("javascript:0", "/play/")],
)
def test_the_way_back_leads_only_to_the_client(casino, back, shown):
    assert f'class="button quiet" href="{shown}"' in Client().get("/rules/keno/", {"back": back}).text
