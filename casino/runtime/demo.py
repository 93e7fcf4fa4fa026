"""`up --demo`: staff of each role, a player, real rounds for the admin, interrupted bonuses, a jackpot and bots."""

import random
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from casino.core import clock, files
from casino.core.staff import Role, appoint, new_password
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import progress_bar
from casino.core.usage import UsageError
from casino.integrations import brand_documents, brand_files
from casino.players.models import DEFAULT_BRAND, Brand, Player
from casino.runtime import demo_hall
from casino.runtime.demo_coins import LOW_BALANCE, top_up_if_low
from casino.runtime.http import call
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import all_published
from games.sdk import playing
from ledger.currencies import COIN

PLAYERS = ("demo", "demo-2", "demo-3")  # who play the demo's rounds. Visitors sign in as the first
ROUNDS_EACH = 100
# These players each reach a machine's bonus, take these steps in it, and vanish. The visitors' player is not among
# them, because a browser cannot start seeds of its own while a round is open.
INTERRUPTIONS: dict[str, tuple[str, dict[str, object]]] = {
    "demo-2": ("golden-tiger", {}),
    "demo-3": ("wild-west-riches", {"pick": {"choice": 1}, "spins": {"through": 3}}),
    "demo-4": ("fruit-fiesta", {"pick": {"choice": 2}}),
}
MOST_SPINS = 3000
SLOT_STAKE = 50
BORN = "1990-01-01"
JACKPOT = {
    "slug": "demo",
    "name": "Demo Jackpot",
    "currency": COIN,
    "games": ["bingo", "golden-tiger", "hanabi", "keno"],
    "contribution": 100,
    "reset": 2000,
    "one_in": 400_000,
}


class _Refused(Exception):
    pass


def require_no_real_casino() -> None:
    """Refuse to add the demo to a real system. It prints its staff's passwords, and its rounds can never be removed."""
    if settings.PRODUCTION:
        raise UsageError("--demo cannot be used with CASINO_PRODUCTION on, because it prints its staff's passwords.")
    has_demo = User.objects.filter(username=f"demo-{Role.OPERATOR}").exists()
    if not has_demo and Player.objects.exists():
        raise UsageError(
            "This casino already has players, and the demo's staff and rounds would stay in its history for good. "
            "Run the demo on a database of its own, as with CASINO_DATA set to a new folder."
        )


class Demo:
    """The demo's staff, players and rounds. Their passwords are kept in the data folder, for every start to print."""

    def __init__(self, url: str, data: Path, say: Callable[[str], None]) -> None:
        self._url, self._say = url, say
        self._file = data / "demo.json"
        self._kept = files.read_json(self._file)

    def run(self, on_exit: ExitStack, *, play: bool) -> None:
        """Print the sign-ins and, with `play`, make a history and start the bots, which `on_exit` stops."""
        self._say("\nDemo sign-ins")
        for role in Role:
            self._show(role, f"demo-{role}", self._staff_password(f"demo-{role}", role))
        try:
            token = self._sign_in(PLAYERS[0])
            self._show("player", PLAYERS[0], self._kept[PLAYERS[0]])
            self._add_jackpot()
            for part, run in {"played": self._play, "interrupted": self._abandon_bonuses}.items():
                if play and not self._kept.get(part):
                    run()
                    self._keep(part, True)
            if play and demo_hall.announce_bots():
                on_exit.enter_context(demo_hall.bots_playing(self._url, list(map(self._session, demo_hall.BOTS))))
        except _Refused as refused:
            self._say(f"The demo stops here, because the API refused it: {refused}")
            return
        self._say(
            f"\nPlace a bet (change the key for another):\n  curl {self._url}/api/v1/rounds"
            f" -H 'Authorization: Bearer {token}' -H 'Idempotency-Key: {secrets.token_hex(4)}'"
            """ -H 'Content-Type: application/json' -d '{"game": "bingo", "stake": 100}'"""
        )

    def _show(self, role: str, name: str, password: str) -> None:
        self._say(f"  {role:<10} {name:<15} {password}")

    def _keep(self, name: str, value: object) -> None:
        self._kept[name] = value
        files.write_json(self._file, self._kept)

    def _staff_password(self, name: str, role: Role) -> str:
        user = User.objects.filter(username=name).first()
        if user is None:
            self._keep(name, appoint(name=name, role=role, by=COMMAND_LINE, now=clock.now()))
        elif not (user.is_active and user.check_password(self._kept.get(name, ""))):
            return "(changed or disabled since)"
        return str(self._kept[name])

    def _sign_in(self, name: str) -> str:
        if name not in self._kept:
            self._keep(name, new_password())
        account = {"username": name, "password": self._kept[name]}
        try:
            return str(self._post("sessions", account)["token"])
        except _Refused:
            return str(self._post("players", {**account, "date_of_birth": BORN})["token"])

    def _session(self, name: str) -> dict[str, str]:
        """Sign the player in, and return the headers for their requests."""
        return {"Authorization": f"Bearer {self._sign_in(name)}", "Prefer": "wait=10"}

    def _add_jackpot(self) -> None:
        """Give the house's own brand a jackpot, unless it has had one, or its games' rules leave no room for it."""
        brand = Brand.objects.get(slug=DEFAULT_BRAND)
        if not brand.jackpots.exists():
            document = brand_documents.document_of(brand) | {"jackpots": [JACKPOT]}
            try:
                brand_files.apply(document=document, staff=COMMAND_LINE, reason="Demo", now=clock.now())
            except brand_files.InvalidBrand as invalid:
                self._say(f"The demo has no jackpot. {invalid.problems[0].message}")

    def _play(self) -> None:
        """Play every game in turn. The keys and bets are the same every time, so an interrupted demo carries on."""
        sessions = [self._session(name) for name in PLAYERS]
        total, games = len(PLAYERS) * ROUNDS_EACH, _playable()
        self._say(f"\nPlaying {total} rounds through the API")
        with progress_bar("Playing") as progress:
            for number in range(total if games else 0):
                slug, bets = games[number // len(PLAYERS) % len(games)]
                headers = {**sessions[number % len(PLAYERS)], "Idempotency-Key": f"demo-{slug}-{number}"}
                chance = random.Random(number)
                round_ = self._bet({"game": slug, **chance.choice(bets)}, headers)
                while waiting := round_["next"]:
                    move = {"step": waiting["step"], "action": _any_of(chance, waiting["actions"])}
                    round_ = self._post(f"rounds/{round_['id']}/actions", move, headers)
                progress(number + 1, total)
        self._post("seeds/rotate", {"client_seed": secrets.token_hex(8)}, sessions[0])  # so that some are revealed

    def _abandon_bonuses(self) -> None:
        self._say("Spinning until three other players have bonuses, and leaving those for the support desk")
        for name, (game, steps) in INTERRUPTIONS.items():
            self._abandon_a_bonus(self._session(name), game, steps)

    def _abandon_a_bonus(self, session: dict[str, str], game: str, steps: Mapping[str, object]) -> None:
        for number in range(MOST_SPINS):
            round_ = self._bet({"game": game, "stake": SLOT_STAKE}, {**session, "Idempotency-Key": f"spin-{number}"})
            if round_["status"] != "settled":
                for step, body in steps.items():
                    self._post(f"rounds/{round_['id']}/{step}", body, session)
                return

    def _bet(self, bet: Mapping[str, object], headers: dict[str, str]) -> Any:
        round_ = self._post("rounds", bet, headers)
        top_up_if_low(self._url, round_, headers)
        return round_

    def _post(self, path: str, body: object, headers: dict[str, str] | None = None) -> Any:
        reply = call("POST", f"{self._url}/api/v1/{path}", body, headers)
        if reply.status == 429 and path == "rounds":  # the demo bets faster than a person can
            time.sleep(1)
            return self._post(path, body, headers)
        if reply.status >= 400:
            raise _Refused(reply.body["detail"])
        return reply.body


def _playable() -> list[tuple[str, list[Mapping[str, Any]]]]:
    """Return each solo game, with those of its bets at the lowest stake that a demo player can always afford."""
    found = []
    for version in (each for each in all_published() if each.enabled):
        with suppress(OutOfOrder), calling_engine(version.slug):
            rules = version.ruleset
            if rules.engine.timed_table:
                continue
            bets = rules.engine.every_bet(rules.rules, rules.stakes.allowed[0])
            if affordable := [bet for bet in bets if playing.start(rules, bet).stake <= LOW_BALANCE]:
                found.append((version.slug, affordable))
    return found


def _any_of(chance: random.Random, offers: list[dict[str, Any]]) -> dict[str, object]:
    """Return one of the offered actions at random. An offer's cost is a plain number, and is not sent back."""

    def value(allowed: Any) -> object:
        return chance.choice(
            range(allowed["min"], allowed["max"] + 1, allowed["step"]) if isinstance(allowed, dict) else allowed
        )

    offer = chance.choice(offers)
    fields = {name: value(allowed) for name, allowed in offer.items() if isinstance(allowed, list | dict)}
    return {"type": offer["type"], **fields}
