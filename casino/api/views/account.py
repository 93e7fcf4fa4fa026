"""Registering, signing in and out, and a player's own summary."""

from collections.abc import Sequence
from contextlib import suppress

from django.http import HttpRequest, HttpResponse

from casino.api import schemas, serializers
from casino.api.base import PlayerView, PublicView, answer
from casino.api.openapi import route
from casino.api.retries import RETRY_KEY, retry_key
from casino.api.views.rounds import responses_of
from casino.core import clock, rates
from casino.core.refusals import (
    IdempotencyKeyReused,
    PlayerBlocked,
    RegistrationClosed,
    Unauthenticated,
    Underage,
    UsernameTaken,
)
from casino.players import credentials, launching
from casino.players.queries import daily_bonus_available_at, daily_bonus_of
from casino.players.usernames import fold
from casino.players.wallets import balances_sql
from games import onboarding
from games.rounds import free_rounds
from games.rounds.models import Grant
from games.rounds.queries import open_rounds
from ledger.models import Wallet

MOST_GRANTS = 100


class Players(PublicView):
    @route(
        "register",
        {201: schemas.Registered},
        body=serializers.Register,
        parameters=[RETRY_KEY],
        refuses=[Underage, RegistrationClosed, UsernameTaken],
    )
    def post(self, request: HttpRequest) -> HttpResponse:
        """Makes a player, who must be 18 or over, gives them the welcome coins, and signs them in."""
        details, key = self.body(serializers.Register), retry_key(self)
        rates.count("registrations", rates.address_of(request))
        try:
            player, token = onboarding.register(**details, key=key, now=clock.now())
        except (UsernameTaken, RegistrationClosed):
            # A repeat is answered by signing in, so that the key alone never gives anyone a session.
            if player_id := onboarding.registered_with(username=details["username"], key=key):
                with suppress(Unauthenticated):
                    token = _sign_in(request, details["username"], details["password"])
                    return answer(schemas.Registered(player_id, token.token, token.expires_at), 201)
            raise
        return answer(schemas.Registered(player.id, token.token, token.expires_at), 201)


class Sessions(PublicView):
    @route("sign_in", {201: credentials.Token}, body=serializers.SignIn, refuses=[Unauthenticated, PlayerBlocked])
    def post(self, request: HttpRequest) -> HttpResponse:
        """A new token. Other sessions go on."""
        return answer(_sign_in(request, **self.body(serializers.SignIn)), 201)


def _sign_in(request: HttpRequest, username: str, password: str) -> credentials.Token:
    with rates.signing_in(request, ("player", fold(username))):
        return credentials.sign_in(username=username, password=password, now=clock.now())


class Launches(PublicView):
    @route(
        "redeem_launch",
        {201: launching.Launched},
        body=serializers.RedeemLaunch,
        parameters=[RETRY_KEY],
        refuses=[Unauthenticated],
    )
    def post(self, request: HttpRequest) -> HttpResponse:
        """Exchanges the code in a session's `url` for its token, once. Our own client does this as it opens."""
        launch = self.body(serializers.RedeemLaunch)
        return answer(launching.redeem(**launch, key=retry_key(self), now=clock.now()), 201)


class CurrentSession(PlayerView):
    @route("sign_out", {204: None})
    def delete(self, request: HttpRequest) -> HttpResponse:
        """Ends this token's session."""
        credentials.sign_out(player_id=self.player_id, token=self.bearer_token())
        return HttpResponse(status=204)


class Password(PlayerView):
    @route(
        "change_password",
        {204: None},
        body=serializers.ChangePassword,
        parameters=[RETRY_KEY],
        refuses=[IdempotencyKeyReused],
    )
    def put(self, request: HttpRequest) -> HttpResponse:
        """Ends your other sessions."""
        passwords, key = self.body(serializers.ChangePassword), retry_key(self)
        with rates.signing_in(request, self.player_id):
            credentials.change_password(player_id=self.player_id, token=self.bearer_token(), key=key, **passwords)
        return HttpResponse(status=204)


class Me(PlayerView):
    @route("get_me", {200: schemas.Me})
    def get(self, request: HttpRequest) -> HttpResponse:
        """All that a client needs when it starts."""
        now = clock.now()
        still_open = responses_of(list(open_rounds(self.player_id).order_by("-id").values_list("id", flat=True)))
        session = credentials.session_of(self.bearer_token())
        player, wallet = session.player, Wallet.objects.get(id=self.identity.wallet_id)
        daily = daily_bonus_of(player.brand, session.currency)
        staked, won = wallet.staked - session.staked_before, wallet.won - session.won_before
        me = schemas.Me(
            id=player.id,
            username=player.username,
            status=player.account_status(now),
            excluded_until=player.exclusion(now),
            balance=balances_sql([wallet.id]).run()[wallet.id],
            daily_bonus=schemas.DailyBonus(daily, daily_bonus_available_at(wallet.id, now)) if daily else None,
            open_rounds=[round_ for round_ in still_open if round_.settled_at is None],
            session=schemas.Session(
                elapsed_seconds=max(int((now - session.created_at).total_seconds()), 0),
                staked=staked,
                won=won,
                net=won - staked,
                locale=session.locale,
            ),
            currency=session.currency,
            external_wallet=player.brand.has_wallet,
            bonus_buy=player.brand.bonus_buy,
            currencies=player.brand.all_currencies,
            free_rounds=free_rounds_shown(list(free_rounds.playable(player.id, session.currency, now)[:MOST_GRANTS])),
        )
        return answer(me)


def free_rounds_shown(grants: Sequence[Grant]) -> list[schemas.FreeRounds]:
    won, now = free_rounds.winnings(grants), clock.now()
    return [
        schemas.FreeRounds(
            each.id,
            each.game,
            each.stake,
            each.bet,
            each.count,
            each.left(now),
            won[each.id],
            each.currency,
            each.expires_at,
        )
        for each in grants
    ]
