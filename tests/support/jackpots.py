"""A brand with jackpots, and players whose seeds win or lose them."""

import secrets
from contextlib import contextmanager
from itertools import product
from unittest.mock import patch

from casino.core import clock
from casino.integrations import brand_files
from casino.integrations.brand_documents import document_of
from casino.players.models import Brand
from games.jackpots import counting
from games.jackpots.models import Jackpot
from games.jackpots.terms import Terms
from games.sdk.stream import Seeds
from tests.support.play import play_all

CLIENT_SEED = "vector"
CURRENCIES = [{"code": "GC", "decimals": 0, "stake": {"min": 100, "max": 1000}}, {"code": "SC", "decimals": 2}]
MEGA = {
    "slug": "mega",
    "name": "Mega",
    "currency": "GC",
    "games": ["bingo", "golden-tiger"],
    "contribution": 75,
    "reset": 10,
    "one_in": 2000,
}
MINI = MEGA | {"slug": "mini", "name": "Mini", "contribution": 20, "reset": 1}


def brand_with(*jackpots, **fields):
    """Return the fields of a brand's file."""
    return {"currencies": CURRENCIES, "jackpots": list(jackpots), **fields}


def terms_of(jackpot):
    return Terms(*(jackpot[name] for name in Terms.__struct_fields__))


def server_seed_for(winning_nonces, jackpots=(MEGA,), rounds=4, stake=100, suits=lambda seeds: True):
    """Find a seed on which, of a player's first rounds, just these win every one of the jackpots."""
    while True:
        seed = secrets.token_hex(32)
        draws = product(sorted(range(rounds), key=lambda nonce: nonce not in winning_nonces), map(terms_of, jackpots))
        if all(
            terms.is_won(Seeds(seed, CLIENT_SEED, nonce), stake) == (nonce in winning_nonces) for nonce, terms in draws
        ) and suits(Seeds(seed, CLIENT_SEED, 0)):
            return seed


@contextmanager
def next_player_on(server_seed):
    seeds = iter([server_seed, secrets.token_hex(32)])
    with (
        patch("games.seeds.vault.new_server_seed", lambda: next(seeds)),
        patch("games.seeds.operations.new_client_seed", lambda: CLIENT_SEED),
    ):
        yield


def player_winning_on(operator, *nonces, **options):
    with next_player_on(server_seed_for(nonces, **options)):
        return operator.player(funds=100_000)


def count():
    counting.count_if_any_wait(clock.now())


def played(player, stake=100, **bet):
    placed = player.bet(stake, **bet)
    assert placed.status == 202, placed.body
    play_all()
    return player.get(f"rounds/{placed['id']}").body


def amounts(player):
    count()
    return {each["slug"]: each["amount"] for each in player.get("jackpots")["results"]}


def unplayed_jackpot(slug):
    """Give a brand a jackpot on a game that the caller does not play, and return the jackpot's id."""
    brand = Brand.objects.get(slug=slug)
    jackpot = MEGA | {"currency": brand.currency().code, "games": ["keno"], "one_in": 10**9}
    brand_files.apply(document=document_of(brand) | {"jackpots": [jackpot]}, staff="tests", now=clock.now())
    return Jackpot.objects.get(brand=brand).pk
