"""Making a brand's jackpots what its file asks for. The caller has checked the file, and holds the lock on jackpots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from casino.core.ids import new_id
from casino.core.notifications import jackpots_channel, notify
from casino.players.models import Brand
from games.jackpots import counting
from games.jackpots.models import Jackpot
from ledger import operations as ledger


@dataclass(frozen=True, slots=True)
class Wanted:
    """A brand's jackpots as they are to be saved, and for each one that is to end, the slug of its heir."""

    running: Sequence[Jackpot]
    heirs: Mapping[str, str]


def settle_what_is_waiting(now: datetime) -> None:
    """Take the lock on jackpots, and count the rounds that were accepted before the change that is to follow."""
    while counting.count(now) == counting.BATCH_SIZE:
        pass


def save(brand: Brand, wanted: Wanted, now: datetime) -> None:
    for jackpot in wanted.running:
        if not jackpot.wallet_id:
            [jackpot.wallet_id] = ledger.open_wallets([new_id(now)])
        jackpot.brand = brand
        jackpot.save()
    by_slug = {jackpot.slug: jackpot for jackpot in wanted.running}
    for ended in Jackpot.objects.filter(brand=brand, slug__in=wanted.heirs, heir=None):
        ended.heir, ended.after_next_win = by_slug[wanted.heirs[ended.slug]], None
        ended.save()
        counting.hand_over(ended, now)
    notify(jackpots_channel(brand.slug))
