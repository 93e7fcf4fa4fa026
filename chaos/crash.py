"""Crash in the campaign: clients that cash out and remember what they were told."""

import asyncio
from typing import Any

from django.utils import timezone

from chaos.clients import Client, game_label
from games.rules.operations import publish
from games.rules.queries import published

GAME = "crash"
CONFIRMED, WARNED = "cash-outs confirmed", "flights seen to go on after a warning"
POLL_SECONDS = 0.25


def shorten_flights() -> None:
    """Publish rules under which a flight lasts at most eight seconds, so that a campaign sees many."""
    rules = {**published(GAME).ruleset.document, "growth": 20_000, "max100": 500}
    publish(document=rules, staff="campaign", now=timezone.now())


class CrashClient(Client):
    """A client that bets on every flight, with a target or without one, and usually tries to cash out by hand."""

    async def play_crash(self) -> None:
        last_spin = None
        while not self._scene.is_over:
            await self._rest_if_asked()
            table = await self._table()
            if table.get("phase") != "betting" or table["spin"] == last_spin:
                await asyncio.sleep(POLL_SECONDS)
                continue
            last_spin = table["spin"]
            bet = {"game": GAME, "stake": 100 * self._bets.randint(1, 50), "table_spin": last_spin}
            if self._bets.random() < 0.4:
                bet["selection"] = {"target100": self._bets.randint(101, 400)}
            # A restore can bring a spin's number round again, with another seed.
            if round_ := await self._place(bet, table["fairness"]["server_seed_hash"]):
                await self._fly(round_, leave_on_tick=self._bets.randint(2, 60))

    async def _table(self) -> Any:
        return (await self._ask("GET", f"tables/{GAME}", allowed=["not_found"])).body

    async def _fly(self, round_: Any, leave_on_tick: int) -> None:
        """Follow a bet until it settles, and check that no confirmed cash-out has changed."""
        path, confirmed = f"rounds/{round_['id']}", None
        if await self._watch_until(round_["table_spin"], leave_on_tick):
            request = {"step": 0, "action": {"type": "cash_out"}}
            if self._luck.random() < 0.2:
                await self._send_and_hang_up(f"{path}/actions", request)
            reply = await self._ask("POST", f"{path}/actions", request, allowed=["wrong_state"])
            if reply.status < 400:
                confirmed = reply.body["actions"], reply.body["outcome"]
                self._scene.events[CONFIRMED] += 1
        while (reply := await self._ask("GET", path)).status < 400 and reply.body["status"] != "settled":
            await asyncio.sleep(POLL_SECONDS)
        if reply.status >= 400:
            return
        settled = reply.body
        if confirmed not in (None, (settled["actions"], settled["outcome"])):
            self._scene.problems.append(f"A cash-out was confirmed as {confirmed}, and then settled as {settled}.")
        if (
            settled["finished_by"]
            or settled["payout"] != settled["stake"] * (settled["outcome"]["cashed_out100"] or 0) // 100
        ):
            self._scene.problems.append(f"A bet on Crash was finished for its player, or paid wrongly: {settled}.")
        self._books.payouts[settled["id"]] = settled["payout"]
        self._scene.settled[game_label(GAME, is_live=True)] += 1

    async def _watch_until(self, spin: int, tick: int) -> bool:
        """Watch a flight, and return whether it reached this tick. After an outage, it must not have gone back."""
        furthest_shown = 0
        while (table := await self._table()).get("spin", spin) <= spin and table.get("phase") != "settled":
            if (clock := table.get("clock")) and table["spin"] == spin:
                if (clock["tick_at"] or "") > table["server_time"]:
                    self._scene.events[WARNED] += 1
                    if clock["tick"] < furthest_shown:
                        self._scene.problems.append(f"Flight {spin} went back from tick {furthest_shown}: {table}.")
                    return True
                furthest_shown = max(furthest_shown, clock["tick"])
                if furthest_shown >= tick:
                    return True
            await asyncio.sleep(POLL_SECONDS)
        return False
