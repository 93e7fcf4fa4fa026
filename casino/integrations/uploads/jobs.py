"""The two kinds of work on a file's rows, behind one interface for the commands and the admin."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from casino.core import clock, staff_log
from casino.integrations.uploads import campaign_grants, player_import
from casino.integrations.uploads.outcomes import Outcome, batches
from casino.integrations.uploads.player_files import PlayerRow
from casino.players.models import Brand
from games.rounds import campaigns
from games.rounds.campaigns import Terms
from games.rounds.traffic import is_play_heavy

# The rows that a command applies in a second while play is heavy. PostgreSQL does the work, and has no priorities.
IMPORTS_BESIDE_PLAY = 930
GRANTS_BESIDE_PLAY = 1950


@dataclass(frozen=True, slots=True)
class Job:
    """An import into a brand or, if it has terms, a campaign of free rounds. `staff` is whoever asked for it."""

    brand: Brand
    terms: Terms | None
    staff: str

    def rows_to_apply(self, rows: Sequence[PlayerRow]) -> tuple[Sequence[PlayerRow], Outcome]:
        """Return the rows that are to be applied, and the outcome of the others."""
        return campaign_grants.without_repeats(rows) if self.terms else (rows, Outcome())

    def begin(self, row_count: int, *, by: str, reason: str = "", now: datetime) -> None:
        """Start the campaign, if there is one, and record in the staff log who set the work going."""
        action, after = "Started an import of players", dict[str, object](rows=row_count)
        with transaction.atomic():
            if self.terms:
                campaigns.start(self.brand, self.terms, now)
                action = "Started granting a campaign"
                after |= {"campaign": self.terms.name, "each": self.terms.describe(self.brand)}
            staff_log.record(staff=by, action=action, subject=self.brand.subject, reason=reason, after=after, now=now)

    def apply(self, batch: Sequence[PlayerRow], *, dry_run: bool, now: datetime) -> Outcome:
        """Apply one batch. Unless it is a dry run, `begin` must have been called."""
        if not self.terms:
            return player_import.apply(self.brand, batch, dry_run=dry_run, staff=self.staff, now=now)
        campaign = campaigns.find_or_draft(self.brand, self.terms, now)
        return campaign_grants.apply(campaign, batch, dry_run=dry_run, staff=self.staff, now=now)

    def run(
        self, rows: Sequence[PlayerRow], *, dry_run: bool, progress: Callable[[int, int], None] = lambda *_: None
    ) -> Outcome:
        """Apply all of a file's rows in this process, and return what that did."""
        (rows, outcome), done = self.rows_to_apply(rows), 0
        if not dry_run:
            self.begin(len(rows), by=self.staff, now=clock.now())
        next_due = time.monotonic()
        for batch in batches(rows):
            next_due += len(batch) / (GRANTS_BESIDE_PLAY if self.terms else IMPORTS_BESIDE_PLAY)
            outcome.add(self.apply(batch, dry_run=dry_run, now=clock.now()))
            if not dry_run and is_play_heavy(clock.now()):
                time.sleep(max(next_due - time.monotonic(), 0))
            else:  # Time that was gained while play was light is not given back later.
                next_due = time.monotonic()
            progress(done := done + len(batch), len(rows))
        outcome.passed_over.sort(key=lambda remark: remark.row)
        return outcome

    def figures(self, outcome: Outcome) -> list[tuple[str, str]]:
        """Return an outcome's counts and amounts, each with its label, in words for people."""
        amounts = [(code, self.brand.currency(code).in_words(amount)) for code, amount in outcome.amounts.items()]
        return [
            *((label, f"{count:,}") for label, count in outcome.counts.items()),
            *((f"Balances in {code}" if len(amounts) > 1 else "Balances", words) for code, words in amounts),
        ]
