"""Reading a player's seed pairs."""

from uuid import UUID

from django.db.models import QuerySet

from games.seeds.models import CurrentPair, SeedPair


def current_pair(player_id: UUID) -> CurrentPair:
    return CurrentPair.objects.select_related("pair").get(player_id=player_id)


def revealed_pairs(player_id: UUID) -> QuerySet[SeedPair]:
    pairs = SeedPair.objects.filter(player_id=player_id, commitment__reveal__isnull=False)
    return pairs.select_related("commitment__reveal")
