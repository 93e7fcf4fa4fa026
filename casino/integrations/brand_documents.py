"""The format of a brand's file: reading one, with each problem at its place, and writing a brand as one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from casino.core import http, origins
from casino.core.days import zone_names
from casino.core.documents import Unreadable, quote
from casino.integrations import jackpot_documents, logos
from casino.integrations.jackpot_documents import MOST_GAMES
from casino.integrations.models import Endpoint, EndpointKind
from casino.players.models import DEFAULT_BRAND, EVERY_GAME, Brand, Logo
from games.jackpots.changes import Wanted
from games.rules import offerings
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import Published, all_published
from games.sdk.reading import Node, report_repeats
from games.sdk.ruleset import SLUG

MOST_MEBIBYTES = 1
MOST_CURRENCIES = 20
MOST_CATEGORIES = 50
MOST_ORIGINS = 50
MOST_DECIMALS = 5
MOST_URL_LENGTH = 2000
MOST_CATEGORY_LENGTH = 40

_OPTIONAL = (
    "time_zone",
    "games",
    "categories",
    "origins",
    "daily_bonus",
    "bonus_buy",
    "theme",
    "webhook",
    "wallet",
    "jackpots",
)
_CODE = re.compile(r"[A-Z][A-Z0-9]{0,9}")
_ACCENT = re.compile(r"#[0-9a-fA-F]{6}")


@dataclass(frozen=True, slots=True)
class BrandFile:
    """What a file describes. Nothing in it has been saved."""

    brand: Brand
    logo: Logo | None
    urls: dict[EndpointKind, str]
    jackpots: Wanted


def read(node: Node) -> BrandFile:
    """Read a brand's file, and note its problems on the node. The result means nothing if there are any."""
    if isinstance(node.value, dict):
        node.value = {name: value for name, value in node.value.items() if value is not None or name not in _OPTIONAL}
    node.fields("slug", "name", "currencies", optional=_OPTIONAL)
    node["theme"].fields(optional=("accent", "logo"))
    for kind in EndpointKind.values:
        node[kind].fields("url")
    published = {version.slug: version for version in all_published()}
    has_daily_bonus = node["daily_bonus"].boolean()
    brand = Brand(
        slug=_matching(node["slug"], SLUG, "lower-case letters, digits and hyphens, such as acme"),
        name=node["name"].text(),
        time_zone=_time_zone(node["time_zone"]),
        currencies=_currencies(node["currencies"]),
        origins=list(dict.fromkeys(map(_origin, node["origins"].items(0, MOST_ORIGINS)))),
        daily_bonus=has_daily_bonus if node["daily_bonus"].present else node["slug"].value == DEFAULT_BRAND,
        bonus_buy=node["bonus_buy"].boolean() or not node["bonus_buy"].present,
        accent=_matching(node["theme"]["accent"], _ACCENT, "a colour such as #0a7d5c").lower(),
        has_wallet=node["wallet"].present,
    )
    games = _games(node["games"], published)
    brand.games = list(games) if node["games"].present else None
    _read_stakes(brand, node["currencies"], games, published)
    brand.categories = _categories(node["categories"], brand, published)
    urls = {kind: _url(node[kind.value]["url"], is_a_base=kind == EndpointKind.WALLET) for kind in EndpointKind}
    return BrandFile(
        brand, _logo(node["theme"]["logo"]), urls, jackpot_documents.read(node["jackpots"], brand, published)
    )


def document_of(brand: Brand) -> dict[str, Any]:
    """Return the file that describes a saved brand. An optional field that says nothing is left out."""
    logo = Logo.objects.filter(brand=brand).first()
    theme = {"accent": brand.accent or None, "logo": logo and logos.as_data_url(logo)}
    fields = {
        "slug": brand.slug,
        "name": brand.name,
        "time_zone": None if brand.time_zone == "UTC" else brand.time_zone,
        "currencies": [
            _without_nulls({**each, "stake": brand.stakes.get(each["code"], {}).get(EVERY_GAME)})
            for each in brand.currencies
        ],
        "games": None if brand.games is None else [_entry_of_game(brand, slug) for slug in brand.games],
        "categories": brand.categories or None,
        "jackpots": jackpot_documents.document_of(brand) or None,
        "origins": brand.origins,
        "daily_bonus": brand.daily_bonus,
        "bonus_buy": None if brand.bonus_buy else False,
        "theme": _without_nulls(theme) or None,
        **{each.kind: {"url": each.url} for each in Endpoint.in_use.filter(brand=brand).order_by("-kind")},
    }
    return _without_nulls(fields)


def _entry_of_game(brand: Brand, slug: str) -> str | dict[str, Any]:
    own = {code: ranges[slug] for code, ranges in brand.stakes.items() if slug in ranges}
    return {"slug": slug, "stake": own} if own else slug


def _without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _matching(node: Node, pattern: re.Pattern[str], described: str) -> str:
    if (text := node.text()) and not pattern.fullmatch(text):
        node.report(f"Must be {described}, not {quote(text)}.")
    return text


def _time_zone(node: Node) -> str:
    if (name := node.text()) and name not in zone_names():
        guesses = [zone for zone in zone_names() if zone.lower().endswith(f"/{name.lower().replace(' ', '_')}")]
        advice = "".join(f" Did you mean {each}?" for each in guesses[:1] or get_close_matches(name, zone_names(), 1))
        node.report(f"Must be the name of a time zone, such as America/Sao_Paulo, not {quote(name)}.{advice}")
    return name or "UTC"


def _currencies(node: Node) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for each in (entries := node.items(1, MOST_CURRENCIES)):
        each.fields("code", "decimals", optional=("stake",))
        code = _matching(each["code"], _CODE, "1 to 10 capital letters or digits, beginning with a letter")
        found.append({"code": code, "decimals": each["decimals"].integer(0, MOST_DECIMALS)})
    report_repeats([each["code"] for each in entries], "Each currency needs its own code")
    return found


def _games(node: Node, published: Mapping[str, Published]) -> dict[str, Node | None]:
    """Return the listed games in their order, each with the node of its own stakes if it has any."""
    listed: dict[str, Node | None] = {}
    for entry in node.items(0, MOST_GAMES):
        if is_object := isinstance(entry.value, dict):
            entry.fields("slug", optional=("stake",))
        place, stakes = (entry["slug"], entry["stake"]) if is_object else (entry, None)
        if (slug := place.text()) and slug not in published:
            place.report(f"No published game has the slug {quote(slug)}.")
        if stakes and stakes.present:
            if listed.get(slug):
                stakes.report(f"An earlier entry already gives stakes for {quote(slug)}.")
            listed[slug] = stakes
        listed.setdefault(slug, None)
    return listed


def _read_stakes(
    brand: Brand, currencies: Node, games: Mapping[str, Node | None], published: Mapping[str, Published]
) -> None:
    """Give the brand its ranges of stakes, and report each range that cannot work on a game to which it applies."""
    codes = [each["code"] for each in brand.currencies]
    places = {(code, EVERY_GAME): currencies[index]["stake"] for index, code in enumerate(codes)}
    for slug, stakes in games.items():
        for code, place in stakes.entries(least=0) if stakes else ():
            if code in codes:
                places[code, slug] = place
            else:
                place.report(f"The brand has no currency {quote(code)}. It has {', '.join(codes)}.")
    for (code, game), place in places.items():
        if place.present:
            brand.stakes.setdefault(code, {})[game] = _range(place)
    if brand.stakes and not currencies.problems:  # which are those of the whole file
        for slug, version in published.items():
            with suppress(OutOfOrder), calling_engine(slug):
                unfit = offerings.unfit_ranges(brand, version.ruleset) if offerings.offers(brand, version) else ()
                for currency, reason in unfit:
                    places.get((currency.code, slug), places[currency.code, EVERY_GAME]).report(reason)


def _range(node: Node) -> dict[str, int]:
    node.fields("min", "max")
    lowest, highest = node["min"].integer(1), node["max"].integer(1)
    if node.sound and lowest > highest:
        node.report("The lowest stake must not be above the highest.")
    return {"min": lowest, "max": highest}


def _categories(node: Node, brand: Brand, published: Mapping[str, Published]) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    offered = {slug for slug, version in published.items() if offerings.offers(brand, version)}
    for category in (entries := node.items(0, MOST_CATEGORIES)):
        category.fields("name", "games")
        slugs = []
        for game in category["games"].items(1, MOST_GAMES):
            if (slug := game.text()) and slug not in offered:
                game.report(f"{quote(slug)} is not among the brand's games.")
            slugs.append(slug)
        found.append({"name": category["name"].text(MOST_CATEGORY_LENGTH), "games": list(dict.fromkeys(slugs))})
    report_repeats([each["name"] for each in entries], "Each category needs its own name")
    return found


def _logo(node: Node) -> Logo | None:
    try:
        return logos.from_data_url(url) if (url := node.text(MOST_MEBIBYTES << 20)) else None
    except Unreadable as error:
        node.report(str(error))
        return None


def _origin(node: Node) -> str:
    if (text := node.text(MOST_URL_LENGTH)) and (problem := origins.problem_with(text)):
        node.report(f"Must be an origin such as https://acme.example, not {quote(text)}. {problem}")
    origin, _rest = origins.split(text) or ("", "")
    return origin


def _url(node: Node, *, is_a_base: bool) -> str:
    if (text := node.text(MOST_URL_LENGTH)) and (problem := http.url_problem(text, is_a_base=is_a_base)):
        node.report(problem)
    return text
