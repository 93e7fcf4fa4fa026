"""The calls to an operator's wallet that a player waits for. The web process makes them, with no lock held."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from casino.core import refusals
from casino.core.batches import Batches
from casino.core.notifications import notify, player_channel
from casino.core.refusals import Refusal, WalletUnavailable
from casino.core.sql import send
from casino.core.threads import in_thread
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.wallets import wire
from casino.players.credentials import Identity
from casino.players.models import Brand, Player
from casino.players.wallets import report_balances_sql
from games.rounds import wallet_debits
from games.rounds.wallet_debits import Call, WalletRequest
from games.rules.models import Game

FRESH_SECONDS = 1  # how long a process caches a wallet's URL and key
MOST_AT_ONCE = 1000  # calls to one wallet, from one process

_SIGN_IN_AGAIN = (
    refusals.Unauthenticated,
    "Your session with your wallet has ended. Go back, and open the game again.",
)
_REFUSALS: dict[str, tuple[type[Refusal], str]] = {
    wire.NOT_ENOUGH_MONEY: (refusals.InsufficientFunds, "Your balance is too low for that bet."),
    wire.LIMIT_REACHED: (refusals.LimitReached, "That bet would pass a limit on your account."),
    wire.INVALID_TOKEN: _SIGN_IN_AGAIN,
    wire.TOKEN_EXPIRED: _SIGN_IN_AGAIN,
    wire.USER_DISABLED: (refusals.PlayerBlocked, "Your account is disabled. Contact support."),
}
_TOOK_NOTHING = (refusals.InsufficientFunds, refusals.LimitReached)

_known: dict[str, tuple[float, wire.Wallet]] = {}
_under_way: Counter[str] = Counter()
_refreshing: dict[Identity, asyncio.Task[None]] = {}


async def take_stake(request: WalletRequest, wallet_id: UUID) -> Call:
    """Ask the wallet to take a debit's stake, and return the call. If the wallet does not, end the debit and refuse.

    A failed debit is rolled back, unless the call was never sent or the wallet has said that it took nothing.
    """
    try:
        call = await _call(wire.BET, request)
    except Refusal as unsent:
        await in_thread(wallet_debits.fail_sql(request.id, unsent, roll_back=False).run)
        raise
    if call.answer != wire.OK:
        refusal = _refusal_for(call, wallet_debits.UNAVAILABLE)
        await in_thread(_record_failure, call, refusal, wallet_id, roll_back=not isinstance(refusal, _TOOK_NOTHING))
        raise refusal
    return call


async def give_stake_back(call: Call, refusal: Refusal, wallet_id: UUID) -> None:
    """Have a stake rolled back, because the wallet took it and the bet was then refused.

    If the debit was played after all, as when only the commit's answer was lost, the debit is left as it is.
    """
    with suppress(Refusal):  # While the database is away, the debit stays in progress until a worker abandons it.
        await in_thread(_record_failure, call, refusal, wallet_id, roll_back=True)


def _record_failure(call: Call, refusal: Refusal, wallet_id: UUID, *, roll_back: bool) -> None:
    """End the call's debit, and keep any balance that came with the call, so that the player sees it everywhere."""
    send(
        wallet_debits.fail_sql(call.attempt, refusal, roll_back=roll_back),
        wallet_debits.log_sql([call]),
        report_balances_sql([(wallet_id, call.balance, call.at)]),
    )
    if call.balance is not None:
        notify(player_channel(wallet_id))


async def refresh_balance(identity: Identity) -> None:
    """Ask the wallet for a session's balance, and store it. Concurrent requests share a call, to spare the wallet."""
    if identity not in _refreshing:
        _refreshing[identity] = task = asyncio.create_task(_refresh_balance(identity))
        task.add_done_callback(lambda _: _refreshing.pop(identity))
    await asyncio.shield(_refreshing[identity])


async def _refresh_balance(identity: Identity) -> None:
    player, game = await in_thread(_player_and_game, identity.player_id)
    unavailable = "Your wallet is not answering. Try again later."
    if player.brand.wallet_down_since:
        raise WalletUnavailable(unavailable)
    request = wire.about(player.brand, player.external_id, identity.wallet_token, game, identity.currency)
    if (call := await _call(wire.BALANCE, request)).balance is None:
        if not wire.shows_a_working_wallet(call):
            await in_thread(_ask_for_a_probe, request.brand)
        raise _refusal_for(call, unavailable)
    await in_thread(report_balances_sql([(identity.wallet_id, call.balance, call.at)]).run)


async def _call(kind: str, request: WalletRequest) -> Call:
    """Call a brand's wallet. Raise a refusal, having sent nothing, if too many calls to it are in progress."""
    if _under_way[request.brand] >= MOST_AT_ONCE:
        raise WalletUnavailable("Your wallet is slow just now. Try again.")
    _under_way[request.brand] += 1
    try:
        stale_at, wallet = _known.get(request.brand, (0, None))
        if not wallet or time.monotonic() > stale_at:
            wallet = await _reads.ask(request.brand)
        return await wallet.call(kind, request)
    finally:
        _under_way[request.brand] -= 1


def _refusal_for(call: Call, otherwise: str) -> Refusal:
    """Translate the wallet's answer for the player. `otherwise` is the detail for an answer that we do not know."""
    kind, detail = _REFUSALS.get(call.answer, (WalletUnavailable, otherwise))
    return kind(detail) if call.balance is None else kind(detail, balance=call.balance)


def _ask_for_a_probe(brand: str) -> None:
    """Have the outbox's worker find out whether the wallet is down. A player who gets no balance may never bet."""
    Endpoint.objects.filter(brand=brand, kind=EndpointKind.WALLET, needs_probe=False).update(needs_probe=True)


def any_game(brand: Brand) -> str:
    """Return one of the brand's games. A balance belongs to no game, but the call that asks for it must name one."""
    return next(iter(brand.games or Game.objects.order_by("slug").values_list("slug", flat=True)[:1]), "")


def _player_and_game(player_id: UUID) -> tuple[Player, str]:
    """Return a player, and the game to name when asking for the player's balance."""
    player = Player.objects.select_related("brand").get(id=player_id)
    return player, player.wallet_debits.order_by("id").values_list("game", flat=True).last() or any_game(player.brand)


def _read_wallets(brands: Sequence[str], _now: datetime) -> list[wire.Wallet]:
    for endpoint in Endpoint.objects.filter(brand__in=brands, kind=EndpointKind.WALLET):
        _known[endpoint.brand_id] = time.monotonic() + FRESH_SECONDS, wire.Wallet.at(endpoint)
    return [_known[brand][1] for brand in brands]


_reads = Batches(_read_wallets)
