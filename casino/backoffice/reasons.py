"""Keeping personal details out of reasons, which stay in the staff log even after a player has been erased."""

import re
from collections.abc import Iterable

from casino.core.refusals import Invalid
from casino.players.models import Player

SHORTEST_NAME = 3  # An external id such as "7" cannot be told from an ordinary number in a sentence.


def require_no_personal_details(reason: str, *, about: Iterable[object]) -> None:
    """Refuse a reason that holds a detail which erasure removes. `about` has players, or rows that belong to one."""
    for subject in about:
        player = getattr(subject, "player", subject)
        if not isinstance(player, Player):
            continue
        for detail, label in _erasable_details(player).items():
            if re.search(rf"(?<!\w){re.escape(detail)}(?!\w)", reason, re.IGNORECASE):
                advice = "A reason can never be erased, so write “the player”, and put such details in a note."
                raise Invalid({"Reason": [f"It holds the player's {label}. {advice}"]})


def _erasable_details(player: Player) -> dict[str, str]:
    """Return each way of writing a detail, with what the detail is called."""
    names = {(player.username or ""): "username", (player.external_id or "").strip(): "external id"}
    details = {name: label for name, label in names.items() if len(name) >= SHORTEST_NAME}
    if born := player.date_of_birth:
        forms = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")
        details |= {born.strftime(form): "date of birth" for form in forms}
    return details
