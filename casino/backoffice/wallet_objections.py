"""What an operator's own wallet has lately said against a player's bets, for "Can they bet?". It is not called."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from casino.core.refusals import PlayerBlocked
from casino.integrations.wallets import wire
from casino.players.models import Account, Player
from games.rounds.models import WalletCall, WalletDebit

REFUSAL_REMEMBERED_FOR = timedelta(hours=24)
DEBITS_READ = 20

_SESSION_ENDED = ("RS_ERROR_INVALID_TOKEN", "RS_ERROR_TOKEN_EXPIRED")
_TOO_LITTLE_MONEY = "RS_ERROR_NOT_ENOUGH_MONEY"


@dataclass(frozen=True, slots=True)
class Objection:
    summary: str
    detail: str


def latest_objection(player: Player, currency: str, lowest_stake: int, now: datetime) -> Objection | None:
    """Return the wallet's refusal of the player's latest bet, or else its report of a balance below this stake."""
    account = player.accounts.filter(currency=currency, reported_at__isnull=False).first()
    latest = list(player.wallet_debits.order_by("-id")[:DEBITS_READ])
    debit = next((each for each in latest if each.currency == currency), None)
    if latest and _found_account_disabled(latest[0]):
        debit = latest[0]
    elif debit and _found_account_disabled(debit):  # The wallet has since answered otherwise in another currency.
        debit = None
    if debit and debit.refusal and debit.created_at > now - REFUSAL_REMEMBERED_FOR:
        call = WalletCall.objects.filter(attempt=debit.id, kind=wire.BET).order_by("at").last()
        if call and call.answer != wire.OK and not _cause_is_gone(debit, call, account):
            return Objection("Their own wallet did not take their latest bet.", _refusal_in_words(debit, call))
    if account and (balance := account.reported_balance or 0) < lowest_stake:
        held = f"{account.unit.in_words(balance)} at {account.reported_at:%Y-%m-%d %H:%M} UTC"
        return Objection(
            "Only if their own wallet has been topped up.", f"It held {held}, which is below the lowest stake."
        )
    return None


def _found_account_disabled(debit: WalletDebit) -> bool:
    """Return whether the wallet refused this bet for a reason that holds in every currency."""
    return bool(debit.refusal and debit.refusal[0] == PlayerBlocked.code)


def _cause_is_gone(debit: WalletDebit, call: WalletCall, account: Account | None) -> bool:
    """Return whether the player has since begun a new session, or been given the money, whichever was lacking."""
    if call.answer in _SESSION_ENDED:
        return debit.player.sessions.filter(currency=debit.currency, created_at__gt=call.at).exists()
    if call.answer == _TOO_LITTLE_MONEY and account and account.reported_at:
        return account.reported_at > call.at and (account.reported_balance or 0) >= debit.stake
    return False


def _refusal_in_words(debit: WalletDebit, call: WalletCall) -> str:
    stake = "a free round" if debit.free_rounds else debit.unit.in_words(debit.stake)
    told = debit.refusal[1]
    return (
        f"That was {stake} on {debit.game}, at {call.at:%Y-%m-%d %H:%M} UTC. "
        f"The wallet's answer: {call.answer.removesuffix('.')}. The player was told: “{told}”"
    )
