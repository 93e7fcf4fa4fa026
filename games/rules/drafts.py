"""The workshop: drafting rules, and a second operator's approval."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from casino.core import documents, staff_log
from casino.core.ids import new_id
from casino.core.refusals import NotFound, WrongState
from games.rules import calculator, offerings, prices, stored_simulations, strips
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.figures import percent
from games.rules.models import Calculation, Draft, DraftStatus, Game, RulesVersion, Simulation
from games.rules.operations import publish_checked, require_books_imported, require_same_game
from games.rules.queries import Published, published
from games.rules.text import laid_out
from games.sdk import price_storage, ruleset
from games.sdk.ruleset import InvalidRules, Ruleset
from games.sdk.strips import Target


@dataclass(frozen=True, slots=True)
class Review:
    """A draft's text, read. Nothing is priced here: until an audit worker has done that, it has no verdict."""

    problems: list[str]
    document: Any = None
    unpriced: Ruleset | None = None  # if only its price could be a problem
    rules: Ruleset | None = None  # if it has none
    live: Published | None = None

    @property
    def awaits_price(self) -> bool:
        return not (self.problems or self.rules)


def review(text: str) -> Review:
    document = unpriced = live = None
    try:
        document = documents.parse(text.encode())
        with calling_engine("of a draft", InvalidRules):
            require_same_game(checked := ruleset.check(document, prices.stored, with_price=False))
            require_books_imported(checked)
            unpriced = checked
            with suppress(NotFound):
                live = published(checked.slug)
            offerings.require_fit_for_brands(priced := ruleset.check(document, prices.stored))
            return Review([], document, unpriced, priced, live)
    except prices.NotPriced:
        return Review([], document, unpriced, live=live)
    except OutOfOrder as fault:
        return Review([f"Its engine is out of order. {fault.cause}"], document)
    except documents.Unreadable as error:
        return Review([str(error)])
    except InvalidRules as invalid:
        return Review(list(map(str, invalid.problems)), document, unpriced, live=live)


def save(*, draft_id: int | None, revision: int = 0, text: str, staff: str, now: datetime) -> Draft:
    """Save a draft's text, even if the text is not valid rules."""
    rules = review(text).unpriced
    with transaction.atomic():
        draft = _lock(draft_id, revision) if draft_id else Draft(revision=0)
        if rules:
            prices.ask_for(rules, now)
        if draft.text == text:
            _apply_price_to(draft, now)
            return draft
        replaced = draft.rules_hash
        _stop_tuning(draft)
        draft.text, draft.changed_at, draft.revision = text, now, draft.revision + 1
        draft.slug, draft.rules_hash = (rules.slug, rules.hash) if rules else (draft.slug, "")
        draft.authors = sorted({*draft.authors, staff})
        draft.save()
        after = {"revision": draft.revision, "rules_hash": draft.rules_hash}
        staff_log.record(staff=staff, action="Saved a draft", subject=subject_of(draft), after=after, now=now)
        _apply_price_to(draft, now)
    _forget_unless_used(replaced)
    return draft


def load_strips(*, draft_id: int, revision: int, which: str, raw: bytes, staff: str, now: datetime) -> str:
    """Load reel strips from a file into a draft, and return a description of what was read."""
    try:
        document, read = strips.load(review(Draft.objects.get(id=draft_id).text).document, which, raw)
    except documents.Unreadable as error:
        raise WrongState(f"The strips could not be loaded. {error}") from None
    save(draft_id=draft_id, revision=revision, text=laid_out(document), staff=staff, now=now)
    return read


def tune(
    *, draft_id: int, revision: int, target: Target, seed: int, take: bool = False, staff: str, now: datetime
) -> None:
    """Ask an audit worker to tune a draft. Without `take`, the draft changes only when someone takes the result."""
    with transaction.atomic():
        rules = review((draft := _lock(draft_id, revision)).text).unpriced
        if not (rules and rules.engine.strips):
            raise WrongState("Only a machine with reel strips can be tuned, once its return is its only problem.")
        _stop_tuning(draft)
        request = price_storage.encode(calculator.Request(rules.document, target, seed))
        draft.tuning = Calculation.objects.create(key=f"tuning {new_id(now)}", request=request, asked_at=now)
        draft.takes_tuning = take
        draft.save(update_fields=["tuning", "takes_tuning"])
        asked = {"return": percent(target.rtp), "hit_rate": percent(target.hit_rate) or "any", "seed": seed}
        staff_log.record(staff=staff, action="Started tuning a draft", subject=subject_of(draft), after=asked, now=now)


def take_tuned(*, draft_id: int, revision: int, tuning: str, staff: str, now: datetime) -> None:
    """Replace a draft's rules with their tuned version. `tuning` is the key of the tuning that staff were shown."""
    with transaction.atomic():
        answer = prices.answer_to(tuning) if _lock(draft_id, revision).tuning_id == tuning else None
        if not (answer and answer.tuned):
            raise WrongState("The draft has been tuned again since you looked at it.")
        save(draft_id=draft_id, revision=revision, text=laid_out(answer.tuned.document), staff=staff, now=now)


def take_if_wanted(tuning: str, now: datetime) -> None:
    """Save a tuning's result in the draft that waits for it, if the target was reached. Call it in a transaction.

    A draft that is locked is passed over, because whoever is changing it is about to delete the tuning.
    """
    draft = _open().filter(tuning=tuning, takes_tuning=True).select_for_update(skip_locked=True).first()
    if draft and (answer := prices.answer_to(tuning)) and answer.tuned and answer.tuned.is_reached:
        take_tuned(draft_id=draft.id, revision=draft.revision, tuning=tuning, staff=draft.authors[0], now=now)


def apply_price(rules_hash: str, now: datetime) -> None:
    """Hold the price's lock. A draft that is locked just now is skipped, and gets its price when next saved."""
    for draft in _open().filter(rules_hash=rules_hash).select_for_update(skip_locked=True):
        _apply_price_to(draft, now)


def ask_for_prices(now: datetime) -> None:
    """Ask for a price for each open draft that its engine's current code has not priced."""
    for draft in _open():
        if (rules := review(draft.text).unpriced) and not prices.is_current(rules.hash, rules.engine.kind):
            Draft.objects.filter(id=draft.id, revision=draft.revision).update(rules_hash=rules.hash)
            with transaction.atomic():
                prices.ask_for(rules, now)
                if not RulesVersion.objects.filter(rules_hash=rules.hash).exists():
                    Calculation.objects.filter(key=rules.hash).update(answer=None, leased_until=None)


def blockers(draft: Draft, found: Review, staff: str) -> list[str]:
    """Return the reasons why this member of staff cannot approve the draft now."""
    if not found.rules:
        return ["It has problems." if found.problems else "It has not been priced yet."]
    reasons = []
    if draft.takes_tuning:
        reasons.append("Its strips have not been tuned yet, so it still has the original's return.")
    if not prices.is_current(found.rules.hash, found.rules.engine.kind):
        reasons.append("It was priced by other code than this server runs. Restarting a worker prices it again.")
    if found.live and found.live.rules_hash == found.rules.hash:
        reasons.append("It is the same as the live version.")
    if settings.SECOND_APPROVAL and staff in draft.authors:
        reasons.append("You have worked on it, so another operator must approve it.")
    return reasons


def approve(*, draft_id: int, revision: int, live_version: int, staff: str, reason: str, now: datetime) -> RulesVersion:
    """Publish a draft. `revision` and `live_version` (0 for a new game) are those that the approver compared."""
    with transaction.atomic():
        draft = _lock(draft_id, revision)
        Game.objects.select_for_update(no_key=True).filter(slug=draft.slug).first()
        found = review(draft.text)
        if reasons := blockers(draft, found, staff):
            raise WrongState(" ".join(reasons))
        if live_version != (found.live.number if found.live else 0):
            raise WrongState("Another version has been published since you looked. Compare it again.")
        assert found.rules
        version, _ = publish_checked(rules=found.rules, staff=staff, reason=reason, now=now)
        _close(draft, DraftStatus.PUBLISHED, "Approved a draft", staff, reason, now)
    return version


def discard(*, draft_id: int, revision: int, staff: str, reason: str, now: datetime) -> None:
    with transaction.atomic():
        _close(draft := _lock(draft_id, revision), DraftStatus.DISCARDED, "Discarded a draft", staff, reason, now)
    _forget_unless_used(draft.rules_hash)


def subject_of(draft: Draft) -> str:
    return f"draft {draft.pk}"


def _open() -> QuerySet[Draft]:
    return Draft.objects.filter(status=DraftStatus.OPEN)


def _apply_price_to(draft: Draft, now: datetime) -> None:
    """Record whether a draft's price is bad, and ask for a simulation if the draft has a good price."""
    found = review(draft.text)
    Draft.objects.filter(id=draft.id).update(has_bad_price=bool(found.unpriced and found.problems))
    if found.rules:
        stored_simulations.ask_for(found.rules, now)


def _stop_tuning(draft: Draft) -> None:
    Calculation.objects.filter(key=draft.tuning_id or "").delete()
    draft.tuning, draft.takes_tuning = None, False


def _lock(draft_id: int, revision: int) -> Draft:
    draft = Draft.objects.select_for_update().get(id=draft_id)
    if draft.status != DraftStatus.OPEN:
        raise WrongState(f"This draft has already been {draft.status}.")
    if draft.revision != revision:
        raise WrongState("This draft has been changed since you looked at it.")
    return draft


def _close(draft: Draft, status: DraftStatus, action: str, staff: str, reason: str, now: datetime) -> None:
    _stop_tuning(draft)
    row, subject = Draft.objects.filter(id=draft.id), subject_of(draft)
    staff_log.change(row, {"status": status}, staff=staff, action=action, subject=subject, reason=reason, now=now)


def _forget_unless_used(rules_hash: str) -> None:
    users = _open(), RulesVersion.objects.all()
    with transaction.atomic():
        prices.lock(rules_hash)
        if not any(rows.filter(rules_hash=rules_hash).exists() for rows in users):
            Simulation.objects.filter(rules_hash=rules_hash).delete()
            Calculation.objects.filter(key=rules_hash).delete()
