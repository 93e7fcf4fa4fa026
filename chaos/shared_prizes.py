"""Jackpots and the bingo hall in the campaign: setting them up, a client of the hall, and what must hold of both."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from django.utils import timezone

from casino.integrations import brand_documents, brand_files
from casino.players.models import Brand
from chaos.clients import Books, Client
from chaos.cluster import Cluster
from games.rules.queries import published
from games.tables.models import Table

HALL = "bingo-hall"
POLL_SECONDS = 0.25
JACKPOT_GAMES = ("bingo", "keno", "golden-tiger", "dragons-gold", "fruit-fiesta", "wild-west-riches")
JACKPOTS = {"first": (35, 1), "second": (20, 3), "third": (7, 10)}  # the contribution and the reset of each

_ORDER = """
    SELECT slug, round::text FROM jackpots_tally JOIN jackpots_jackpot ON wallet_id = jackpot_id,
        unnest(rounds) WITH ORDINALITY AS listed (round, place_in_tally)
    ORDER BY slug, seq, place_in_tally
"""
_UNEVEN_POTS = f"""
    SELECT table_spin, sum(stake), sum(payout) FROM rounds_round WHERE game = '{HALL}' GROUP BY seed_id, table_spin
    HAVING sum(payout) * 100 IS DISTINCT FROM sum(stake) * CASE WHEN count(*) = 1 THEN 100 ELSE 95 END
"""


def set_up(brand_slug: str) -> None:
    """Call the hall's balls quickly, and give the brand jackpots whose odds are as short as its games allow."""
    Table.objects.filter(pk=HALL).update(tick_milliseconds=100)
    brand = Brand.objects.get(slug=brand_slug)
    shared = {
        "currency": brand.currency().code,
        "games": list(JACKPOT_GAMES),
        "one_in": 1 + max(published(game).ruleset.stakes.max for game in JACKPOT_GAMES),
    }
    jackpots = [
        {"slug": slug, "name": slug, "contribution": contribution, "reset": reset, **shared}
        for slug, (contribution, reset) in JACKPOTS.items()
    ]
    document = brand_documents.document_of(brand) | {"jackpots": jackpots}
    brand_files.apply(document=document, staff="campaign", now=timezone.now())


class HallClient(Client):
    """A client that buys cards for most games."""

    async def play_in_the_hall(self) -> None:
        last_spin = None
        while not self._scene.is_over:
            await self._rest_if_asked()
            table = (await self._ask("GET", f"tables/{HALL}", allowed=["not_found"])).body
            if table.get("phase") != "betting" or table["spin"] == last_spin:
                await asyncio.sleep(POLL_SECONDS)
                continue
            last_spin = table["spin"]
            bet = {"game": HALL, "stake": 100 * self._bets.randint(1, 12), "table_spin": last_spin}
            # A restore can bring a spin's number round again, with another seed.
            if self._bets.random() < 0.8 and (round_ := await self._place(bet, table["fairness"]["server_seed_hash"])):
                await self._finish(round_)


def check(cluster: Cluster, all_books: Sequence[Books]) -> Iterator[str]:
    """Check that every pot was paid whole, and work each jackpot's awards out again from its recorded order."""
    with cluster.sql() as database:
        uneven, order = database.execute(_UNEVEN_POTS).fetchall(), database.execute(_ORDER).fetchall()
    for spin, staked, paid in uneven:
        yield f"The hall's game {spin} took {staked:,} coins, and paid {paid}."
    stakes = {round_id: each[0] for books in all_books for round_id, each in books.stakes.items()}
    won = {round_id: awards for books in all_books for round_id, awards in books.jackpots.items()}
    unseen = {(slug, round_id) for round_id, awards in won.items() for slug in awards}
    for slug, rows in groupby(order, itemgetter(0)):
        (contribution, reset), ten_thousandths = JACKPOTS[slug], 0
        for _, round_id in rows:
            ten_thousandths += stakes.get(round_id, 0) * contribution
            if (award := won.get(round_id, {}).get(slug)) is not None:
                coins, ten_thousandths = divmod(ten_thousandths, 10_000)
                unseen.discard((slug, round_id))
                if award != reset + coins:
                    yield f"Round {round_id} won {award:,} from the jackpot {slug}, which held {reset + coins:,}."
    yield from (f"Round {round_id} won the jackpot {slug}, but is not in its order." for slug, round_id in unseen)
