"""Games of books that the tests write and import, and a front end's calls."""

import hashlib
import hmac
import io
import json
import threading
from contextlib import contextmanager
from itertools import accumulate, count

from django.core.management import call_command
from django.db import connection

from casino.core import clock
from examples.books.write_books import Book, write_folder
from games.rules.operations import publish
from tests.support.api import Caller
from tests.support.play import play_all

GAME = "studio"


def book(book_id, weight, pay100):
    board = [[{"name": f"S{book_id % 5}"}, {"name": "<b>é", "wild": True}], [{"name": "L1"}, {"name": "L2"}]]
    return Book(book_id, weight, pay100, [{"index": 0, "type": "reveal", "board": board}, {"book": book_id, "x": 1.5}])


# There are enough for three levels of indexes. Their weights add up to more than 2^63, and every seventh is 0.
BASE = [book(n, n % 7 * 3 * 10**15, (0, 0, 120, 260)[n % 4]) for n in range(1, 1101)]
ANTE = [book(9, 1, 0), book(0, 3, 160)]  # which returns 96% at a cost of 1.25
BONUS = [book(0, 1, 4000), book(1, 1, 15_000)]  # which always wins, and returns 95% at a cost of 100
MODES = {"base": (1.0, BASE), "Ante": (1.25, ANTE), "bonus": (100.0, BONUS)}


def run_import(folder, *flags, slug=GAME):
    """Return the command's exit status, its output, and what it wrote to stderr."""
    output, errors = io.StringIO(), io.StringIO()
    try:
        call_command(
            "books", "import", str(folder), f"--slug={slug}", "--name=Studio", *flags, stdout=output, stderr=errors
        )
    except SystemExit as leaving:
        return leaving.code, output.getvalue(), errors.getvalue()
    return 0, output.getvalue(), errors.getvalue()


def imported(folder, modes=MODES, *flags, slug=GAME):
    write_folder(folder, modes)
    status, document, errors = run_import(folder, *flags, slug=slug)
    assert status == 0, errors
    return json.loads(document)


def publish_books(folder, modes=MODES, *flags):
    publish(document=(document := imported(folder, modes, *flags)), staff="tests", now=clock.now())
    return document


def drawn(books, server_seed, client_seed, nonce):
    """Return the book that these seeds draw, by the published method, and with none of the server's code."""
    totals = list(accumulate(each.weight for each in books))
    for cursor in count():
        word = hmac.digest(server_seed.encode(), f"{client_seed}-{nonce}-{cursor}".encode(), hashlib.sha256)[:8]
        point, low = divmod(int.from_bytes(word) * totals[-1], 2**64)
        if low >= 2**64 % totals[-1]:
            return next(each for each, total in zip(books, totals, strict=True) if total > point)
    return None


@contextmanager
def worker_in_a_thread():
    is_over = threading.Event()

    def work():
        while not is_over.wait(0.01):
            play_all()
        connection.close()

    (thread := threading.Thread(target=work)).start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


class FrontEnd:
    """Calls the protocol's routes with a session that an operator has made for the game."""

    def __init__(self, operator, player_id, **session):
        self.started = operator.launch(player_id, **{"game": GAME, "currency": "SC"} | session)
        self.player = Caller(self.started["token"], player_id)

    def call(self, route, **fields):
        return Caller().send("POST", f"/rgs/{route}", {"sessionID": self.player.token, **fields})

    def play(self, amount=1_000_000, mode="BONUS"):
        return self.call("wallet/play", amount=amount, mode=mode, currency="ignored")
