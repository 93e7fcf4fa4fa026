"""What staff leave in the admin: second factors, drafts, adjustments, notes, a blocked account and an erased one."""

import json
import re
import time
from base64 import b32decode
from html import unescape

from django_otp.oath import hotp

from tests.support.processes import eventually
from tests.support.upgrade.features import Feature
from tests.support.upgrade.installation import Staff
from tests.support.upgrade.playing import REASON, play_out

SECONDS_FOR_A_CODE = 30
DAILY_COINS = 2500
BROKEN_DRAFT = '{"kind": "bingo", "name": "Não terminado"'
NOTE = "Telefonou às três"


class Backoffice(Feature):
    def commands(self):
        return [["staff", "oscar", "--role=operator"]]

    def prepare(self, appointed):
        past = self.past
        self._password = re.search(r"Password: (\S+)", appointed)[1]
        self._oscar = Staff(past.old.url, "oscar", self._password)
        self._key = b32decode(re.search(r'id="secret">(\w+)<', self._oscar.get("second-factor/"))[1])
        self._used_step = int(time.time()) // SECONDS_FOR_A_CODE
        self._oscar.post("second-factor/", password=self._password, code=self._code(self._used_step))

        bingo = past.callers["anyone"].get("games/bingo")["rules"]
        self._draft = self._save_draft(json.dumps(bingo | {"slug": "drafted", "name": "Drafted"}))
        self._broken_draft = self._save_draft(BROKEN_DRAFT)

        past.enrol("adjusted", "operator")
        for amount in (500, 50_000):  # the second one waits for another operator
            self._act_on("adjusted", "adjust", amount=amount)
        past.staff.post(self._page_of("adjusted") + "note/", note=NOTE)
        self._adjustment = re.search(r"players/adjustment/[\w-]+/", past.staff.get(self._page_of("adjusted")))[0]
        for name in ("blocked", "erased"):
            past.callers[name] = past.session_for(name, "operator")
        self._act_on("blocked", "block")
        self._act_on("erased", "close", sure="on")
        self._act_on("erased", "erase", sure="on")

    def leave_unfinished(self):
        eventually(lambda: "96.66" in self._oscar.get(self._draft))  # the old release has priced it

    def keep_answers(self):
        past = self.past
        blocked, erased = (
            past.answers.keep("operator", f"operator/players/{past.callers[name].id}") for name in ("blocked", "erased")
        )
        assert (blocked["status"], erased["status"], erased["external_id"]) == ("blocked", "closed", None)
        assert past.callers["adjusted"].balance == DAILY_COINS + 500

    def check_at_rest(self, new):
        past = self.past
        assert self._oscar.is_signed_in
        step = max(int(time.time()) // SECONDS_FOR_A_CODE, self._used_step + 1)  # a code works once
        assert Staff(new.url, "oscar", self._password, code=self._code(step)).is_signed_in
        assert not Staff(new.url, "oscar", self._password).is_signed_in
        assert BROKEN_DRAFT in unescape(past.staff.get(f"{self._broken_draft}edit/"))
        assert NOTE in past.staff.get(self._page_of("adjusted"))
        assert past.callers["blocked"].bet().refusal == (403, "player_blocked")
        self._every_page_opens()

    def play_on(self, new):
        player = self.past.callers["adjusted"]
        self._oscar.post(f"{self._adjustment}approve/", reason=REASON)
        assert player.balance == DAILY_COINS + 50_500
        eventually(lambda: "96.66" in self._oscar.get(self._draft))
        self._oscar.post(f"{self._draft}approve/", reason=REASON, revision=1, live_version=0)
        play_out(player, player.bet(game="drafted")["id"])

    def _every_page_opens(self):
        """Open each page that the front page links to, and those of the rounds that are not settled."""
        staff = self.past.staff
        pages = set(re.findall(r'href="/admin/(\w+/\w+/)"', staff.get("")))
        assert {"players/brand/", "rounds/attempt/", "core/stafflogentry/", "rules/draft/"} <= pages
        rounds = [round_ for each in self.past.rounds.values() for round_ in each]
        pages |= {f"rounds/roundrow/{each['id']}/" for each in rounds if each["status"] != "settled"}
        pages |= {f"players/brand/{slug}/" for slug in ("acme", "vault")}
        for page in pages:
            staff.get(page)

    def _code(self, step):
        return f"{hotp(self._key, step):06}"

    def _save_draft(self, text):
        return re.search(r"rules/draft/\d+/", self.past.staff.post("rules/draft/new/", text=text, revision=0))[0]

    def _page_of(self, name):
        return f"players/player/{self.past.callers[name].id}/"

    def _act_on(self, name, action, **fields):
        self.past.staff.post(f"{self._page_of(name)}{action}/", reason=REASON, **fields)
