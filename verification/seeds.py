"""Checking seeds: that they match their commitments, and that no nonce was skipped or used twice."""

from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

from django.db.models import BigIntegerField, Count, Expression, F, Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from casino.core.sql import run
from games.rounds.models import RoundRow
from games.rounds.state import Summary
from games.sdk.stream import commitment
from games.seeds.models import CurrentPair, SeedPair
from verification.findings import Finding

_NEIGHBOURS = """
    SELECT
        (SELECT count(*) FROM rounds_round WHERE server_seed_hash = seed AND nonce = used),
        (SELECT nonce FROM rounds_round WHERE server_seed_hash = seed AND nonce < used ORDER BY nonce DESC LIMIT 1)
    FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS wanted (seed, used, place) ORDER BY place
"""


def check_nonces(rounds: Sequence[Summary]) -> Iterator[Finding]:
    """A player's bets commit in order, so the nonce before each is there by the time that it is."""
    found = run(_NEIGHBOURS, [each.server_seed_hash for each in rounds], [each.nonce for each in rounds])
    for round_, (uses, before) in zip(rounds, found, strict=True):
        if uses > 1:
            yield Finding("nonce_mismatch", round_.id, f"Another round has its nonce, {round_.nonce}.")
        if round_.nonce != (expected := 0 if before is None else before + 1):
            detail = f"No round has the nonce before that of round {round_.id}: one was skipped, or a round deleted."
            yield Finding("nonce_mismatch", None, detail, str(expected), str(round_.nonce))


def check_pairs(commitments: Collection[str]) -> Iterator[Finding]:
    """A pair that counts n bets has the rounds 0 to n − 1, and its seed is the one that the pair before announced."""
    counter = CurrentPair.objects.filter(player=OuterRef("player"), pair=OuterRef("pk")).values("nonce")
    before = SeedPair.objects.filter(player=OuterRef("player"), number=OuterRef("number") - 1)
    pairs = SeedPair.objects.filter(pk__in=commitments).annotate(
        revealed=F("commitment__reveal__server_seed"),
        announced=Subquery(before.values("next_commitment")),
        counted=Coalesce(
            "commitment__reveal__rounds", "retired__rounds", Subquery(counter), -1, output_field=BigIntegerField()
        ),
        rounds=_over_rounds("pk", Count("*")),
        following=_over_rounds("pk", Max("nonce") + 1),
    )
    for pair in pairs:
        if pair.revealed is not None and (hashed := commitment(pair.revealed)) != pair.pk:
            yield Finding("seed_mismatch", None, f"The seed revealed for {pair.pk} has another hash.", pair.pk, hashed)
        if pair.number > 1 and not pair.after_retirement and pair.announced != pair.pk:
            detail = f"Pair {pair.number} of player {pair.player_id} has not the seed that was announced for it."
            yield Finding("seed_mismatch", None, detail, str(pair.announced), pair.pk)
        if not pair.counted == pair.rounds == pair.following:
            detail = f"The seed {pair.pk} has not the rounds that it counts."
            found = f"{pair.rounds} rounds with nonces below {pair.following}"
            yield Finding("nonce_mismatch", None, detail, f"{pair.counted} rounds", found)


def counters_behind() -> QuerySet[CurrentPair, tuple[UUID, int]]:
    """Players whose next bet would use a nonce again, each with the nonce that it should use."""
    counters = CurrentPair.objects.annotate(following=_over_rounds("pair", Max("nonce") + 1))
    return counters.filter(nonce__lt=F("following")).values_list("player", "following")


def _over_rounds(seed_field: str, aggregate: Expression) -> Coalesce:
    rounds = RoundRow.objects.filter(server_seed_hash=OuterRef(seed_field)).values("server_seed_hash")
    return Coalesce(Subquery(rounds.annotate(value=aggregate).values("value")), 0, output_field=BigIntegerField())
