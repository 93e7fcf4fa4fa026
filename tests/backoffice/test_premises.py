"""A form from a stale page cannot undo what a colleague has done since."""

import re
from html import unescape

import pytest

from casino.core import clock
from casino.core.models import StaffLogEntry
from tests.backoffice.test_admin import signed_in
from tests.backoffice.test_workshop import operator as another_operator
from tests.support.brands import apply_brand
from verification.models import FindingRow

HOUSE, TABLE = "players/housesettings/1", "tables/table/money-wheel"
COINS = {"welcome_coins": 1, "daily_coins": 1}
TIMINGS = {f"{phase}_seconds": 5 for phase in ("betting", "spinning", "picking", "settled")}
VALUES = {"reason": "Test", "hours": 1} | COINS | TIMINGS
RAISE = ("save", {"daily_coins": 50_000})

# The page, what was done before it was opened, what a colleague did afterwards, the stale action, and what changed.
CASES = [
    ("verification/findingrow/1", [], ["resolve"], "acknowledge", "status"),
    ("verification/findingrow/1", [], ["acknowledge"], "resolve", "status"),
    (HOUSE, ["save"], [("save", {"daily_coins": 2})], "save", "daily coins"),
    (HOUSE, [RAISE], [("save", {"daily_coins": 90_000})], "approve-raise", "the raise that waits for approval"),
    (HOUSE, ["stop"], ["resume", "stop"], "resume", "why play is stopped"),
    ("rules/game/bingo", ["disable"], ["enable", "disable"], "enable", "why it is disabled"),
    ("players/player/{}", ["block"], ["unblock", "block"], "unblock", "why they are blocked"),
    (TABLE, ["close"], ["open", "close"], "open", "why it is closed"),
    (TABLE, ["timings"], [("timings", {"picking_seconds": 9})], "timings", "picking seconds"),
    ("players/brand/acme", [], ["rotate-secret"], "rotate-secret", "the webhook secret"),
]


def seen_in_form(client, page, action):
    form = re.search(rf'action="{page}{action}/".*?</form>', client.get(page).text, re.S)[0]
    return unescape(re.search('name="seen" value="(.*?)"', form)[1])


@pytest.mark.parametrize(("path", "before", "meanwhile", "action", "changed"), CASES)
def test_a_stale_form_is_refused_and_a_fresh_one_is_not(player, path, before, meanwhile, action, changed):
    apply_brand(webhook={"url": "http://127.0.0.1:9/"})
    FindingRow.objects.create(id=1, code="test", found_at=clock.now(), last_seen_at=clock.now())
    page, mine, theirs = f"/admin/{path.format(player.id)}/", signed_in("operator"), another_operator("colleague")

    def colleague_does(steps):
        for name, values in (step if isinstance(step, tuple) else (step, {}) for step in steps):
            theirs.post(f"{page}{name}/", VALUES | values)

    def send(seen):
        return mine.post(f"{page}{action}/", VALUES | {"seen": seen}, follow=True).text

    colleague_does(before)
    stale = seen_in_form(mine, page, action)
    colleague_does(meanwhile)
    entries = StaffLogEntry.objects.count()
    assert f"there has been a change to: {changed}." in send(stale)
    assert StaffLogEntry.objects.count() == entries
    send(mine.get(page).context["seen"][action])
    assert StaffLogEntry.objects.count() == entries + 1
