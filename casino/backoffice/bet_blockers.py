"""Why a player's bet would be refused right now, in words for support."""

from contextlib import suppress
from datetime import datetime

from casino.players.house import house_settings
from casino.players.limits import Limit
from casino.players.models import LimitKind, Player, Status
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import all_published


def bet_blockers(player: Player, balance: int, open_games: list[str], limits: list[Limit], now: datetime) -> list[str]:
    if player.status == Status.CLOSED:
        return ["The account is closed."]
    found = []
    if until := player.exclusion(now):
        found.append(f"They have excluded themselves until {until:%Y-%m-%d %H:%M} UTC. Nobody can shorten that.")
    if player.status == Status.BLOCKED:
        found.append("They are blocked, so every bet is refused. An operator can unblock them.")
    found += [f"They have a round of {game} open, and must finish it before another there." for game in open_games]
    games, lowest = {version.slug: version for version in sorted(all_published(), key=lambda each: each.slug)}, {}
    for slug, version in games.items():
        with suppress(OutOfOrder), calling_engine(slug):
            lowest[slug] = version.ruleset.stakes.allowed[0]
    if out_of_order := [slug for slug in games if slug not in lowest]:
        found.append(f"These games are out of order: {', '.join(out_of_order)}.")
    for limit in limits:
        least = 1 if limit.kind == LimitKind.MINUTES else min(lowest.values(), default=1)
        if limit.amount is not None and limit.used + least > limit.amount:
            found.append(f"They have reached their own {limit.kind} limit for a {limit.period}.")
    if house_settings().play_stopped:
        found.append("All play is stopped, for everyone.")
    elif disabled := [slug for slug, version in games.items() if not version.enabled]:
        found.append(f"These games are disabled for everyone: {', '.join(disabled)}.")
    if too_dear := [f"{slug} ({stake:,})" for slug, stake in lowest.items() if stake > balance]:
        found.append(f"Their balance is below the lowest stake of {', '.join(too_dear)}.")
    return found
