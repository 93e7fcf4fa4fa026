"""Reading a brand's jackpots as its players are shown them."""

from django.db.models import QuerySet
from msgspec import Struct

from games.jackpots.models import Jackpot


class ProgressiveJackpot(Struct, frozen=True):
    """A jackpot that any paid solo round on one of its `games` can win. `amount` is what it would pay now.

    For each coin of its first stake, a round has one chance in `one_in`, and adds `contribution` ten-thousandths of a
    coin. After a win, the amount starts again from `reset`.
    """

    slug: str
    name: str
    currency: str
    games: list[str]
    contribution: int
    reset: int
    one_in: int
    amount: int


def running(brand: str) -> QuerySet[Jackpot]:
    """Return the brand's jackpots that have not ended, in the order of its file."""
    return Jackpot.objects.filter(brand=brand, heir=None).order_by("place")


def offered(brand: str, currency: str) -> list[ProgressiveJackpot]:
    jackpots, fields = running(brand).filter(currency=currency), ProgressiveJackpot.__struct_fields__
    return [ProgressiveJackpot(*(getattr(each, name) for name in fields)) for each in jackpots.select_related("wallet")]
