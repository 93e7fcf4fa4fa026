"""Adds audited rounds to their rules version's sample, and tests the sample as it grows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec

from casino.core.refusals import Refusal
from games.rounds.live_bets import first_bets
from games.rounds.models import SOLO, OpenRound
from games.rounds.state import Round
from games.rules import stored_simulations
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import by_hash
from games.sdk import playing
from verification.findings import Finding
from verification.models import Watch
from verification.monitor.verdicts import Frequency, Judge, Return, Sample, Verdict, next_look


@dataclass(frozen=True, slots=True)
class Assessment:
    """The results of all of the monitor's tests on one version."""

    rounds: int
    open_bonuses: int
    returns: list[Return]
    frequencies: list[Frequency]
    group_titles: dict[str, str]  # for each bet of the sheet that stands for a group of a family's members

    def title_of(self, bet: Return) -> str:
        return self.group_titles.get(bet.bet, bet.bet)

    @property
    def verdict(self) -> Verdict:
        """Return the verdict on the whole version. An alarm from any test decides it."""
        if any(each.verdict is Verdict.ALARM for each in self.frequencies):
            return Verdict.ALARM
        verdicts = {each.verdict for each in self.returns}
        return next(
            each for each in (Verdict.ALARM, Verdict.WAITING, Verdict.FINE, Verdict.TOO_FEW) if each in verdicts
        )


def observe(rounds: Sequence[Round]) -> Iterator[Finding]:
    """Add rounds to their samples, and yield any alarms. The caller holds the lock on the totals."""
    by_version = defaultdict(list)
    for round_ in _independent(rounds):
        by_version[round_.opened.game, round_.opened.rules_version].append(round_)
    for (game, version), played in by_version.items():
        ruleset = played[0].ruleset
        watch, _ = Watch.objects.get_or_create(game=game, rules_version=version, defaults={"rules_hash": ruleset.hash})
        sample = Sample.read(watch.sample)
        for round_ in played:
            with suppress(Refusal), calling_engine(game):  # The replay reports a round whose history was altered.
                # A round that stakes only once has the same stakes at its end, so its bet need not be read again.
                opening = playing.start_again(ruleset, round_.opened.bet) if ruleset.can_stake_more else round_.state
                sample.add_round(ruleset, opening, round_.state)
        watch.sample = msgspec.to_builtins(sample)
        if sample.rounds >= next_look(watch.looked_at_rounds):
            watch.looked_at_rounds = sample.rounds
            with suppress(OutOfOrder):
                yield from _look(watch)
        watch.save()


def assess(watch: Watch) -> Assessment:
    """Test a version's sample as it stands now."""
    sample = Sample.read(watch.sample)
    with calling_engine(watch.game):
        ruleset = by_hash(watch.rules_hash)
        judge = Judge(ruleset, stored_simulations.result(watch.rules_hash))
        titles: dict[str, str] = {}
        for family in ruleset.price.families:
            titles |= family.group_titles(partial(ruleset.engine.bet_in_words, ruleset.rules))
    unsettled = OpenRound.objects.filter(SOLO, game=watch.game, rules_version=watch.rules_version)
    waiting = unsettled.filter(expires_at__isnull=False).count()
    return Assessment(
        sample.rounds, waiting, judge.returns(sample, waiting), judge.frequencies(sample, waiting), titles
    )


def _independent(rounds: Sequence[Round]) -> Iterator[Round]:
    """Keep only the first bet on each live spin, because a spin's bets all win or lose together.

    Leave out bets that share a pot. A whole pot always returns the same, and one bet's spread has no known bound.
    """
    rounds = [round_ for round_ in rounds if not round_.ruleset.engine.pot]
    spins = {round_.summary.server_seed_hash for round_ in rounds if round_.summary.table_spin}
    firsts = {round_id for spin in spins for round_id in first_bets(spin)[:1]}
    return (round_ for round_ in rounds if not round_.summary.table_spin or round_.summary.id in firsts)


def _look(watch: Watch) -> Iterator[Finding]:
    """Test a sample, store a point for its chart, and yield a finding for each alarm."""
    found = assess(watch)
    watch.looks.create(bets={each.bet: [each.rounds, each.observed, each.low, each.high] for each in found.returns})
    for bet in (each for each in found.returns if each.verdict is Verdict.ALARM):
        if bet.above_top_award:
            detail = f"The bet {found.title_of(bet)} in {watch} has paid more than its top award."
            yield Finding("return_alarm", None, detail, "never", f"in {bet.above_top_award:,} of {bet.rounds:,} rounds")
            continue
        detail = f"The return of the bet {found.title_of(bet)} in {watch} is outside its band."
        band = f"{'about ' if bet.is_estimate else ''}{bet.expected:.2%}, within {bet.low:.2%} to {bet.high:.2%}"
        yield Finding("return_alarm", None, detail, band, f"{bet.observed:.2%} over {bet.rounds:,} rounds")
    for count in (each for each in found.frequencies if each.verdict is Verdict.ALARM):
        detail = f"In {watch}, {count.label} comes up too {'often' if count.observed > count.expected else 'seldom'}."
        yield Finding("frequency_alarm", None, detail, f"{count.expected:,.0f} times", f"{count.observed:,} times")
