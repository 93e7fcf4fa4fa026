"""Why a player's bets would be refused right now, in words for support. It asks the checks that real bets pass."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from typing import Any

from django.db import Error as DatabaseError
from django.db import transaction
from msgspec.structs import replace

from casino.backoffice.simple_bets import SimpleBet, simple_bets
from casino.backoffice.wallet_objections import Objection, latest_objection
from casino.core import refusals
from casino.core.failures import transient_error
from casino.core.refusals import Refusal
from casino.core.sql import send
from casino.players import limits
from casino.players.house import house_settings
from casino.players.locking import lock_player
from casino.players.models import FOR_GOOD, Brand, LimitKind, Player, Status
from casino.players.wallets import open_account
from games.rounds import free_rounds
from games.rounds.bets import Bet
from games.rounds.checks import check_bet
from games.rounds.facts import Facts, FactsQuery
from games.rounds.models import RoundRow
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.offerings import offered_games, offers
from games.rules.queries import published
from games.seeds.models import Retirement
from games.tables.cutoff import SpinEntry
from games.tables.models import Table
from ledger.currencies import Currency

BY_AN_OPERATOR = "When an operator lifts it"
_NEXT_SPIN = 2**31 - 1  # stands for a table's next spin, on which the player has no bet yet


@dataclass(frozen=True, slots=True)
class Blocker:
    why: str
    ends: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """What would become of the lowest bet on each game that the player's brand offers, and of their free rounds."""

    summary: str
    playable: list[str] = field(default_factory=list)
    blockers: list[tuple[Blocker, str]] = field(default_factory=list)  # each with the games that it stops
    closed_tables: list[str] = field(default_factory=list)
    wallet_objection: Objection | None = None


@dataclass(frozen=True, slots=True)
class Trial:
    """A bet that is put through the checks, and never placed."""

    bet: Bet
    stake: int

    @property
    def label(self) -> str:
        return f"free rounds of {self.bet.game}" if self.bet.free_rounds else self.bet.game


def can_they_bet(player: Player, currency: str, now: datetime) -> Verdict:
    """Try the lowest bet of each game and one round of each grant, and change nothing."""
    unit, all_stopped = player.brand.currency(currency), house_settings().play_stopped
    if not (trials := _trials(player, currency, now)):
        return Verdict("No. Their brand offers no games.")
    if Retirement.objects.filter(finished_at=None).exists():
        pause = Blocker("All play is paused while every player is given new seeds.", "By itself, within minutes")
        return Verdict("No.", blockers=[(pause, "Every game")])
    accepted: list[Trial] = []
    stopped: defaultdict[Blocker, list[str]] = defaultdict(list)
    for trial, found in zip(trials, _refusals_of(trials, player, unit, now), strict=True):
        if not found:
            accepted.append(trial)
        for refusal in found:
            label = f"{trial.label} ({unit.figure(trial.stake)})" if _is_about_stake(refusal) else trial.label
            stopped[_in_words(refusal, player, unit, trial.bet, all_stopped)].append(label)
    objection = None
    if accepted and player.brand.has_wallet:
        lowest_cost = min(0 if trial.bet.free_rounds else trial.stake for trial in accepted)
        objection = latest_objection(player, currency, lowest_cost, now)
    playable = _games(accepted, free=False)
    closed = Table.objects.filter(is_open=False, game__in=playable).order_by("game").values_list("game", flat=True)
    return Verdict(
        summary=objection.summary if objection else _summary(player.brand, trials, accepted),
        playable=playable,
        blockers=[(blocker, _listed(labels, len(trials))) for blocker, labels in stopped.items()],
        closed_tables=list(closed),
        wallet_objection=objection,
    )


def _trials(player: Player, currency: str, now: datetime) -> list[Trial]:
    def bet_on(game: str, **details: Any) -> Bet:
        table_spin = _NEXT_SPIN if _is_live_only(game) else None
        return Bet(
            player_id=player.id, key="", currency=currency, wallet_token="", game=game, table_spin=table_spin, **details
        )

    trials = []
    for version in offered_games(player.brand):
        # A game that is out of order has no lowest bet, and the checks say so when they are given an empty one.
        lowest = next(simple_bets(version, player.brand, currency), SimpleBet(version.slug, {}, 0))
        trials.append(Trial(bet_on(game=version.slug, bet=lowest.document), lowest.stake))
    for grant in free_rounds.playable(player.id, currency, now).order_by("game", "expires_at").distinct("game"):
        trials.append(Trial(bet_on(game=grant.game, bet={}, free_rounds=grant.id), grant.stake))
    return trials


def _is_live_only(game: str) -> bool:
    with suppress(OutOfOrder), calling_engine(game):
        return bool(published(game).ruleset.engine.timed_table)
    return False


def _during_betting(bet: Bet, facts: Facts) -> Facts:
    """Return a live bet's facts as they would be while its table takes bets, unless that table is closed."""
    if not (bet.table_spin and Table.objects.filter(pk=bet.game, is_open=True).exists()):
        return facts
    version = facts.versions[bet.game]
    return replace(facts, spin_entry=SpinEntry("", version.number, version.rules_hash, 0, None, None))


def _refusals_of(trials: list[Trial], player: Player, currency: Currency, now: datetime) -> list[list[Refusal]]:
    """Return every reason to refuse each trial. The player is locked meanwhile, and everything is rolled back."""
    try:
        with transaction.atomic():
            lock_player(player.id)
            open_account(player.id, currency.code)  # as a session in it would
            query = FactsQuery([trial.bet for trial in trials], now, skip_busy=False)
            send(*query.statements)
            facts = query.result()
            # The trials share their wallets and limits, so the first one's facts serve for all.
            limits_passed = cache(partial(_limits_passed, trials[0].bet, facts[trials[0].bet]))
            found = [_every_refusal(each, _during_betting(each.bet, facts[each.bet]), limits_passed) for each in trials]
            transaction.set_rollback(True)
    except DatabaseError as error:
        if not (failure := transient_error(error)):
            raise
        return [[failure] for _ in trials]
    return found


def _every_refusal(trial: Trial, facts: Facts, limits_passed: Callable[[int, bool], list[Refusal]]) -> list[Refusal]:
    """Return every refusal of a trial bet, with one for each limit that it would pass.

    A real bet is told only of the limit that lasts longest, but support needs to see them all.
    """
    answer = check_bet(trial.bet, facts)
    found: list[Refusal] = []
    for refusal in answer if isinstance(answer, list) else []:
        is_limit = isinstance(refusal, refusals.LimitReached)
        found += (limits_passed(trial.stake, bool(trial.bet.free_rounds)) if is_limit else []) or [refusal]
    return found


def _limits_passed(bet: Bet, facts: Facts, stake: int, is_free: bool) -> list[Refusal]:
    """Return a refusal for each of the player's limits that this stake, in the bet's currency, could pass."""
    passed: list[Refusal] = []
    for limit in limits.binding(facts.limits, bet.player_id, None if is_free else bet.wallet_id):
        try:
            limits.require_room([limit], facts.wallets, stake, facts.account.currency(bet.currency), facts.now)
        except refusals.LimitReached as refusal:
            passed.append(refusal)
    return passed


def _games(trials: list[Trial], *, free: bool) -> list[str]:
    return [trial.bet.game for trial in trials if bool(trial.bet.free_rounds) == free]


def _summary(brand: Brand, trials: list[Trial], accepted: list[Trial]) -> str:
    games, playable, free = _games(trials, free=False), _games(accepted, free=False), _games(accepted, free=True)
    if not accepted:
        return "No."
    if not playable:
        return f"Only with free rounds, on {', '.join(free)}."
    barred = [game for game in games if game not in playable]
    if 0 < len(barred) < len(playable):
        only_free = [game for game in free if game in barred]
        but_free = f" They can still play free rounds on {', '.join(only_free)}." if only_free else ""
        offered = "every game" if brand.games is None else f"every game that {brand} offers"
        return f"Yes, on {offered} except {', '.join(barred)}.{but_free}"
    if barred:
        only_free = [game for game in free if game not in playable]
        and_free = f", and with free rounds on {', '.join(only_free)}" if only_free else ""
        return f"Only on {', '.join(playable)}{and_free}."
    if brand.games is None:
        return "Yes, on every game."
    return f"Yes, on the games that {brand} offers: {', '.join(games)}."


def _is_about_stake(refusal: Refusal) -> bool:
    if isinstance(refusal, refusals.LimitReached):
        facts: dict[str, Any] = refusal.facts
        return bool(facts["limit"].kind != LimitKind.MINUTES)
    return isinstance(refusal, refusals.InsufficientFunds)


def _in_words(refusal: Refusal, player: Player, currency: Currency, bet: Bet, all_stopped: bool) -> Blocker:
    game = bet.game
    facts: dict[str, Any] = refusal.facts
    match refusal:
        case refusals.PlayerBlocked() if player.status == Status.CLOSED:
            return Blocker("The account is closed.", "Never")
        case refusals.PlayerBlocked():
            return Blocker("They are blocked.", BY_AN_OPERATOR)
        case refusals.SelfExcluded() if player.excluded_until == FOR_GOOD:
            return Blocker("They have excluded themselves permanently. Nobody can lift that.", "Never")
        case refusals.SelfExcluded():
            until = _time(player.excluded_until)
            return Blocker(f"They have excluded themselves until {until}. Nobody can shorten that.", until)
        case OutOfOrder():
            return Blocker("The game is out of order.", "When its package is mended")
        case refusals.GameDisabled() if not offers(player.brand, published(game)):
            return Blocker("Their brand no longer offers the game.", "When the brand lists it again")
        case refusals.GameDisabled():
            why = "All play is stopped, for everyone." if all_stopped else "The game is disabled for everyone."
            return Blocker(why, BY_AN_OPERATOR)
        case refusals.BettingClosed():
            return Blocker("The game is played only at its live table, which is closed.", "When an operator opens it")
        case refusals.RoundOpen():
            expires_at = RoundRow.objects.get(id=facts["round"]).expires_at
            ends = f"When they or support finish it, or {_time(expires_at)}" if expires_at else "When a worker plays it"
            return Blocker(f"They have a round of {game} open.", ends)
        case refusals.LimitReached():
            limit, left = facts["limit"], currency.in_words(facts["room"]) if facts["room"] else "nothing"
            if limit.kind == LimitKind.MINUTES:
                why = f"They have played all the minutes that their own limit for a {limit.period} allows."
            else:
                why = f"The lowest stake could pass their own {limit.kind} limit for a {limit.period}. "
                why += f"They have {left} left."
            return Blocker(why, _time(facts.get("resets_at")) or "A day after they raise it")
        case refusals.InvalidStake() if bet.free_rounds:
            return Blocker("The stake that was granted is no longer taken.", "Never. Grant others in their place")
        case refusals.WalletUnavailable():
            return Blocker("The brand's own wallet is down.", "When it answers again")
        case refusals.InsufficientFunds():
            return Blocker("Their balance is below the lowest stake.", "When they get more coins")
    return Blocker(refusal.detail, "Not known")


def _listed(stopped: list[str], tried: int) -> str:
    return "Every game" if len(stopped) == tried > 1 else ", ".join(stopped)


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else ""
