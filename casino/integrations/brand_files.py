"""A brand as a document: reading one, with each problem at its place, and applying it."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction

from casino.core import http, origins, staff_log
from casino.core.database import advisory_lock
from casino.core.documents import quote
from casino.core.refusals import Invalid
from casino.integrations import endpoints
from casino.integrations.models import Endpoint, EndpointKind
from casino.players.models import DEFAULT_BRAND, Brand
from games.rules.models import Game
from games.sdk.reading import Node, Problem, report_repeats
from games.sdk.ruleset import SLUG
from ledger.currencies import COIN

MOST_MEBIBYTES = 1
MOST_CURRENCIES = 20
MOST_GAMES = 10_000
MOST_ORIGINS = 50
MOST_DECIMALS = 5
MOST_URL_LENGTH = 2000

_FROM_THE_FILE = ("name", "currencies", "games", "origins", "daily_bonus", "bonus_buy", "accent", "has_wallet")
_CODE = re.compile(r"[A-Z][A-Z0-9]{0,9}")
_ACCENT = re.compile(r"#[0-9a-fA-F]{6}")


class InvalidBrand(Invalid):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__({each.place: [p.message for p in problems if p.path == each.path] for each in problems})
        self.problems = problems


@dataclass(frozen=True, slots=True)
class _Reading:
    brand: Brand
    urls: dict[EndpointKind, str]


def lock() -> None:
    """Keep other transactions from changing any brand until this transaction ends."""
    advisory_lock("brands")


def apply(*, document: Any, staff: str, reason: str = "", now: datetime) -> Brand:
    """Create the brand, or make it what the document says. A field that is left out goes back to its default."""
    with transaction.atomic():
        lock()
        reading = _read(node := Node(document))
        old = Brand.objects.filter(slug=reading.brand.slug).first()
        if old and node["currencies"].sound:
            _check_currencies_kept(node["currencies"], old)
        _check_wallet(node, reading.brand, old)
        if node.problems:
            raise InvalidBrand(node.problems)
        before = document_of(old) if old else {}
        (brand := reading.brand).save(update_fields=_FROM_THE_FILE if old else None)
        for kind, url in reading.urls.items():
            endpoints.point(brand, kind, url, now)
        after = document_of(brand)
        if changed := [name for name in before | after if before.get(name) != after.get(name)]:
            was, now_is = ({name: _for_the_log(name, each.get(name)) for name in changed} for each in (before, after))
            action = "Changed a brand" if old else "Created a brand"
            staff_log.record(
                staff=staff,
                action=action,
                subject=brand.subject,
                reason=reason,
                before=was if old else None,
                after=now_is,
                now=now,
            )
    return brand


def document_of(brand: Brand) -> dict[str, Any]:
    fields = {
        "slug": brand.slug,
        "name": brand.name,
        "currencies": brand.currencies,
        "games": brand.games,
        "origins": brand.origins,
        "daily_bonus": brand.daily_bonus,
        "bonus_buy": None if brand.bonus_buy else False,
        "theme": {"accent": brand.accent} if brand.accent else None,
        **{each.kind: {"url": each.url} for each in Endpoint.in_use.filter(brand=brand).order_by("-kind")},
    }
    return {name: value for name, value in fields.items() if value is not None}


def _read(node: Node) -> _Reading:
    optional = ("games", "origins", "daily_bonus", "bonus_buy", "theme", "webhook", "wallet")
    if isinstance(node.value, dict):
        node.value = {name: value for name, value in node.value.items() if value is not None or name not in optional}
    node.fields("slug", "name", "currencies", optional=optional)
    node["theme"].fields(optional=("accent",))
    for kind in EndpointKind.values:
        node[kind].fields("url")
    brand = Brand(
        slug=_matching(node["slug"], SLUG, "lower-case letters, digits and hyphens, such as acme"),
        name=node["name"].text(),
        currencies=_currencies(node["currencies"]),
        games=_games(node["games"]) if node["games"].present else None,
        origins=list(dict.fromkeys(map(_origin, node["origins"].items(0, MOST_ORIGINS)))),
        daily_bonus=node["daily_bonus"].boolean()
        if node["daily_bonus"].present
        else node["slug"].value == DEFAULT_BRAND,
        bonus_buy=node["bonus_buy"].boolean() or not node["bonus_buy"].present,
        accent=_matching(node["theme"]["accent"], _ACCENT, "a colour such as #0a7d5c").lower(),
        has_wallet=node["wallet"].present,
    )
    urls = {kind: _url(node[kind.value]["url"], is_a_base=kind == EndpointKind.WALLET) for kind in EndpointKind}
    return _Reading(brand, urls)


def _check_wallet(node: Node, brand: Brand, old: Brand | None) -> None:
    if brand.has_wallet and brand.slug == DEFAULT_BRAND:
        node["wallet"].report(f"The brand {DEFAULT_BRAND} cannot have one, since players who register are not yours.")
    elif old and old.has_wallet != brand.has_wallet and old.players.exists():
        node["wallet"].report(
            "It cannot be added or taken out once the brand has players. Their balances would be lost."
        )
    elif brand.has_wallet and brand.daily_bonus:
        node["daily_bonus"].report("A brand with a wallet of its own gets no free coins from us.")


def _matching(node: Node, pattern: re.Pattern[str], described: str) -> str:
    if (text := node.text()) and not pattern.fullmatch(text):
        node.report(f"Must be {described}, not {quote(text)}.")
    return text


def _currencies(node: Node) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for each in (entries := node.items(1, MOST_CURRENCIES)):
        each.fields("code", "decimals")
        code = _matching(each["code"], _CODE, "1 to 10 capital letters or digits, beginning with a letter")
        found.append({"code": code, "decimals": each["decimals"].integer(0, MOST_DECIMALS)})
    report_repeats([each["code"] for each in entries], "Each currency needs its own code")
    return found


def _check_currencies_kept(node: Node, old: Brand) -> None:
    given = {each["code"].value: each for each in node.sound_items()}
    for currency in old.all_currencies:
        if currency.code not in given:
            node.report(f"Must keep {currency.code}. A currency cannot be removed, since players may hold it.")
        elif (decimals := given[currency.code]["decimals"]).value != currency.decimals:
            decimals.report(f"{currency.code} has {currency.decimals} decimals, and that can never change.")
    if old.slug == DEFAULT_BRAND and COIN in given and (first := node[0]["code"]).value != COIN:
        first.report(f"The brand {DEFAULT_BRAND} must have {COIN} first, since players who register play in it.")


def _games(node: Node) -> list[str]:
    published, listed = set(Game.objects.values_list("slug", flat=True)), []
    for each in node.items(0, MOST_GAMES):
        if (slug := each.text()) and slug not in published:
            each.report(f"No published game has the slug {quote(slug)}.")
        listed.append(slug)
    return list(dict.fromkeys(listed))


def _origin(node: Node) -> str:
    if (text := node.text(MOST_URL_LENGTH)) and (problem := origins.problem_with(text)):
        node.report(f"Must be an origin such as https://acme.example, not {quote(text)}. {problem}")
    origin, _rest = origins.split(text) or ("", "")
    return origin


def _url(node: Node, *, is_a_base: bool) -> str:
    if (text := node.text(MOST_URL_LENGTH)) and (problem := http.url_problem(text, is_a_base=is_a_base)):
        node.report(problem)
    return text


def _for_the_log(name: str, value: Any) -> object:
    """Return a setting's value for the permanent staff log. A URL loses its query, which may hold a secret."""
    return value["url"].partition("?")[0] if name in EndpointKind.values and value else value
