"""Applying a brand's file: checking it against the brand as it stands, saving it, and logging what changed."""

from datetime import datetime
from typing import Any

from django.db import transaction

from casino.core import staff_log
from casino.core.refusals import Invalid
from casino.integrations import brand_documents, endpoints, logos
from casino.integrations.brand_documents import document_of
from casino.integrations.models import EndpointKind
from casino.players.brands import lock_brands
from casino.players.models import DEFAULT_BRAND, Brand, Logo
from games.jackpots import changes as jackpots
from games.rounds import campaigns
from games.sdk.reading import Node, Problem
from ledger.currencies import COIN

_FROM_THE_FILE = [field.name for field in Brand._meta.fields if field.name not in ("slug", "wallet_down_since")]


class InvalidBrand(Invalid):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__({each.place: [p.message for p in problems if p.path == each.path] for each in problems})
        self.problems = problems


def apply(*, document: Any, staff: str, reason: str = "", now: datetime) -> Brand:
    """Create the brand, or make it what the document says. A field that is left out goes back to its default."""
    with transaction.atomic():
        lock_brands()
        jackpots.settle_what_is_waiting(now)
        reading = brand_documents.read(node := Node(document))
        old = Brand.objects.filter(slug=reading.brand.slug).first()
        if old and node["currencies"].sound:
            _check_currencies_kept(node["currencies"], old)
        _check_wallet(node, reading.brand, old)
        if old and not node.problems:
            for sentence in campaigns.stranded_by(reading.brand, old, now):
                node["games"].report(sentence)
        if node.problems:
            raise InvalidBrand(node.problems)
        before = document_of(old) if old else {}
        (brand := reading.brand).save(update_fields=_FROM_THE_FILE if old else None)
        Logo.objects.filter(brand=brand).delete()
        if reading.logo:
            reading.logo.brand = brand
            reading.logo.save(force_insert=True)
        for kind, url in reading.urls.items():
            endpoints.point(brand, kind, url, now)
        jackpots.save(brand, reading.jackpots, now)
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


def _check_wallet(node: Node, brand: Brand, old: Brand | None) -> None:
    if brand.has_wallet and brand.slug == DEFAULT_BRAND:
        node["wallet"].report(f"The brand {DEFAULT_BRAND} cannot have one, since players who register are not yours.")
    elif old and old.has_wallet != brand.has_wallet and old.players.exists():
        node["wallet"].report(
            "It cannot be added or taken out once the brand has players. Their balances would be lost."
        )
    elif brand.has_wallet and brand.daily_bonus:
        node["daily_bonus"].report("A brand with a wallet of its own gets no free coins from us.")


def _check_currencies_kept(node: Node, old: Brand) -> None:
    given = {each["code"].value: each for each in node.sound_items()}
    for currency in old.all_currencies:
        if currency.code not in given:
            node.report(f"Must keep {currency.code}. A currency cannot be removed, since players may hold it.")
        elif (decimals := given[currency.code]["decimals"]).value != currency.decimals:
            decimals.report(f"{currency.code} has {currency.decimals} decimals, and that can never change.")
    if old.slug == DEFAULT_BRAND and COIN in given and (first := node[0]["code"]).value != COIN:
        first.report(f"The brand {DEFAULT_BRAND} must have {COIN} first, since players who register play in it.")


def _for_the_log(name: str, value: Any) -> object:
    """Return a setting's value for the permanent staff log.

    A URL loses its query, which may hold a secret, and a logo is given by its hash.
    """
    if name in EndpointKind.values and value:
        return value["url"].partition("?")[0]
    if name == "theme" and value and "logo" in value:
        return value | {"logo": logos.from_data_url(value["logo"]).digest}
    return value
