"""The demo's bots, which buy cards in the bingo hall so that a visitor can see a game. Only `up --demo` has them."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle

from casino.core import clock
from casino.core.staff_log import COMMAND_LINE
from casino.core.tasks import run_unit_of_work
from casino.runtime.demo_coins import LOW_BALANCE, top_up_if_low
from casino.runtime.http import call
from games.rules.operations import publish
from games.rules.queries import all_published

HALL = "bingo-hall"
BOTS = ("demo-bot-1", "demo-bot-2", "demo-bot-3")
MARK = f", with {len(BOTS)} demo bots"
SECONDS_BETWEEN_BETS = 3


def announce_bots() -> bool:
    """Say in the hall's name that bots play there, since its room names no player. Return whether there is a hall."""
    if not (hall := next((each for each in all_published() if each.slug == HALL), None)):
        return False
    if not (name := hall.ruleset.name).endswith(MARK):
        publish(
            document={**hall.ruleset.document, "name": name + MARK}, staff=COMMAND_LINE, reason="Demo", now=clock.now()
        )
    return True


@contextmanager
def bots_playing(url: str, sessions: Sequence[dict[str, str]]) -> Iterator[None]:
    """Have the bots take turns to bet, each with its own request headers, until the block ends."""
    must_stop = threading.Event()

    def take_turns() -> None:
        for headers in cycle(sessions):
            run_unit_of_work("The demo's bots", partial(_buy_cards, url, headers))
            if must_stop.wait(SECONDS_BETWEEN_BETS):
                return

    thread = threading.Thread(target=take_turns, name="The demo's bots", daemon=True)
    thread.start()
    try:
        yield
    finally:
        must_stop.set()
        thread.join()


def _buy_cards(url: str, headers: dict[str, str]) -> None:
    """Bet on the current game if it is taking bets. The key is the game's own, so a bot bets on each only once."""
    with suppress(OSError):  # The web server is being restarted.
        table = call("GET", f"{url}/api/v1/tables/{HALL}")
        if table.status != 200 or table.body["phase"] != "betting":
            return
        spin, price = table.body["spin"], call("GET", f"{url}/api/v1/games/{HALL}").body["stake"]["step"]
        bet = {"game": HALL, "stake": min(price * random.randint(1, 4), LOW_BALANCE), "table_spin": spin}
        placed = call("POST", f"{url}/api/v1/rounds", bet, {**headers, "Idempotency-Key": f"hall-{spin}"})
        if placed.status == 201:
            top_up_if_low(url, placed.body, headers)
