"""Checking seeds: that revealed ones match their commitments, and that no nonce was skipped."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import BigIntegerField, Count, Expression, F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from games.engines.stream import commitment
from games.rounds.models import RoundRow
from games.seeds.models import CurrentPair, Reveal, SeedPair
from verification.findings import Finding


def check_reveals() -> Iterator[Finding]:
    for committed, seed in Reveal.objects.values_list("commitment", "server_seed").iterator():
        if commitment(seed) != committed:
            yield Finding("seed_mismatch", None, f"The seed revealed for {committed} does not have that hash.")


def check_nonces() -> Iterator[Finding]:
    """A pair that counts n bets has exactly the rounds 0 to n − 1."""
    counter = CurrentPair.objects.filter(player=OuterRef("player"), pair=OuterRef("pk")).values("nonce")
    pairs = SeedPair.objects.annotate(
        counted=Coalesce("commitment__reveal__rounds", Subquery(counter), -1, output_field=BigIntegerField()),
        rounds=_over_rounds("pk", Count("*")),
        following=_over_rounds("pk", Max("nonce") + 1),
    )
    wrong = pairs.filter(~Q(rounds=F("counted")) | ~Q(following=F("counted")))
    for seed, counted, rounds, following in wrong.values_list("pk", "counted", "rounds", "following").iterator():
        detail = f"The seed {seed} counts {counted} bets, and has {rounds} rounds with nonces below {following}."
        yield Finding("nonce_mismatch", None, detail)


def counters_behind() -> QuerySet[CurrentPair, tuple[UUID, int]]:
    """Players whose next bet would use a nonce again, each with the nonce that it should use."""
    counters = CurrentPair.objects.annotate(following=_over_rounds("pair", Max("nonce") + 1))
    return counters.filter(nonce__lt=F("following")).values_list("player", "following")


def _over_rounds(seed_field: str, aggregate: Expression) -> Coalesce:
    rounds = RoundRow.objects.filter(server_seed_hash=OuterRef(seed_field)).values("server_seed_hash")
    return Coalesce(Subquery(rounds.annotate(value=aggregate).values("value")), 0, output_field=BigIntegerField())
