"""All that the site asks of Evenhand, through the client generated from its schema, and all that it hears back."""

import threading
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any
from uuid import UUID

from evenhand_client import AuthenticatedClient, models
from evenhand_client.api.operator import (
    credit_player,
    debit_player,
    enrol_player,
    get_leaderboard,
    get_player,
    grant_free_rounds,
    read_feed,
    start_session_for_player,
)
from standardwebhooks import Webhook

BORN = date(1990, 1, 1)  # a real site knows its users' own


class Refused(Exception):
    pass


class Backend:
    def __init__(self, casino_url: str, key: str, webhook_secret: str = "") -> None:
        self._client = AuthenticatedClient(casino_url, token=key, httpx_args={"trust_env": False})
        self._webhook_secret = webhook_secret
        self._players: dict[str, UUID] = {}
        self._items: dict[str, dict[str, Any]] = {}  # by id, since one can come twice, and by either way
        self._cursor, self._reading = "0", threading.Lock()

    def account(self, user: str) -> dict[str, object]:
        balances = self._call(get_player, self._player(user)).balances.to_dict()
        activity = [item for item in list(self._items.values()) if item["data"]["external_id"] == user]
        return {"balances": balances, "activity": sorted(activity, key=lambda item: item["created_at"])[::-1][:10]}

    def credit(self, user: str, *, key: str, amount: int, currency: str) -> None:
        body = models.GiveCredit(amount=amount, currency=currency, reason="Gift")
        self._call(credit_player, self._player(user), body=body, idempotency_key=key)

    def debit(self, user: str, *, key: str, amount: int, currency: str) -> None:
        body = models.TakeDebit(amount=amount, currency=currency, reason="Spent in the shop")
        self._call(debit_player, self._player(user), body=body, idempotency_key=key)

    def give_free_rounds(self, user: str, *, key: str, currency: str) -> None:
        # A retry must be the same request, so the expiry does not follow the clock by the second.
        expiry = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=7)
        body = models.GrantFreeRounds(game="bingo", stake=100, count=3, expires_at=expiry, currency=currency)
        self._call(grant_free_rounds, self._player(user), body=body, idempotency_key=key)

    def launch(
        self, user: str, *, game: str | None, currency: str, return_url: str, wallet_token: str | None = None
    ) -> str:
        body = models.StartSession(game=game, currency=currency, return_url=return_url, wallet_token=wallet_token)
        return str(self._call(start_session_for_player, self._player(user), body=body).url)

    def leaders(self, currency: str) -> list[dict[str, object]]:
        """Return the five users who have won the most in the last seven days."""
        page = self._call(get_leaderboard, currency=currency, by=models.GetLeaderboardBy.PAID, limit=5)
        return [{"user": leader.external_id, "score": leader.score} for leader in page.results]

    def receive_webhook(self, body: bytes, headers: Mapping[str, str]) -> None:
        """It raises unless Evenhand signed this very body, in the last five minutes."""
        item = Webhook(self._webhook_secret).verify(body, dict(headers))
        self._items[item["id"]] = item | {"by": "webhook"}

    def catch_up(self) -> int:
        """The feed has all that webhooks do, in order. Returns how many items it had not given before."""
        count = 0
        with self._reading:
            while (page := self._call(read_feed, after=self._cursor)).results:
                for item in (each.to_dict() for each in page.results):
                    self._items.setdefault(item["id"], item | {"by": "feed"})
                self._cursor, count = page.cursor, count + len(page.results)
        return count

    def _player(self, user: str) -> UUID:
        """Enrolling again is harmless, and gives the same player."""
        if user not in self._players:
            self._players[user] = self._call(enrol_player, body=models.EnrolPlayer(user, BORN)).id
        return self._players[user]

    def _call(self, route: Any, *path: object, **arguments: object) -> Any:
        answer = route.sync_detailed(*path, client=self._client, **arguments)
        if answer.status_code >= 400:
            raise Refused(answer.parsed.detail if answer.parsed else f"Evenhand answered {answer.status_code}.")
        return answer.parsed
