"""Reading a player's seed pairs."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet
from msgspec import Struct

from casino.core.database import id_array
from casino.core.sql import Statement
from games.seeds.models import CurrentPair, SeedPair

_NEXT_SEEDS = """
    SELECT player_id, pair_id, (SELECT client_seed FROM seeds_seedpair WHERE commitment_id = pair_id), nonce
    FROM seeds_currentpair WHERE player_id = ANY($1)
"""


class SeedSource(Struct, frozen=True):
    """All that is public of what a round draws from."""

    server_seed_hash: str
    client_seed: str
    nonce: int


def next_seeds_sql(player_ids: Collection[UUID]) -> Statement[dict[UUID, SeedSource]]:
    return Statement(
        _NEXT_SEEDS, id_array(player_ids), then=lambda rows: {row[0]: SeedSource(*row[1:]) for row in rows}
    )


def current_pair(player_id: UUID) -> CurrentPair:
    return CurrentPair.objects.select_related("pair").get(player_id=player_id)


def revealed_pairs(player_id: UUID) -> QuerySet[SeedPair]:
    pairs = SeedPair.objects.filter(player_id=player_id, commitment__reveal__isnull=False)
    return pairs.select_related("commitment__reveal")
