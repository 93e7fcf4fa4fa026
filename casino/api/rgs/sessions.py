"""A session as a front end sees it: one game of books, in one currency, with amounts in millionths."""

from dataclasses import dataclass
from itertools import count, takewhile
from urllib.parse import urlencode
from uuid import UUID

import msgspec

from casino.api.rgs import messages
from casino.core.documents import quote
from casino.core.ids import time_of
from casino.core.refusals import GameDisabled, Invalid, Unauthenticated
from casino.players.credentials import Identity, hash_of
from casino.players.models import Brand, Launch
from games.books import bookmarks
from games.rounds.models import Status
from games.rounds.queries import open_rounds, rounds_of
from games.rounds.updates import RoundUpdate
from games.rules import offerings
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import Published, by_hash, document_of, published
from games.sdk import playing
from games.sdk.books import BookMode
from games.sdk.ruleset import Ruleset
from games.sdk.stakes import Stakes
from ledger.models import Wallet

ROUNDS_SEARCHED = 500  # of a player's latest, for their last round of the game


class _Outcome(msgspec.Struct):
    mode: str
    pay100: int
    events: msgspec.Raw
    payout: int


class PlayedRound(msgspec.Struct):
    """The part of the API's round that the protocol shows."""

    id: UUID
    rules_hash: str
    status: str
    stake: int
    balance: int
    outcome: _Outcome | None

    @staticmethod
    def of(update: RoundUpdate) -> "PlayedRound":
        return msgspec.json.decode(update.response, type=PlayedRound)


@dataclass(frozen=True, slots=True)
class GameSession:
    identity: Identity
    brand: Brand
    version: Published
    ruleset: Ruleset
    stakes: Stakes  # the base stakes that the brand allows
    millionths: int  # in the smallest unit of the currency

    @classmethod
    def of(cls, token: str, identity: Identity) -> "GameSession":
        launch = Launch.objects.select_related("session__player__brand").filter(session=hash_of(token)).first()
        if not (launch and launch.game):
            raise Unauthenticated("This session was made without a `game`. Start one that names the game.")
        brand, version = launch.session.player.brand, published(launch.game)
        with calling_engine(version.slug):
            if not (ruleset := version.ruleset).book_modes:
                raise Unauthenticated(f"This session is for {version.slug}, which is not a game of books.")
        stakes = offerings.stakes_to_show(brand, identity.currency, version.slug, ruleset.stakes)
        return cls(identity, brand, version, ruleset, stakes, 10 ** (6 - brand.currency(identity.currency).decimals))

    def bet_for(self, amount: int, mode: str | None = None) -> dict[str, object]:
        """Return the API's bet for a base stake in millionths, or refuse it in the protocol's own terms."""
        ruleset, allowed = self.ruleset, self.stakes.allowed
        modes = ruleset.book_modes
        if not (chosen := modes[0] if mode is None else BookMode.named(modes, mode)):
            raise Invalid({"mode": [f"Must be one of {', '.join(each.name for each in modes)}, not {quote(mode)}."]})
        base_stake, left_over = divmod(amount, self.millionths)
        if left_over or base_stake not in allowed:
            least, most, step = (each * self.millionths for each in (allowed[0], allowed[-1], allowed.step))
            raise Invalid({"amount": [f"Must be from {least} to {most} and a multiple of {step}, not {amount}."]})
        bet = {"stake": int(base_stake * chosen.cost), "selection": {"mode": chosen.name}}
        try:
            offerings.require_may_buy(self.brand, ruleset, playing.start_again(ruleset, bet))
        except GameDisabled as refusal:
            raise Invalid({"mode": [refusal.detail]}) from None
        return bet

    def config(self) -> messages.Config:
        allowed, unit = self.stakes.allowed, self.millionths
        rising = (allowed[0] * factor * 10**power for power in count() for factor in (1, 2, 5))
        levels = [level * unit for level in (*takewhile(lambda level: level < allowed[-1], rising), allowed[-1])]
        rules = messages.Jurisdiction(
            disabled_buy_feature=not self.brand.bonus_buy, display_rtp=self.version.shows_returns
        )
        return messages.Config(levels[0], levels[-1], allowed.step * unit, levels[0], levels, rules)

    def balance(self, coins: int) -> messages.Balance:
        return messages.Balance(coins * self.millionths, self.identity.currency)

    def balance_with_wins_owed(self) -> messages.Balance:
        """Return the balance, with any win that is still on its way to the operator's own wallet."""
        wallet = Wallet.objects.filter(id=self.identity.wallet_id)
        in_ledger, reported = wallet.values_list("balance", "account__reported_balance").get()
        return self.balance(in_ledger + (reported or 0))

    def open_round(self) -> tuple[UUID, str] | None:
        """Return the id and the currency of the player's open round of the game, which may be another session's."""
        return open_rounds(self.identity.player_id).filter(game=self.version.slug).values_list("id", "currency").first()

    def last_round(self) -> UUID | None:
        latest = rounds_of(self.identity.player_id).order_by("-id").values_list("id", "game", "currency")
        own = (self.version.slug, self.identity.currency)
        return next((round_id for round_id, *of in latest[:ROUNDS_SEARCHED] if tuple(of) == own), None)

    def shown(self, played: PlayedRound, *, is_new: bool = False) -> messages.Round:
        """Return a round in the protocol's terms. A new round is under the current rules, and so needs no query."""
        ruleset = self.ruleset if is_new else by_hash(played.rules_hash)
        if not ((outcome := played.outcome) and (mode := BookMode.named(ruleset.book_modes, outcome.mode))):
            raise OutOfOrder("The round's book cannot be read.")
        is_active = played.status != Status.SETTLED
        return messages.Round(
            bet_id=round(time_of(played.id).timestamp() * 1000) * 1000 + played.id.int % 1000,
            amount=int(played.stake / mode.cost) * self.millionths,
            payout=outcome.payout * self.millionths,
            payout_multiplier=outcome.pay100 / 100,
            cost_multiplier=float(mode.cost),
            active=is_active,
            mode=mode.name,
            event=bookmarks.event_of(played.id) if is_active and not is_new else None,
            state=outcome.events,
        )


def front_end_url(version: Published, token: str, host: str, currency: str, locale: str | None) -> str | None:
    """Return the address at which a game's own front end plays a session, or None if the game has no front end."""
    document = document_of(version.rules_hash)
    if not (url := document["kind"] == "books" and document["front_end"]):
        return None
    language = (locale or "en").partition("-")[0].lower()
    query = {"sessionID": token, "rgs_url": f"{host}/rgs", "lang": language, "currency": currency, "device": "desktop"}
    return f"{url}{'&' if '?' in url else '?'}{urlencode(query, safe=':/')}"
