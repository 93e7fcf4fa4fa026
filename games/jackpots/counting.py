"""Counting the waiting rounds into their jackpots, which puts them in order, grows the pots and awards them.

A play worker counts once a second, and at once when it meets a winner. One count runs at a time, under a lock that no
bet takes. A count makes each round's draw for itself, so a winner keeps its place even if its game is out of order.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from django.db.models import TextField
from django.db.models.functions import Cast

from casino.core.database import advisory_lock, bounded_transaction, insert_rows
from casino.core.ids import new_id
from casino.core.notifications import jackpots_channel, notify
from casino.core.scrubbing import hidden_draw
from games.jackpots.models import TERMS, Entrant, Jackpot, Tally
from games.jackpots.terms import Pot, Step, Terms, after_move, after_stakes
from games.sdk.stream import Seeds
from games.seeds.vault import SeedUnreadable, vault_sql
from ledger import operations as ledger

BATCH_SIZE = 2000

_decode_terms = msgspec.json.Decoder(list[Terms]).decode


class _Draw(NamedTuple):
    """One round's part in one jackpot."""

    round: UUID
    stake: int
    terms: Terms
    wins: bool


def lock() -> None:
    """Keep other transactions from counting, or from changing any jackpot, until this transaction ends."""
    advisory_lock("jackpots")


def count_if_any_wait(now: datetime) -> bool:
    """Count a batch in a transaction of its own, and return whether more may be waiting."""
    if Entrant.objects.order_by("round").values_list("round").first() is None:
        return False
    with bounded_transaction():
        return count(now) == BATCH_SIZE


def count(now: datetime) -> int:
    """Count the rounds that have waited longest, and return how many those were. Call it inside a transaction."""
    lock()
    draws = defaultdict[tuple[str, str], list[_Draw]](list)
    for brand, draw in _draw_waiting_rounds():
        draws[brand, draw.terms.slug].append(draw)
    if not draws:
        return 0
    brands, slugs = zip(*draws, strict=True)
    jackpots = {(each.brand_id, each.slug): each for each in Jackpot.objects.filter(brand__in=brands, slug__in=slugs)}
    for key, of_jackpot in draws.items():
        pot = _LockedPot(jackpots[key], now)
        for run in _runs(of_jackpot):
            pot.add_rounds(run)
    for jackpot in jackpots.values():
        if jackpot.heir_id:  # These rounds were being accepted just as it ended.
            hand_over(jackpot, now)
    counted = {draw.round for of_jackpot in draws.values() for draw in of_jackpot}
    Entrant.objects.filter(round__any=counted).delete()
    notify(*map(jackpots_channel, set(brands)))
    return len(counted)


def hand_over(ended: Jackpot, now: datetime) -> None:
    """Move what is in the pot of a jackpot that has ended to its heir. The caller holds the lock."""
    heir = ended
    while heir.heir_id:
        heir = Jackpot.objects.get(pk=heir.heir_id)
    source = _LockedPot(ended, now)
    if parts := source.pot.parts:
        source.move(-parts, moved_with=None)
        _LockedPot(heir, now).move(parts, moved_with=ended.tallies.latest("seq"))


def awards_of(round_ids: Collection[UUID]) -> dict[UUID, dict[str, int]]:
    """Return what each of these rounds has been awarded, by the jackpot's slug. A round with no award is left out."""
    found = defaultdict[Any, dict[str, Any]](dict)
    wins = Tally.objects.filter(winner__any=round_ids, winner__isnull=False)
    for winner, slug, award in wins.values_list("winner", "jackpot__slug", "award") if round_ids else ():
        found[winner][slug] = award
    return dict(found)


def _draw_waiting_rounds() -> list[tuple[str, _Draw]]:
    """Return the brand and the draw for each jackpot of each waiting round. One whose seed is lost keeps waiting."""
    waiting = Entrant.objects.order_by("round").annotate(terms=Cast("jackpots", TextField()))
    columns = ("server_seed_hash", "client_seed", "nonce", "round", "brand", "stake", "terms", "accepted_at")
    rows, found = sorted(waiting.values_list(*columns)[:BATCH_SIZE], key=itemgetter(-1)), []
    vault = vault_sql({row[0] for row in rows}).run()
    with hidden_draw:
        for committed, client_seed, nonce, round_id, brand, stake, jackpots, _ in rows:
            with suppress(SeedUnreadable):
                seeds = Seeds(vault.server_seed(committed), client_seed, nonce)
                for terms in _decode_terms(jackpots):
                    found.append((brand, _Draw(round_id, stake, terms, terms.is_won(seeds, stake))))
    return found


def _runs(draws: Sequence[_Draw]) -> Iterator[Sequence[_Draw]]:
    """Split a jackpot's draws after each winner, and wherever the terms change."""
    start = 0
    for end, draw in enumerate(draws, 1):
        if draw.wins or end == len(draws) or draws[end].terms != draw.terms:
            yield draws[start:end]
            start = end


class _LockedPot:
    """A jackpot's pot, to which tallies are added together with their transfers."""

    def __init__(self, jackpot: Jackpot, now: datetime) -> None:
        self._jackpot, self._now, self._wallets = jackpot, now, ledger.lock([jackpot.pk])
        last = jackpot.tallies.defer("rounds", "stakes").order_by("seq").last()
        self.pot, self._seq, self._ledger_seq = (last.pot, last.seq, last.ledger_seq) if last else (Pot(), 0, 0)

    def add_rounds(self, run: Sequence[_Draw]) -> None:
        last, stakes = run[-1], [draw.stake for draw in run]
        step = after_stakes(self.pot, last.terms, stakes, last_wins=last.wins)
        winner = last.round if last.wins else None
        self._record(step, last.terms, rounds=[draw.round for draw in run], stakes=stakes, winner=winner, moved=0)
        if winner and (new_terms := self._jackpot.after_next_win):
            Jackpot.objects.filter(pk=self._jackpot.pk).update(**new_terms, after_next_win=None)

    def move(self, parts: int, moved_with: Tally | None) -> None:
        step, source = after_move(self.pot, parts), moved_with and moved_with.pk
        self._record(step, self._jackpot.terms, rounds=[], stakes=[], moved=parts, moved_with_id=source)

    def _record(self, step: Step, terms: Terms, **columns: object) -> None:
        moves = [ledger.Move(self._jackpot.pk, *each, id=new_id(self._now)) for each in step.transfers]
        if moves:
            ledger.post_sql(self._wallets, moves, now=self._now).run()
        self.pot, self._seq, self._ledger_seq = step.pot, self._seq + 1, self._ledger_seq + len(moves)
        row = {
            "jackpot_id": self._jackpot.pk,
            "seq": self._seq,
            "at": self._now,
            "award": step.award,
            "transfers": [move.id for move in moves],
            "ledger_seq": self._ledger_seq,
            **{name: getattr(terms, name) for name in TERMS},
            **msgspec.structs.asdict(step.pot),
        }
        insert_rows(Tally, [row | columns])
