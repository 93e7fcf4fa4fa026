"""The workshop: drafting rules, and a second operator's approval."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db import transaction

from casino.core import documents, staff_log
from casino.core.refusals import NotFound, WrongState
from games.rules import simulations
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Draft, DraftStatus, Game, RulesVersion, Simulation
from games.rules.operations import publish, require_same_kind
from games.rules.queries import Published, published
from games.sdk import ruleset
from games.sdk.ruleset import AT_LEAST, InvalidRules, Ruleset


@dataclass(frozen=True, slots=True)
class Review:
    """A draft's text, read: either problems, or rules."""

    problems: list[str]
    rules: Ruleset | None = None
    live: Published | None = None


def review(text: str) -> Review:
    try:
        document = documents.parse(text.encode())
        with calling_engine("of a draft", InvalidRules):
            rules = ruleset.check(document)
        require_same_kind(rules)
    except OutOfOrder as fault:
        return Review([f"Its engine is out of order. {fault.cause}"])
    except documents.Unreadable as error:
        return Review([str(error)])
    except InvalidRules as invalid:
        return Review(list(map(str, invalid.problems)))
    with suppress(NotFound):
        return Review([], rules, published(rules.slug))
    return Review([], rules)


def save(*, draft_id: int | None, revision: int = 0, text: str, staff: str, now: datetime) -> Draft:
    """Whatever the text holds, it is kept."""
    rules = review(text).rules
    with transaction.atomic():
        draft = _lock(draft_id, revision) if draft_id else Draft(revision=0)
        if draft.text == text:
            return draft
        replaced = draft.rules_hash
        draft.text, draft.changed_at, draft.revision = text, now, draft.revision + 1
        draft.slug, draft.rules_hash = (rules.slug, rules.hash) if rules else (draft.slug, "")
        draft.authors = sorted({*draft.authors, staff})
        draft.save()
        after = {"revision": draft.revision, "rules_hash": draft.rules_hash}
        staff_log.record(staff=staff, action="Saved a draft", subject=subject_of(draft), after=after, now=now)
        if rules:
            simulations.ask_for(rules, now)
    _forget_unless_used(replaced)
    return draft


def blockers(draft: Draft, found: Review, staff: str) -> list[str]:
    """Why this member of staff cannot approve it now."""
    if not found.rules:
        return ["It has problems."]
    reasons = []
    if found.live and found.live.rules_hash == found.rules.hash:
        reasons.append("It is the same as the live version.")
    if simulations.is_needed(found.rules):
        if tallies := simulations.result(found.rules.hash):
            low = simulations.too_low(found.rules, tallies).values()
            reasons += [
                f"After its cap it returns about {returned:.1%}. It must return {AT_LEAST}." for returned in low
            ]
        else:
            reasons.append("Its simulation has not finished.")
    if settings.SECOND_APPROVAL and staff in draft.authors:
        reasons.append("You have worked on it, so another operator must approve it.")
    return reasons


def approve(*, draft_id: int, revision: int, live_version: int, staff: str, reason: str, now: datetime) -> RulesVersion:
    """`revision` and `live_version` (0 for a new game) are those that the approver compared."""
    with transaction.atomic():
        draft = _lock(draft_id, revision)
        Game.objects.select_for_update(no_key=True).filter(slug=draft.slug).first()
        found = review(draft.text)
        if reasons := blockers(draft, found, staff):
            raise WrongState(" ".join(reasons))
        if live_version != (found.live.number if found.live else 0):
            raise WrongState("Another version has been published since you looked. Compare it again.")
        version, _ = publish(document=documents.parse(draft.text.encode()), staff=staff, reason=reason, now=now)
        _close(draft, DraftStatus.PUBLISHED, "Approved a draft", staff, reason, now)
    return version


def discard(*, draft_id: int, revision: int, staff: str, reason: str, now: datetime) -> None:
    with transaction.atomic():
        _close(draft := _lock(draft_id, revision), DraftStatus.DISCARDED, "Discarded a draft", staff, reason, now)
    _forget_unless_used(draft.rules_hash)


def subject_of(draft: Draft) -> str:
    return f"draft {draft.pk}"


def _lock(draft_id: int, revision: int) -> Draft:
    draft = Draft.objects.select_for_update().get(id=draft_id)
    if draft.status != DraftStatus.OPEN:
        raise WrongState(f"This draft has already been {draft.status}.")
    if draft.revision != revision:
        raise WrongState("This draft has been changed since you looked at it.")
    return draft


def _close(draft: Draft, status: DraftStatus, action: str, staff: str, reason: str, now: datetime) -> None:
    row, subject = Draft.objects.filter(id=draft.id), subject_of(draft)
    staff_log.change(row, {"status": status}, staff=staff, action=action, subject=subject, reason=reason, now=now)


def _forget_unless_used(rules_hash: str) -> None:
    users = Draft.objects.filter(status=DraftStatus.OPEN), RulesVersion.objects.all()
    if not any(rows.filter(rules_hash=rules_hash).exists() for rows in users):
        Simulation.objects.filter(rules_hash=rules_hash).delete()
