"""Why a player's bets would be refused right now, in words for support. It asks the checks that real bets pass."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import Error as DatabaseError
from django.db import transaction

from casino.core import refusals
from casino.core.failures import transient_error
from casino.core.refusals import Refusal
from casino.players.house import house_settings
from casino.players.locking import lock_player
from casino.players.models import Player, Status
from casino.players.wallets import open_account
from games.rounds.bets import Bet, Checks
from games.rounds.models import RoundRow
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import Published, all_published
from games.sdk import playing
from games.tables.models import Table
from ledger.currencies import Currency

BY_AN_OPERATOR = "When an operator lifts it"


@dataclass(frozen=True, slots=True)
class Blocker:
    why: str
    ends: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """For the lowest bet of each game."""

    playable: list[str]
    blockers: list[tuple[Blocker, str]]  # and the games that each stops
    closed_tables: list[str]


def can_they_bet(player: Player, currency: str, now: datetime) -> Verdict:
    offered = sorted((each for each in all_published() if player.brand.offers(each.slug)), key=lambda each: each.slug)
    lowest, unit = {version.slug: _lowest_bet(version) for version in offered}, player.brand.currency(currency)
    bets = [
        Bet(player_id=player.id, key="", game=slug, bet=bet, currency=currency, wallet_token="")
        for slug, (bet, _) in lowest.items()
    ]
    if not bets:
        return Verdict([], [], [])
    try:
        with transaction.atomic():
            lock_player(player.id)
            open_account(player.id, currency)  # as a session in it would
            answers = list(map(Checks(bets, now, skip_busy=False).check, bets))
            transaction.set_rollback(True)
    except DatabaseError as error:
        if not (failure := transient_error(error)):
            raise
        answers = [[failure]] * len(bets)
    playable, stopped, all_stopped = [], defaultdict(list), house_settings().play_stopped
    for (slug, (_, stake)), answer in zip(lowest.items(), answers, strict=True):
        if not isinstance(answer, list):
            playable.append(slug)
            continue
        for refusal in answer:
            is_about_stake = isinstance(refusal, refusals.LimitReached | refusals.InsufficientFunds)
            stopped[_in_words(refusal, player, unit, slug, all_stopped)].append(
                slug + f" ({unit.figure(stake)})" * is_about_stake
            )
    closed = Table.objects.filter(is_open=False, game__in=playable).order_by("game").values_list("game", flat=True)
    return Verdict(playable, [(blocker, _listed(games, lowest)) for blocker, games in stopped.items()], list(closed))


def _lowest_bet(version: Published) -> tuple[dict[str, Any], int]:
    """With its stake. Where a game has several spots, it is on one. The checks say why a broken game has none."""
    with suppress(OutOfOrder), calling_engine(version.slug):
        ruleset = version.ruleset
        whole = dict(ruleset.engine.every_bet(ruleset.rules, ruleset.stakes.allowed[0])[0])
        for bet in (*(whole | {"bets": dict([spot])} for spot in whole.get("bets", {}).items()), whole):
            with suppress(Refusal):
                return bet, playing.start(ruleset, bet).stake
    return {}, 0


def _in_words(refusal: Refusal, player: Player, currency: Currency, game: str, all_stopped: bool) -> Blocker:
    facts: dict[str, Any] = refusal.facts
    match refusal:
        case refusals.PlayerBlocked() if player.status == Status.CLOSED:
            return Blocker("The account is closed.", "Never")
        case refusals.PlayerBlocked():
            return Blocker("They are blocked.", BY_AN_OPERATOR)
        case refusals.SelfExcluded():
            until = _time(player.excluded_until)
            return Blocker(f"They have excluded themselves until {until}. Nobody can shorten that.", until)
        case OutOfOrder():
            return Blocker("The game is out of order.", "When its package is mended")
        case refusals.GameDisabled():
            why = "All play is stopped, for everyone." if all_stopped else "The game is disabled for everyone."
            return Blocker(why, BY_AN_OPERATOR)
        case refusals.RoundOpen():
            expires_at = RoundRow.objects.get(id=facts["round"]).expires_at
            ends = f"When they or support finish it, or {_time(expires_at)}" if expires_at else "When a worker plays it"
            return Blocker(f"They have a round of {game} open.", ends)
        case refusals.LimitReached():
            limit, left = facts["limit"], currency.in_words(facts["room"]) if facts["room"] else "nothing"
            why = (
                f"The lowest stake could pass their own {limit.kind} limit for a {limit.period}. They have {left} left."
            )
            return Blocker(why, _time(facts.get("resets_at")) or "A day after they raise it")
        case refusals.WalletUnavailable():
            return Blocker("The brand's own wallet is down.", "When it answers again")
        case refusals.InsufficientFunds():
            return Blocker("Their balance is below the lowest stake.", "When they get more coins")
    return Blocker(refusal.detail, "Not known")


def _listed(stopped: list[str], games: dict[str, Any]) -> str:
    return "Every game" if len(stopped) == len(games) > 1 else ", ".join(stopped)


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else ""
