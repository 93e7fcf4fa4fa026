"""A player's seed pair. Each of these needs the player locked, or newly made."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from casino.core.database import id_array, insert_rows
from casino.core.sql import Statement, nothing
from games.seeds.models import CurrentPair, RetiredPair, Reveal, SeedPair
from games.seeds.vault import commit_new_seed, commit_new_seeds, new_client_seed, read_server_seed

_USE_NONCES = "UPDATE seeds_currentpair SET nonce = nonce + 1 WHERE player_id = ANY($1)"


def start_first_pairs(player_ids: Collection[UUID], now: datetime) -> None:
    """Give each of these new players a seed pair, and commit to the server seed that will follow it."""
    commitments = commit_new_seeds(2 * len(player_ids), now)
    pairs = [
        {
            "commitment_id": commitments.pop(0),
            "next_commitment_id": commitments.pop(0),
            "player_id": player_id,
            "number": 1,
            "client_seed": new_client_seed(),
            "after_retirement": False,
            "created_at": now,
        }
        for player_id in player_ids
    ]
    insert_rows(SeedPair, pairs)
    insert_rows(
        CurrentPair, [{"player_id": each["player_id"], "pair_id": each["commitment_id"], "nonce": 0} for each in pairs]
    )


def use_nonces_sql(player_ids: Collection[UUID]) -> Statement[None]:
    return Statement(_USE_NONCES, id_array(player_ids), then=nothing)


def replace_pair(*, current: CurrentPair, client_seed: str, now: datetime) -> None:
    """Reveal the current server seed, and move on to the one that was committed before this client seed."""
    old = current.pair
    reveal(old.commitment_id, current.nonce, now)
    pair = _start_pair(old.player_id, old.number + 1, old.next_commitment_id, client_seed, now)
    CurrentPair.objects.filter(player_id=old.player_id).update(pair=pair, nonce=0)


def retire_pairs(*, player_ids: Collection[UUID], now: datetime) -> None:
    """Move each of these players on to a seed that nobody can have seen, skipping the one that was announced."""
    currents = list(CurrentPair.objects.filter(player__in=player_ids).select_related("pair"))
    RetiredPair.objects.bulk_create(RetiredPair(pair=current.pair, rounds=current.nonce) for current in currents)
    commitments = commit_new_seeds(2 * len(currents), now)
    pairs = SeedPair.objects.bulk_create(
        SeedPair(
            commitment_id=commitments.pop(),
            player_id=current.player_id,
            number=current.pair.number + 1,
            client_seed=current.pair.client_seed,
            next_commitment_id=commitments.pop(),
            after_retirement=True,
            created_at=now,
        )
        for current in currents
    )
    CurrentPair.objects.bulk_create(
        (CurrentPair(player_id=pair.player_id, pair=pair, nonce=0) for pair in pairs),
        update_conflicts=True,
        unique_fields=["player"],
        update_fields=["pair", "nonce"],
    )


def reveal(commitment: str, rounds: int, now: datetime) -> None:
    server_seed = read_server_seed(commitment)
    Reveal.objects.create(commitment_id=commitment, server_seed=server_seed, rounds=rounds, revealed_at=now)


def _start_pair(player_id: UUID, number: int, commitment: str, client_seed: str, now: datetime) -> SeedPair:
    return SeedPair.objects.create(
        commitment_id=commitment,
        player_id=player_id,
        number=number,
        client_seed=client_seed,
        next_commitment_id=commit_new_seed(now),
        created_at=now,
    )
