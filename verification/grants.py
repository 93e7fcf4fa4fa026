"""Checks that each free round was granted, and that no grant gave more rounds than it had."""

from collections.abc import Iterator, Sequence

from games.rounds.free_rounds import played_from
from games.rounds.models import Grant
from games.rounds.state import Round
from verification.findings import Finding


def check_grants(free: Sequence[Round]) -> Iterator[Finding]:
    """Compare each of these free rounds with its grant, and count the rounds played from those grants."""
    if not (ids := {round_.summary.free_rounds for round_ in free}):
        return
    grants = Grant.objects.in_bulk(ids)
    for round_ in free:
        summary, grant = round_.summary, grants.get(round_.summary.free_rounds)
        played = (summary.player_id, summary.currency, summary.game, round_.opened.bet)
        if not grant or played != (grant.player_id, grant.currency, grant.game, grant.bet):
            yield Finding("grant_mismatch", summary.id, "It was free, but no such round was granted to its player.")
    for grant_id, (count, _) in played_from(list(grants)).items():
        if count > (granted := grants[grant_id].count):
            detail = f"More free rounds were played than grant {grant_id} gave."
            yield Finding("grant_mismatch", None, detail, str(granted), str(count))
