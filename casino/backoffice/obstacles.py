"""Why a player's bet would be refused right now, in words for support."""

from datetime import datetime

from casino.players.house import house_settings
from casino.players.limits import Limit
from casino.players.models import LimitKind, Player, Status
from games.rules.models import Game
from games.rules.queries import published


def obstacles(player: Player, balance: int, open_games: list[str], limits: list[Limit], now: datetime) -> list[str]:
    if player.status == Status.CLOSED:
        return ["The account is closed."]
    found = []
    if until := player.exclusion(now):
        found.append(f"They have excluded themselves until {until:%Y-%m-%d %H:%M} UTC. Nobody can shorten that.")
    if player.status == Status.BLOCKED:
        found.append("They are blocked, so every bet is refused. An operator can unblock them.")
    found += [f"They have a round of {game} open, and must finish it before another there." for game in open_games]
    games = {slug: published(slug) for slug in Game.objects.order_by("slug").values_list("slug", flat=True)}
    lowest = {slug: version.ruleset.stakes.allowed[0] for slug, version in games.items()}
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
