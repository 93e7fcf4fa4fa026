"""Refusing a form from a stale page, so that it cannot undo a change that its sender has not seen.

An action that could overwrite something names a `Premise`: the facts that its sender relies on. The page puts a
fingerprint of those facts into the form's `seen` field, and the action is refused if they have changed since.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

import msgspec
from django.db.models import Model
from django.utils.crypto import salted_hmac
from django.utils.text import get_text_list

from casino.core.models import StaffLogEntry
from casino.core.refusals import WrongState


def lock_row(row: Model) -> Model:
    """Lock a row and return it as it is now. A row that has never been saved stands for its defaults."""
    return type(row)._default_manager.select_for_update(no_key=True).filter(pk=row.pk).first() or row


@dataclass(frozen=True, slots=True)
class Premise:
    read: Callable[[Any], Mapping[str, object]]
    """Return the facts about a row, each under the name that a refusal shows to staff."""
    lock: Callable[[Any], Any] = lock_row
    """Take the lock that guards those facts, and return the row as it is under that lock."""

    def fingerprint(self, row: object) -> str:
        return urlencode(self._hashes(row))

    def require_unchanged(self, row: object, seen: str) -> None:
        """Refuse, naming what has changed since `seen` was made. Call it in the transaction of the change."""
        before, now = dict(parse_qsl(seen)), self._hashes(self.lock(row))
        if changed := [name for name in before | now if before.get(name) != now.get(name)]:
            raise WrongState(
                f"Since you opened the page, there has been a change to: {get_text_list(list(changed), 'and')}. "
                "The page now shows it. Look it over before you send the form again."
            )

    def _hashes(self, row: object) -> dict[str, str]:
        return {
            name.replace("_", " "): salted_hmac(__name__, msgspec.json.encode(value, order="sorted")).hexdigest()[:12]
            for name, value in self.read(row).items()
        }


def fields_of_row(*names: str) -> Premise:
    """Return the premise that these fields of the row are as the page showed them."""
    return Premise(lambda row: {name.removesuffix("_id"): getattr(row, name) for name in names})


def same_restriction(name: str, *, imposed_by: str, subject: Callable[[Any], object] = lambda row: row.pk) -> Premise:
    """Return the premise for lifting a restriction: that it has not been imposed anew, perhaps for another reason.

    `imposed_by` is the action under which the staff log records the restriction.
    """
    return Premise(lambda row: {name: StaffLogEntry.objects.filter(subject=subject(row), action=imposed_by).count()})
