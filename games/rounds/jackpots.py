"""A round's part in progressive jackpots: entering them as it opens, and recording its wins before it is played."""

from collections.abc import Iterable
from datetime import datetime

from casino.core.scrubbing import hidden_draw
from casino.core.sql import Statement
from games.jackpots import counting, entering
from games.jackpots.models import Entrant
from games.jackpots.terms import slugs_won
from games.rounds.events import ProgressiveJackpotWon
from games.rounds.models import Actor
from games.rounds.state import BrokenHistory, Round


class NotCounted(Exception):
    """A round has won a jackpot, but the amount is not known until the rounds before it have been counted."""


def enter_sql(opened: Iterable[tuple[str, Round]]) -> list[Statement[None]]:
    """Return what to write for those of these new rounds that take part in jackpots. Each comes with its brand."""
    entrants = [
        {
            "round": round_.summary.id,
            "brand": brand,
            "stake": round_.opened.stake,
            "server_seed_hash": round_.opened.server_seed_hash,
            "client_seed": round_.opened.client_seed,
            "nonce": round_.opened.nonce,
            "jackpots": round_.jackpot_terms,
            "accepted_at": round_.summary.created_at,
        }
        for brand, round_ in opened
        if round_.jackpot_terms
    ]
    return [entering.enter_sql(entrants)] if entrants else []


@hidden_draw
def with_wins_recorded(round_: Round, server_seed: str, now: datetime, *, may_count: bool) -> Round:
    """Append an event for each jackpot that the round has won, unless it has them already. Raise `NotCounted`.

    Counting takes a lock, so pass `may_count` only for a round that is being played alone.
    """
    if round_.jackpots_won or not round_.jackpot_terms:
        return round_
    if not (slugs := slugs_won(round_.jackpot_terms, round_.seeds(server_seed), round_.opened.stake)):
        return round_
    waiting = Entrant.objects.filter(round=(round_id := round_.summary.id))
    if may_count and waiting.exists():
        counting.count(now)
    if waiting.exists():
        raise NotCounted
    if (awards := counting.awards_of([round_id]).get(round_id, {})).keys() != set(slugs):
        raise BrokenHistory("The jackpots that were awarded to the round are not those that its seeds win.")
    return round_.append([ProgressiveJackpotWon(slug, awards[slug]) for slug in slugs], Actor.WORKER, now)
