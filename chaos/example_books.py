"""The campaign's game of books, which is the example's."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils import timezone

from chaos.bets import BOOKS
from examples.books.write_books import write_example
from games.books import importing
from games.rules.operations import publish


def set_up() -> None:
    with TemporaryDirectory() as folder:
        write_example(Path(folder))
        modes = importing.import_modes(folder=Path(folder), slug=BOOKS, progress=lambda *_: None, now=timezone.now())
    document = {"kind": "books", "slug": BOOKS, "name": BOOKS, "stake": importing.stakes_for(modes), "front_end": None}
    publish(document=document | {"modes": modes}, staff="campaign", now=timezone.now())
