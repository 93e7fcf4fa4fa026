"""How the admin shows findings about restores and clocks."""

from casino.backoffice import audit_status
from casino.core import clock, incidents
from casino.players.models import Player
from tests.backoffice.test_admin import signed_in
from verification.incidents import record_incidents
from verification.models import FindingRow


def test_a_restore_or_a_wrong_clock_does_not_accuse_the_rounds(casino):
    for code in ("commits_lost", "clock_wrong", "outcome_mismatch"):
        incidents.report(code, "Something happened.", clock.now())
    record_incidents(clock.now())
    counted = {question: count for question, count in audit_status.current(clock.now()).unresolved.items() if count}
    assert counted == {"Rounds follow their rules": 1, "The system runs smoothly": 2}


def test_a_finding_stores_a_players_id_and_shows_a_link_with_their_name(player):
    incidents.report("commits_lost", f"<i>Applied</i> again for player {player.id}.", clock.now())
    record_incidents(clock.now())
    auditor, name = signed_in("auditor"), str(Player.objects.get(id=player.id))
    for path in ("", f"{FindingRow.objects.get().id}/"):
        page = auditor.get(f"/admin/verification/findingrow/{path}").text
        assert f'&lt;/i&gt; again for player <a class="link" href="/admin/players/player/{player.id}/' in page
        assert f">{name}</span></a>." in page
