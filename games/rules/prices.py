"""The price kept with each version and draft, so that no web process ever has to work one out."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from importlib.resources import files
from importlib.resources.abc import Traversable

from casino.core.database import advisory_lock
from games.rules.calculator import Answer, Request
from games.rules.faults import OutOfOrder
from games.rules.models import Calculation
from games.sdk import price_storage
from games.sdk.registry import installed
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import NoPrice, Price


class NotPriced(OutOfOrder):
    def __init__(self) -> None:
        super().__init__("Its rules have not been priced yet. Run `casino setup`.")


def stored(rules_hash: str) -> Price:
    """Return the stored price of these rules. Raise `NotPriced` if there is none yet, or `NoPrice` if it failed."""
    if not (answer := answer_to(rules_hash)):
        raise NotPriced
    if not answer.price:
        raise NoPrice(answer.problem, answer.path)
    return answer.price


def answer_to(key: str) -> Answer | None:
    text = Calculation.objects.filter(key=key).values_list("answer", flat=True).first()
    return price_storage.decode(text, Answer) if text else None


def lock(rules_hash: str) -> None:
    """Lock a price until the transaction ends. Take this to store the price, or to begin or cease to use it."""
    advisory_lock(f"price {rules_hash}")


def keep(rules: Ruleset, now: datetime) -> None:
    """Store the price of these rules. It is worked out in this process, unless the rules already carry it."""
    found = {"answer": price_storage.encode(Answer(rules.price)), "code_hash": code_hash(rules.engine.kind)}
    Calculation.objects.update_or_create(key=rules.hash, defaults=_asked(rules, now) | found)


def ask_for(rules: Ruleset, now: datetime) -> None:
    """Ask an audit worker for a price. The same rules are priced only once, unless that attempt failed."""
    lock(rules.hash)
    _, is_new = Calculation.objects.get_or_create(key=rules.hash, defaults=_asked(rules, now))
    if not is_new and (answer := answer_to(rules.hash)) and answer.is_fault:
        Calculation.objects.filter(key=rules.hash).update(answer=None, leased_until=None)


def is_current(rules_hash: str, kind: str) -> bool:
    return Calculation.objects.filter(key=rules_hash, code_hash=code_hash(kind)).exists()


def code_hash(kind: str) -> str:
    """Return a hash of the code that prices a kind of game. A price is worked out again once that code changes."""
    folders = (files("games.sdk"), installed().packages[kind].folder)
    return hashlib.sha256(b"".join(source for folder in folders for source in _sources(folder))).hexdigest()


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda each: each.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith(".py"):
            yield entry.read_bytes()


def _asked(rules: Ruleset, now: datetime) -> dict[str, object]:
    return {"request": price_storage.encode(Request(rules.document)), "asked_at": now}
