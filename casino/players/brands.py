"""Which brands there are, who is confined to which, and the books that their figures are kept in."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db.models import Q

from casino.core import staff_log
from casino.core.database import advisory_lock
from casino.core.documents import quote
from casino.core.usage import UsageError
from casino.players.models import DEFAULT_BRAND, Brand, Logo
from ledger.currencies import COIN, Currency

Confinement = frozenset[str] | None
"""The slugs of the only brands that someone may see, or None for the whole house."""


@dataclass(frozen=True, slots=True)
class Book:
    """One brand's figures in one currency. No total adds two books."""

    brand: str
    currency: Currency
    zone: ZoneInfo

    def __str__(self) -> str:
        return f"{self.brand}, {self.currency.code}"

    @property
    def slug(self) -> str:
        return f"{self.brand}-{self.currency.code}"

    @property
    def is_default(self) -> bool:
        return (self.brand, self.currency.code) == (DEFAULT_BRAND, COIN)

    @property
    def totals(self) -> Q:
        """For the rows of totals by day."""
        return Q(brand=self.brand, currency=self.currency.code)


def lock_brands() -> None:
    """Keep other transactions from changing any brand, or publishing rules, until this transaction ends."""
    advisory_lock("brands")


def within(confinement: Confinement, path: str = "brand") -> Q:
    """For rows that reach their brand by `path`."""
    return Q() if confinement is None else Q(**{f"{path}__in": confinement})


def brands_in(confinement: Confinement) -> list[Brand]:
    """The default first."""
    found = Brand.objects.filter(within(confinement, "slug"))
    return sorted(found, key=lambda brand: (brand.slug != DEFAULT_BRAND, brand.slug))


def book_of(brand: Brand, currency: str | None = None) -> Book:
    return Book(brand.slug, brand.currency(currency), brand.zone)


def books_of(confinement: Confinement) -> list[Book]:
    return [book_of(brand, currency.code) for brand in brands_in(confinement) for currency in brand.all_currencies]


def logo_path(brand: Brand) -> str | None:
    """Return the address of the brand's logo on this server, or None if it has no logo."""
    digest = Logo.objects.filter(brand=brand).values_list("digest", flat=True).first()
    return digest and f"/play/{brand.slug}/logo/{digest[:16]}"


def all_origins() -> frozenset[str]:
    return frozenset(origin for origins in Brand.objects.values_list("origins", flat=True) for origin in origins)


def require_brands(slugs: Collection[str]) -> None:
    """For a command's arguments."""
    known = [brand.slug for brand in brands_in(None)]
    for slug in (slug for slug in slugs if slug not in known):
        raise UsageError(f"There is no brand {quote(slug)}. There are: {', '.join(known)}.")


def confinement_of(user: User) -> Confinement:
    return frozenset(user.brands.values_list("slug", flat=True)) or None


def confine(*, name: str, brands: Collection[str], by: str, now: datetime) -> None:
    """With no brands, they see the whole house."""
    user = User.objects.get(username=name)
    before, after = ({"brands": " ".join(sorted(set(each))) or "all"} for each in (confinement_of(user) or (), brands))
    if before != after:
        user.brands.set(Brand.objects.filter(slug__in=brands))
        action = "Set the brands of a member of staff"
        staff_log.record(staff=by, action=action, subject=name, before=before, after=after, now=now)
