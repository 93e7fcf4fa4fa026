"""Granting a campaign's free rounds to the players that a batch of a file's rows names."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from casino.core.database import bounded_transaction
from casino.integrations.uploads.outcomes import Outcome, Remark
from casino.integrations.uploads.player_files import PlayerRow, named_in
from casino.players.models import SELF_EXCLUDED, Status
from games.rounds import campaigns
from games.rounds.models import Campaign, Grant

_WHY_NOT: dict[str, str] = {
    Status.BLOCKED: "The player is blocked.",
    Status.CLOSED: "The account is closed.",
    SELF_EXCLUDED: "The player is self-excluded.",
}


def without_repeats(rows: Sequence[PlayerRow]) -> tuple[list[PlayerRow], Outcome]:
    """Return the first row for each player, and the outcome of passing over the others."""
    firsts, repeats = dict[str, PlayerRow](), []
    for row in rows:
        if (first := firsts.setdefault(row.external_id, row)) is not row:
            repeats.append(Remark(row.number, f"The player is also in row {first.number}.", row.external_id))
    return list(firsts.values()), _outcome(0, 0, repeats)


@bounded_transaction()
def apply(
    campaign: Campaign, rows: Sequence[PlayerRow], *, dry_run: bool = False, staff: str, now: datetime
) -> Outcome:
    """Grant the rounds in one transaction, and return what that did. A dry run only returns what it would do."""
    players = named_in(rows, campaign.brand, lock=not dry_run)
    earlier = Grant.objects.filter(campaign_id=campaign.pk or 0, player__in=[each.id for each in players.values()])
    have_them = set(earlier.values_list("player", flat=True))
    chosen, passed_over = list[UUID](), []
    for row in rows:
        if not (player := players.get(row.external_id)):
            why = "The brand has no player with this id."
        elif player.id in have_them:
            why = "The player has already been granted this campaign."
        elif not (why := _WHY_NOT.get(player.account_status(now), "")):
            chosen.append(player.id)
            continue
        passed_over.append(Remark(row.number, why, row.external_id))
    if not dry_run:
        campaigns.grant(campaign, chosen, staff=staff, now=now)
    return _outcome(len(chosen), len(chosen) * campaign.count, passed_over)


def _outcome(players: int, rounds: int, passed_over: list[Remark]) -> Outcome:
    counts = {"Players granted": players, "Free rounds granted": rounds, "Rows passed over": len(passed_over)}
    return Outcome(counts, {}, passed_over)
