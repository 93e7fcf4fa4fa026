"""Checks rounds: their events against their seeds, and their rows and transfers against their events."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from operator import attrgetter
from typing import cast
from uuid import UUID

from django.db.models import Prefetch
from msgspec.structs import replace

from games.jackpots.counting import awards_of
from games.rounds import funding, history
from games.rounds.events import NO_PREVIOUS, Record
from games.rounds.runner import POSTPONEMENT
from games.rounds.state import Round, Summary, fold
from games.rules.faults import EngineMissing, OutOfOrder
from games.rules.models import RulesVersion
from games.rules.queries import RulesAltered, without_engines
from games.sdk.contract import Turn
from games.sdk.registry import installed
from games.seeds.models import SeedPair
from games.seeds.vault import SeedUnreadable, read_server_seed, vault_sql
from games.tables.models import Spin, SpinPot
from ledger.models import Kind, Transfer
from verification import finding_store, jackpots
from verification.debts import check_further_debits, check_wins
from verification.findings import Finding, differing, out_of_order, unreadable
from verification.grants import check_grants
from verification.replay import check_chain, engine_fault, fold_if_faultless, replay
from verification.seeds import check_nonces
from verification.spins import is_bet_on

SIDES: dict[str, str] = {
    Kind.STAKE: "stake",
    Kind.PAYOUT: "payout",
    Kind.FREE_PAYOUT: "payout",
    Kind.JACKPOT: "payout",
    Kind.FROM_OPERATOR: "stake",
    Kind.TO_OPERATOR: "payout",
    Kind.CLOSED_DEBT: "payout",
}

_OF_ALTERED_EVENTS = ("outcome_mismatch", "payout_mismatch", "stake_mismatch")  # when a replay finds them


@dataclasses.dataclass(slots=True)
class Moved:
    """What a round's transfers moved, and what the jackpots' tallies awarded it."""

    transfers: dict[str, tuple[UUID, int]] = dataclasses.field(default_factory=dict)  # each kind's wallet and amount
    awarded: int = 0


class Rounds:
    """A batch of rounds whose events, rows and transfers are read once, for all of the checks.

    Unless every round has settled, create the batch inside a snapshot. A round that moved between two reads would
    otherwise seem wrong.
    """

    def __init__(self, round_ids: Sequence[UUID]) -> None:
        self.histories, self.rows = history.histories(round_ids), history.summaries(round_ids)
        self._moved = transfers_of(round_ids, self.rows.values())
        self._faultless = dict(self._fold_the_faultless())
        self._folds = {key: self._faultless.get(key) or try_fold(key, each) for key, each in self.histories.items()}
        self.folded = [each for each in self._folds.values() if isinstance(each, Round)]

    def check(self, now: datetime) -> Iterator[Finding]:
        """Make every check on these rounds."""
        yield from self.check_histories(now)
        yield from _check_sources(self.folded)
        yield from check_grants([round_ for round_ in self.folded if round_.summary.free_rounds])
        yield from jackpots.check_rounds([round_ for round_ in self.folded if not round_.summary.table_spin])
        yield from check_wins([row.id for row in self.rows.values() if row.external])
        external = [round_.summary.id for round_ in self.folded if round_.summary.external]
        yield from check_further_debits({round_id: self.histories[round_id] for round_id in external})
        yield from check_nonces([row for row in self.rows.values() if not row.table_spin])

    def check_histories(self, now: datetime) -> Iterator[Finding]:
        """Check each round's events against their hashes and seeds, and then its transfers and row against them."""
        for round_id, folded in self._folds.items():
            broken_links = list(check_chain(self.histories[round_id]))
            yield from broken_links
            if isinstance(folded, Round):
                yield from self._check_folded(folded.summary, now, has_broken_link=bool(broken_links))
                continue
            yield self._explained(round_id, folded)
            if row := self.rows.get(round_id):
                yield from check_transfers(row, self._moved[round_id])

    def _check_folded(self, summary: Summary, now: datetime, *, has_broken_link: bool) -> Iterator[Finding]:
        """Replay a round, and compare its transfers and row with it. Altered events never give an expected value."""
        faults, true_payout = ([], summary.payout) if summary.id in self._faultless else self._replay(summary)
        yield from faults
        differences = self._compare_with(summary, now)
        if not (differences and (has_broken_link or any(fault.code in _OF_ALTERED_EVENTS for fault in faults))):
            yield from differences
            return
        # The payout follows from the seeds and the opening event, so it is known however later events were altered.
        if true_payout is not None and self.histories[summary.id][0].follows(NO_PREVIOUS):
            for finding in self._compare_with(replace(summary, payout=true_payout), now):
                yield finding if finding.code == "payout_mismatch" else _without_an_expected_value(finding)
        else:
            yield from map(_without_an_expected_value, differences)

    def _compare_with(self, summary: Summary, now: datetime) -> list[Finding]:
        """Compare a round's transfers and its row with the summary that its events give."""
        of_ledger = list(check_transfers(summary, self._moved[summary.id]))
        of_row = check_row(summary, self.rows.get(summary.id), now)
        if of_ledger:  # A rebuild does not copy events that the ledger contradicts.
            return [*of_ledger, *(dataclasses.replace(finding, mendable=False) for finding in of_row)]
        return list(of_row)

    def _fold_the_faultless(self) -> Iterator[tuple[UUID, Round]]:
        """Yield the rounds that replay with no fault. That is nearly all of them, and they need only one pass."""
        vault = vault_sql({row.server_seed_hash for row in self.rows.values()}).run()
        for round_id, row in self.rows.items():
            with suppress(SeedUnreadable):
                round_ = fold_if_faultless(self.histories[round_id], vault.server_seed(row.server_seed_hash))
                if round_ and round_.opened.server_seed_hash == row.server_seed_hash:
                    yield round_id, round_

    def _replay(self, summary: Summary) -> tuple[list[Finding], int | None]:
        """Return what a replay finds and, if it reaches a settled round's end, the payout that the seeds give."""
        faults: list[Finding] = []
        try:
            steps = replay(self.histories[summary.id], read_server_seed(summary.server_seed_hash))
            while True:
                faults.append(next(steps))
        except StopIteration as end:
            state, awarded = end.value.state, self._moved[summary.id].awarded
            return faults, state.payout + awarded if summary.settled_at and state.turn is Turn.OVER else None
        except SeedUnreadable as error:
            faults.append(Finding("seed_mismatch", summary.id, str(error)))
        except OutOfOrder as fault:
            faults.append(out_of_order(fault))
        except Exception as error:
            faults.append(Finding("outcome_mismatch", summary.id, f"It cannot be replayed: {unreadable(error)}."))
        return faults, None

    def _explained(self, round_id: UUID, finding: Finding) -> Finding:
        """Blame the engine if it is why the events cannot be read, so that honest rounds do not look forged."""
        if finding.code == "events_unreadable" and (row := self.rows.get(round_id)):
            with suppress(SeedUnreadable):
                server_seed = read_server_seed(row.server_seed_hash)
                if fault := engine_fault(self.histories[round_id], server_seed):
                    return out_of_order(fault)
        return finding


def _without_an_expected_value(finding: Finding) -> Finding:
    """Reword a difference from a round's events, when those events have themselves been altered."""
    if not finding.expected:
        return dataclasses.replace(finding, mendable=False)
    recorded = f"{finding.recorded}, where the altered events give {finding.expected}"
    return Finding(finding.code, finding.round, finding.detail, "unknown", recorded)


def _check_sources(rounds: Sequence[Round]) -> Iterator[Finding]:
    """Check that each round was played under published rules, on its player's seeds or its table's."""
    seed_pairs = SeedPair.objects.filter(pk__in={round_.opened.server_seed_hash for round_ in rounds})
    pairs = {row[0]: row[1:] for row in seed_pairs.values_list("pk", "player", "client_seed")}
    spins = (
        Spin.objects.select_related("hash_chain")
        .prefetch_related(Prefetch("pots", SpinPot.objects.defer("entries")))
        .in_bulk({round_.opened.server_seed_hash for round_ in rounds if round_.opened.table_spin})
    )
    versions = RulesVersion.objects.filter(game__in={round_.opened.game for round_ in rounds})
    versions = versions.filter(number__in={round_.opened.rules_version for round_ in rounds})
    published = set(versions.values_list("game", "number", "rules_hash"))
    for round_ in rounds:
        round_id, opened = round_.summary.id, round_.opened
        if (opened.game, opened.rules_version, opened.rules_hash) not in published:
            yield Finding("rules_mismatch", round_id, "Its rules are not those published as its version.")
        if opened.table_spin:
            if not ((spin := spins.get(opened.server_seed_hash)) and is_bet_on(round_, spin)):
                yield Finding("seed_mismatch", round_id, "Its seeds and rules are not those of its table's spin.")
        elif pairs.get(opened.server_seed_hash) != (opened.player, opened.client_seed):
            yield Finding("seed_mismatch", round_id, "Its seeds are not a pair of its player's.")


def report_missing_engines(now: datetime) -> None:
    """Record a finding for each enabled game whose package is not installed."""
    kinds = {game.kind for game in without_engines().filter(enabled=True)}
    finding_store.record((out_of_order(EngineMissing(installed().why_missing(kind))) for kind in kinds), now)


def try_fold(round_id: UUID, records: Sequence[Record]) -> Round | Finding:
    """Return the round that these events give, or a finding that says why they give none."""
    if not records:
        return Finding("event_missing", round_id, "The round has no events.")
    try:
        return fold(records)
    except EngineMissing as missing:
        return out_of_order(missing)
    except RulesAltered:
        return Finding("rules_mismatch", round_id, "No published document has the hash of its rules.")
    except Exception as error:
        return Finding("events_unreadable", round_id, f"Its events cannot be read: {unreadable(error)}.")


def transfers_of(round_ids: Sequence[UUID], summaries: Iterable[Summary]) -> defaultdict[UUID, Moved]:
    """Return what the ledger moved for each of these rounds. Their summaries say where to look in the archive."""
    moved: defaultdict[UUID, Moved] = defaultdict(Moved)
    columns = ("round", "kind", "wallet_id", "amount")
    transfers = list(Transfer.objects.filter(round__any=round_ids).values_list(*columns))
    transfers += map(attrgetter(*columns), history.archived_transfers(summaries))
    for round_id, kind, wallet, amount in transfers:
        # Amounts are added up, because whoever can forge a second transfer can also drop the constraint against it.
        of_round = moved[cast(UUID, round_id)].transfers
        of_round[kind] = wallet, amount + of_round.get(kind, (wallet, 0))[1]
    for round_id, awards in awards_of(round_ids).items():
        moved[round_id].awarded = sum(awards.values())
    return moved


def check_transfers(summary: Summary, moved: Moved, kinds: Sequence[str] = tuple(SIDES)) -> Iterator[Finding]:
    """Compare a round's transfers of these kinds with what its funding source should have posted."""
    source, payout = funding.source_of(summary), summary.payout or 0
    awarded = moved.awarded if summary.settled_at else 0
    due: dict[str, int] = {Kind.JACKPOT: awarded}
    due.update((source.stake_transfers(summary.stake) | source.payout_transfers(payout - awarded)).items())
    if summary.external:  # The debt to the operator's wallet is later paid or closed, for the payout's amount.
        due |= dict.fromkeys([kind for kind in history.PAYS_A_DEBT if kind in moved.transfers][:1], payout)
    own = summary.wallet_id
    for kind in kinds:
        (wallet, amount), expected, side = moved.transfers.get(kind, (own, 0)), due.get(kind, 0), SIDES.get(kind, kind)
        if amount != expected:
            detail = f"The ledger moved another amount than its {side}."
            yield Finding(f"{side}_mismatch", summary.id, detail, str(expected), str(amount))
        elif wallet != own:
            detail = f"Its {side} is in another player's wallet, or another currency's."
            yield Finding(f"{side}_mismatch", summary.id, detail, str(own), str(wallet))


def check_row(expected: Summary, row: Summary | None, now: datetime) -> Iterator[Finding]:
    """Report a round whose stored row is missing, or differs from the summary that its events give."""
    if row is None:
        yield Finding("round_row_mismatch", expected.id, "It has events but no row.", mendable=True)
        return
    if expected.due_at and row.due_at and expected.due_at < row.due_at <= now + POSTPONEMENT:
        row = replace(row, due_at=expected.due_at)  # A round can be postponed for a moment without an event.
    if row != expected:
        detail = "Its row differs from its events."
        yield Finding("round_row_mismatch", expected.id, detail, *differing(expected, row), mendable=True)
