"""Checks that seeds match their commitments, and that no nonce was skipped or used twice."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import BigIntegerField, F, Model, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce, Greatest

from casino.archive import catalogue
from casino.archive.models import ClosingNonce
from casino.core.database import query
from games.rounds import history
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
        greatest(
            (SELECT nonce FROM rounds_round WHERE seed_id = seed.number AND nonce < used ORDER BY nonce DESC LIMIT 1),
            (SELECT max(nonce) FROM archive_closingnonce WHERE seed_id = seed.number AND nonce < used)
        ),
        (
            SELECT true FROM archive_closingnonce JOIN archive_part AS part ON part.id = part_id
            WHERE seed_id = seed.number AND nonce >= used AND part.highest < %s LIMIT 1
        )
    FROM unnest(%s::text[], %s::bigint[]) WITH ORDINALITY AS wanted (committed, used, place)
        LEFT JOIN LATERAL (SELECT number FROM seeds_commitment WHERE hash = committed LIMIT 1) AS seed ON true
    ORDER BY place
"""
_COUNT_ROUNDS = """
    SELECT seed, counted.* FROM unnest(%s::text[], %s::bigint[]) AS wanted (seed, archived), LATERAL (
        SELECT count(*) FROM rounds_round
        WHERE seed_id = (SELECT number FROM seeds_commitment WHERE hash = seed)
            AND nonce >= archived + coalesce(%s::bigint, CASE archived WHEN 0 THEN -9223372036854775807 ELSE 0 END)
            AND nonce < archived + %s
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
    seeds, nonces = [each.server_seed_hash for each in rounds], [each.nonce for each in rounds]
    found = query(_NEIGHBOURS, [catalogue.boundary(), seeds, nonces])
    archived = history.archived_rows([each.id for each, (uses, *_) in zip(rounds, found, strict=True) if not uses])
    for round_, (uses, before, has_later_one_archived) in zip(rounds, found, strict=True):
        if round_.id in archived:
            continue  # Its nonce was checked while it was hot, and its file cannot change unnoticed.
        same_nonce = Q(player=round_.player_id, seed__hash=round_.server_seed_hash, nonce=round_.nonce)
        if uses > 1 or (has_later_one_archived and any(history.archived(same_nonce))):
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

    Each statement counts one range of nonces, so none grows with the length of a seed's history. Archived
    rounds are not counted again.
    """
    pairs = list(
        SeedPair.objects.filter(pk__in=commitments).values_list(
            "pk", _first_unused_nonce("pk"), _after_highest_nonce(ClosingNonce, "pk")
        )
    )
    archived = {seed: rounds for seed, _, rounds in pairs}
    expected, counts = {seed: first_unused - rounds for seed, first_unused, rounds in pairs}, Counter[str]()
    unfinished, start = list(expected), 0
    while unfinished:
        width = max(ROUNDS_COUNTED_AT_A_TIME // len(unfinished), 1)
        parameters = [unfinished, [archived[seed] for seed in unfinished], start or None, start + width]
        counts.update(dict(query(_COUNT_ROUNDS, parameters)))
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


def _first_unused_nonce(seed_field: str) -> Greatest:
    """Build an expression for one more than a seed's highest nonce, whether that round is hot or archived."""
    return Greatest(_after_highest_nonce(RoundRow, seed_field), _after_highest_nonce(ClosingNonce, seed_field))


def _after_highest_nonce(model: type[Model], seed_field: str) -> Coalesce:
    """Build an expression for one more than a seed's highest nonce in one table, which is one look-up in an index."""
    rows = model._default_manager.filter(seed_id=seed_number(OuterRef(OuterRef(seed_field))))
    nonces = rows.order_by("-nonce").values("nonce")
    return Coalesce(Subquery(nonces[:1]) + 1, 0, output_field=BigIntegerField())
