"""Registering, signing in and out, and a player's own summary."""

from collections.abc import Sequence
from contextlib import suppress

from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PlayerView, PublicView
from casino.api.openapi import OPTIONAL_IDEMPOTENCY_KEY, route
from casino.api.request_parsing import bearer_token, optional_idempotency_key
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
from casino.players import credentials, launching, password_links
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
        parameters=[OPTIONAL_IDEMPOTENCY_KEY],
        refuses=[Underage, RegistrationClosed, UsernameTaken],
    )
    def post(self, request: Request) -> Response:
        """Makes a player, who must be 18 or over, gives them the welcome coins, and signs them in."""
        details, key = self.validated_body, optional_idempotency_key(request)
        rates.count("registrations", rates.address_of(request))  # not a throttle, so that a typo costs no try
        try:
            player, token = onboarding.register(**details, key=key, now=clock.now())
        except (UsernameTaken, RegistrationClosed):
            # A repeat is answered by signing in, so that the key alone never gives anyone a session.
            if player_id := onboarding.registered_with(username=details["username"], key=key):
                with suppress(Unauthenticated):
                    token = _sign_in(request, details["username"], details["password"])
                    return Response(schemas.Registered(player_id, token.token, token.expires_at), 201)
            raise
        return Response(schemas.Registered(player.id, token.token, token.expires_at), 201)


class Sessions(PublicView):
    @route("sign_in", {201: credentials.Token}, body=serializers.SignIn, refuses=[Unauthenticated, PlayerBlocked])
    def post(self, request: Request) -> Response:
        """A new token. Other sessions go on."""
        return Response(_sign_in(request, **self.validated_body), 201)


def _sign_in(request: Request, username: str, password: str) -> credentials.Token:
    with rates.signing_in(request, ("player", fold(username))):
        return credentials.sign_in(username=username, password=password, now=clock.now())


class Launches(PublicView):
    @route(
        "redeem_launch",
        {201: launching.Launched},
        body=serializers.RedeemLaunch,
        parameters=[OPTIONAL_IDEMPOTENCY_KEY],
        refuses=[Unauthenticated],
    )
    def post(self, request: Request) -> Response:
        """Exchanges the code in a session's `url` for its token, once. Our own client does this as it opens."""
        launch, key = self.validated_body, optional_idempotency_key(request)
        return Response(launching.redeem(**launch, key=key, now=clock.now()), 201)


class PasswordResets(PublicView):
    @route(
        "reset_password",
        {201: credentials.Token},
        body=serializers.ResetPassword,
        parameters=[OPTIONAL_IDEMPOTENCY_KEY],
        refuses=[Unauthenticated, PlayerBlocked],
    )
    def post(self, request: Request) -> Response:
        """Exchanges the code in a link from support for a new password and a token, once. Other sessions end."""
        body, key = self.validated_body, optional_idempotency_key(request)
        with rates.signing_in(request, ("link", body["code"].partition(".")[0])):
            return Response(password_links.use(**body, key=key, now=clock.now()), 201)


class CurrentSession(PlayerView):
    @route("sign_out", {204: None})
    def delete(self, request: Request) -> Response:
        """Ends this token's session."""
        credentials.sign_out(player_id=self.identity.player_id, token=bearer_token(request))
        return Response(status=204)


class Password(PlayerView):
    @route(
        "change_password",
        {204: None},
        body=serializers.ChangePassword,
        parameters=[OPTIONAL_IDEMPOTENCY_KEY],
        refuses=[IdempotencyKeyReused],
    )
    def put(self, request: Request) -> Response:
        """Ends your other sessions."""
        passwords, key = self.validated_body, optional_idempotency_key(request)
        with rates.signing_in(request, player_id := self.identity.player_id):
            credentials.change_password(player_id=player_id, token=bearer_token(request), key=key, **passwords)
        return Response(status=204)


class Me(PlayerView):
    @route("get_me", {200: schemas.Me})
    def get(self, request: Request) -> Response:
        """All that a client needs when it starts."""
        now, player_id = clock.now(), self.identity.player_id
        still_open = responses_of(list(open_rounds(player_id).order_by("-id").values_list("id", flat=True)))
        session = credentials.session_of(bearer_token(request))
        player, wallet = session.player, Wallet.objects.get(id=self.identity.wallet_id)
        coins = daily_bonus_of(player.brand, session.currency)
        daily = schemas.DailyBonus(coins, daily_bonus_available_at(player.brand, wallet.id, now)) if coins else None
        staked, won = wallet.staked - session.staked_before, wallet.won - session.won_before
        me = schemas.Me(
            id=player.id,
            username=player.username,
            status=player.account_status(now),
            excluded_until=player.exclusion(now),
            balance=balances_sql([wallet.id]).run()[wallet.id],
            daily_bonus=daily,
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
            free_rounds=grant_responses(list(free_rounds.playable(player.id, session.currency, now)[:MOST_GRANTS])),
        )
        return Response(me)


def grant_responses(grants: Sequence[Grant]) -> list[schemas.FreeRounds]:
    won, now = free_rounds.winnings(grants) if grants else {}, clock.now()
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
