"""Checks jackpots: rounds against the tallies that list them, and tallies against each other and against the ledger.

A tally is not itself signed. Its rounds, its transfers and its winner's amount are, and it must agree with them all.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

from casino.archive import catalogue
from casino.archive.models import Kind as FileKind
from casino.core.database import id_array, query
from games.jackpots.models import Entrant, Jackpot, Tally
from games.jackpots.terms import PARTS_OF_A_COIN, Pot, Step, Terms, after_move, after_stakes
from games.rounds.models import RoundRow
from games.rounds.state import Round
from ledger import history
from verification.findings import Finding, differing

CODE = "jackpot_mismatch"

_PLACES = """
    SELECT round, tally.id, jackpot.brand_id = (SELECT brand_id FROM players_player WHERE id = player), currency, stake,
        CASE WHEN winner = round THEN award END, slug, tally.contribution, tally.reset, tally.one_in
    FROM jackpots_tally AS tally JOIN jackpots_jackpot AS jackpot ON wallet_id = jackpot_id,
        unnest(rounds, stakes) AS listed (round, stake)
        JOIN unnest(%(rounds)s::uuid[], %(players)s::uuid[]) AS asked (round, player) USING (round)
    WHERE time_windows(rounds) && time_windows(%(rounds)s::uuid[])
"""


def check_rounds(rounds: Sequence[Round]) -> Iterator[Finding]:
    """Check that each round is counted once into each of its jackpots, and was awarded just what its events say."""
    if not (rounds and Jackpot.objects.exists()) and not any(round_.jackpot_terms for round_ in rounds):
        return
    ids = [round_.summary.id for round_ in rounds]
    # The queue is read first, so that a round which is being counted just now is found in one place or the other.
    waiting = set(Entrant.objects.filter(round__any=ids).values_list("round", flat=True))
    counted, awarded, with_winners = defaultdict(list), defaultdict(list), set()
    parameters = {"rounds": id_array(ids), "players": id_array(round_.summary.player_id for round_ in rounds)}
    for round_id, tally_id, is_own_brand, currency, stake, award, *terms in query(_PLACES, parameters):
        counted[round_id].append((is_own_brand, currency, stake, *terms))
        if award is not None:
            awarded[round_id].append((terms[0], award))
            with_winners.add(tally_id)
    for round_ in rounds:
        round_id, opened = round_.summary.id, round_.opened
        expected = [(True, opened.currency, opened.stake, *_as_row(terms)) for terms in round_.jackpot_terms]
        if sorted(counted[round_id]) != sorted(expected) and (counted[round_id] or round_id not in waiting):
            yield Finding(CODE, round_id, "It is not counted once into each of its jackpots, with its stake and terms.")
        won = sorted((each.slug, each.amount) for each in round_.jackpots_won)
        if won != sorted(awarded[round_id]) and (won or round_.summary.settled_at):
            detail = "The jackpots that it won are not those that were awarded to it."
            yield Finding(CODE, round_id, detail, str(won), str(sorted(awarded[round_id])))
    yield from check_tallies(with_winners)


def check_tallies(ids: Collection[int]) -> Iterator[Finding]:
    """Check that each tally follows from the one before it, and that the ledger has its transfers."""
    tallies = list(Tally.objects.filter(id__in=ids).select_related("jackpot", "moved_with__jackpot"))
    transfers = history.by_id([key for tally in tallies for key in tally.transfers])
    for tally in tallies:
        name = f"Tally {tally.seq} of the jackpot {tally.jackpot.slug}, of {tally.jackpot.brand_id},"
        before = tally.jackpot.tallies.defer("rounds", "stakes").filter(seq=tally.seq - 1).first()
        if not before and tally.seq != 1:
            yield Finding(CODE, None, f"{name} has no tally before it.")
            continue
        expected = _step_of(tally, before.pot if before else Pot())
        own = [each for key in tally.transfers if (each := transfers.get(key)) and each.wallet_id == tally.jackpot_id]
        recorded = Step(tally.pot, tally.award, [(each.kind, each.change) for each in own])  # type: ignore[misc]
        if recorded != expected:
            detail = f"{name} does not follow from its rounds and the tally before it."
            yield Finding(CODE, tally.winner, detail, *differing(expected, recorded))
        elif [each.seq for each in own] != list(range(before.ledger_seq + 1 if before else 1, tally.ledger_seq + 1)):
            yield Finding(CODE, tally.winner, f"{name} does not have the next transfers of its pot.")
        if tally.moved and not _is_one_side_of_a_move(tally):
            yield Finding(CODE, None, f"{name} moves contributions that no other jackpot of its kind gave or took.")


def check_listed_rounds(ids: Collection[int]) -> Iterator[Finding]:
    """Report rounds that these tallies list but that do not exist, since no check of a round would visit those."""
    listed = {key for rounds in Tally.objects.filter(id__in=ids).values_list("rounds", flat=True) for key in rounds}
    not_hot = listed.difference(RoundRow.objects.filter(id__any=listed).values_list("id", flat=True))
    for round_id in sorted(catalogue.absent(FileKind.ROUNDS, list(not_hot))):
        yield Finding(CODE, round_id, "It is counted into a jackpot, but there is no such round.")


def check_pots(ids: Collection[UUID]) -> Iterator[Finding]:
    """Check that each jackpot's contributions and resets equal its awards and its pot. Call it inside a snapshot."""
    for jackpot in Jackpot.objects.filter(pk__in=ids).select_related("wallet"):
        last, wallet = jackpot.tallies.defer("rounds", "stakes").order_by("seq").last(), jackpot.wallet
        pot, transfers = (last.pot, last.ledger_seq) if last else (Pot(), 0)
        name = f"the jackpot {jackpot.slug}, of {jackpot.brand_id},"
        if (put_in := pot.contributed // PARTS_OF_A_COIN + pot.resets) != pot.awards + wallet.balance:
            detail = f"The contributions and resets of {name} do not equal its awards and its pot."
            yield Finding(CODE, None, detail, str(put_in), str(pot.awards + wallet.balance))
        elif wallet.seq != transfers:
            detail = f"The pot of {name} has transfers that none of its tallies made."
            yield Finding(CODE, None, detail, str(transfers), str(wallet.seq))


def _as_row(terms: Terms) -> tuple[str, int, int, int]:
    return terms.slug, terms.contribution, terms.reset, terms.one_in


def _step_of(tally: Tally, before: Pot) -> Step:
    if not tally.rounds:
        return after_move(before, int(tally.moved))
    stakes = tally.stakes[: len(tally.rounds)]
    return after_stakes(before, tally.terms, stakes, last_wins=tally.winner == tally.rounds[-1])


def _is_one_side_of_a_move(tally: Tally) -> bool:
    other = tally.moved_with or Tally.objects.filter(moved_with=tally).select_related("jackpot").first()
    if not other:
        return False
    own_book, other_book = ((each.jackpot.brand_id, each.jackpot.currency) for each in (tally, other))
    return own_book == other_book and other.moved == -tally.moved and not (tally.rounds or other.rounds)
