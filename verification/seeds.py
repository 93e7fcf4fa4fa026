"""Checks that seeds match their commitments, and that no nonce was skipped or used twice."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import BigIntegerField, F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from casino.core.database import query
from games.rounds.models import RoundRow
from games.rounds.queries import seed_number
from games.rounds.state import Summary
from games.sdk.stream import commitment
from games.seeds.models import CurrentPair, SeedPair
from verification.findings import Finding

ROUNDS_COUNTED_AT_A_TIME = 100_000

_NEIGHBOURS = """
    SELECT
        (SELECT count(*) FROM rounds_round WHERE seed_id = seed.number AND nonce = used),
        (SELECT nonce FROM rounds_round WHERE seed_id = seed.number AND nonce < used ORDER BY nonce DESC LIMIT 1)
    FROM unnest(%s::text[], %s::bigint[]) WITH ORDINALITY AS wanted (committed, used, place)
        LEFT JOIN LATERAL (SELECT number FROM seeds_commitment WHERE hash = committed LIMIT 1) AS seed ON true
    ORDER BY place
"""
_COUNT_ROUNDS = """
    SELECT seed, counted.* FROM unnest(%s::text[]) AS seed, LATERAL (
        SELECT count(*) FROM rounds_round
        WHERE seed_id = (SELECT number FROM seeds_commitment WHERE hash = seed)
            AND nonce >= coalesce(%s::bigint, -9223372036854775807) AND nonce < %s
    ) AS counted
"""


@dataclass(frozen=True, slots=True)
class CounterBehind:
    """A player whose next bet would use a nonce again."""

    player_id: UUID
    nonce: int
    first_unused: int

    @property
    def finding(self) -> Finding:
        detail = f"The next nonce of player {self.player_id} is one that has been used already."
        return Finding("nonce_mismatch", None, detail, str(self.first_unused), str(self.nonce), mendable=True)


def check_nonces(rounds: Sequence[Summary]) -> Iterator[Finding]:
    """Check that each round has its nonce to itself, and that another round has the nonce before.

    A player's bets commit in order, so the earlier round is there by the time that the later one is.
    """
    found = query(_NEIGHBOURS, [[each.server_seed_hash for each in rounds], [each.nonce for each in rounds]])
    for round_, (uses, before) in zip(rounds, found, strict=True):
        if uses > 1:
            yield Finding("nonce_mismatch", round_.id, f"Another round has its nonce, {round_.nonce}.")
        if round_.nonce != (expected := 0 if before is None else before + 1):
            detail = f"No round has the nonce before that of round {round_.id}: one was skipped, or a round deleted."
            yield Finding("nonce_mismatch", None, detail, str(expected), str(round_.nonce))


def check_pairs(commitments: Collection[str]) -> Iterator[Finding]:
    """Check that each pair's seed is the one committed and announced, and that its last nonce is the one it counts.

    `check_nonces` shows that a pair's rounds run from 0 to its last nonce with no gap, so they need not be counted.
    """
    counter = CurrentPair.objects.filter(player=OuterRef("player"), pair=OuterRef("pk")).values("nonce")
    before = SeedPair.objects.filter(player=OuterRef("player"), number=OuterRef("number") - 1)
    pairs = SeedPair.objects.filter(pk__in=commitments).annotate(
        revealed=F("commitment__reveal__server_seed"),
        announced=Subquery(before.values("next_commitment")),
        final_count=Coalesce("commitment__reveal__rounds", "retired__rounds"),
        next_nonce=Subquery(counter),
        first_unused=_first_unused_nonce("pk"),
    )
    for pair in pairs:
        if pair.revealed is not None and (hashed := commitment(pair.revealed)) != pair.pk:
            yield Finding("seed_mismatch", None, f"The seed revealed for {pair.pk} has another hash.", pair.pk, hashed)
        if pair.number > 1 and not pair.after_retirement and pair.announced != pair.pk:
            detail = f"Pair {pair.number} of player {pair.player_id} has not the seed that was announced for it."
            yield Finding("seed_mismatch", None, detail, str(pair.announced), pair.pk)
        counted = pair.next_nonce if pair.final_count is None else pair.final_count
        if pair.final_count is None and counted is not None and counted < pair.first_unused:
            yield CounterBehind(pair.player_id, counted, pair.first_unused).finding
        elif counted != pair.first_unused:
            detail = f"The seed {pair.pk} has not the rounds that it counts."
            expected = "a count of its rounds" if counted is None else f"{counted} rounds"
            yield Finding("nonce_mismatch", None, detail, expected, f"rounds with nonces below {pair.first_unused}")


def check_no_round_is_missing(commitments: Collection[str]) -> Iterator[Finding]:
    """Count the rounds of newly revealed pairs, to find one that was deleted after the continuous audit had seen it.

    Each statement counts one range of nonces, so none grows with the length of a seed's history.
    """
    pairs = SeedPair.objects.filter(pk__in=commitments).annotate(first_unused=_first_unused_nonce("pk"))
    expected, counts = dict(pairs.values_list("pk", "first_unused")), Counter[str]()
    unfinished, start = list(expected), 0
    while unfinished:
        width = max(ROUNDS_COUNTED_AT_A_TIME // len(unfinished), 1)
        counts.update(dict(query(_COUNT_ROUNDS, [unfinished, start or None, start + width])))
        start += width
        unfinished = [seed for seed in unfinished if start <= counts[seed] and start < expected[seed]]
    for seed, rounds in expected.items():
        if counts[seed] != rounds:
            detail = f"The seed {seed} has not exactly one round for each of its nonces."
            yield Finding("nonce_mismatch", None, detail)


def counters_behind(player_ids: Collection[UUID]) -> list[CounterBehind]:
    """Return those of these players whose next bet would use a nonce again."""
    counters = CurrentPair.objects.filter(player__in=player_ids).annotate(first_unused=_first_unused_nonce("pair"))
    behind = counters.filter(nonce__lt=F("first_unused")).values_list("player", "nonce", "first_unused")
    return [CounterBehind(*row) for row in behind]


def _first_unused_nonce(seed_field: str) -> Coalesce:
    """Build an expression for one more than a seed's highest nonce, which takes a single look-up in an index."""
    rounds = RoundRow.objects.filter(seed=seed_number(OuterRef(OuterRef(seed_field))))
    nonces = rounds.order_by("-nonce").values("nonce")
    return Coalesce(Subquery(nonces[:1]) + 1, 0, output_field=BigIntegerField())
