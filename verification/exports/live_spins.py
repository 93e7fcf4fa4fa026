"""Checks, from an export alone, where a live spin's seeds came from."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import pairwise

from games.rounds.live_bets import FIRST_BETTORS, Bettor, client_seed_of
from games.rounds.state import Round
from games.tables.drand import QUICKNET, BeaconChosen, Chain
from games.tables.hash_chains import SPINS_IN_A_CHAIN, ChainStart, ChainWalker
from games.tables.models import LONGEST_PHASE_SECONDS

_LONGEST_BETTING = timedelta(seconds=LONGEST_PHASE_SECONDS + 60)  # with room for two hosts' clocks
_DIGESTS = re.compile(f"[0-9a-f]{{64}}(,[0-9a-f]{{64}}){{0,{FIRST_BETTORS - 1}}}")


class HashChains:
    """Follows the hash chains that an export's bets name, and finds those that ended early."""

    def __init__(self, listed_starts: Mapping[str, Collection[int]]) -> None:
        self._walker, self._listed_starts = ChainWalker(), listed_starts
        # For each game, the commitment of each chain that a bet names, by the chain's first spin.
        self._bet_on = defaultdict[str, dict[int, str]](dict)

    def faults(self, round_: Round, start: ChainStart) -> Iterator[str]:
        """Describe how a bet's seeds fail to follow from its spin's hash chain."""
        opened = round_.opened
        if self._bet_on[opened.game].setdefault(start.first_spin, start.commitment) != start.commitment:
            yield "Its hash chain is not the one that an earlier bet named for the same first spin."
        if any(start.first_spin < first <= opened.nonce for first in self._listed_starts.get(opened.game, ())):
            yield "Its hash chain had been replaced before its spin."
        if not self._walker.is_in_chain(start, opened.nonce, opened.server_seed_hash):
            yield "Its spin's seed is not the one that its hash chain committed to."
        if not round_.beacon and round_.client_seed not in (None, start.commitment):
            yield "Its spin's client seed is not its hash chain's commitment."

    def early_ends(self) -> Iterator[str]:
        """Describe each chain that was bet on and ended early, by the file's own list or by a later bet's chain."""
        for game, bet_on in sorted(self._bet_on.items()):
            for first, following in pairwise(sorted({*bet_on, *self._listed_starts.get(game, ())})):
                if first in bet_on and following - first < SPINS_IN_A_CHAIN:
                    yield f"The hash chain of {game} from spin {first:,} ended early, before spin {following:,}."


def beacon_faults(
    round_: Round, beacon: BeaconChosen, chains: Mapping[str, Chain], trusted: Collection[str]
) -> Iterator[str]:
    """Describe what is wrong with a bet's beacon. Quicknet's key comes from this program, never from the file."""
    chain = QUICKNET if beacon.chain == QUICKNET.hash else chains.get(beacon.chain)
    if beacon.chain not in (QUICKNET.hash, *trusted):
        yield f"Its beacon is not quicknet's, but that of the chain {beacon.chain}, which the house itself could run."
    elif not chain or chain.hash != beacon.chain:
        yield "The file has no chain with the hash that it names."
    else:
        yield from (
            f"{each.capitalize()}." for each in beacon.faults(chain, round_.beacon_signature, round_.client_seed)
        )
        if round_.summary.created_at >= chain.due_at(beacon.round):
            yield "It was placed after its beacon was due."
        if beacon.betting_ends_at - round_.summary.created_at > _LONGEST_BETTING:
            yield "Its spin is said to have taken bets for longer than any can."


def bettors_faults(round_: Round, client_seed: str, listed: Sequence[Bettor] | None) -> Iterator[str]:
    """Describe how a spin's client seed fails to follow from its first bettors' seeds.

    Older exports do not list the bettors. They show only whether a spin that had room for this bet's seed includes it.
    """
    own, digests = Bettor.of(round_.opened), client_seed.split(",")
    if listed is None:
        is_left_out = len(digests) < FIRST_BETTORS and own.digest not in digests
    else:
        places = [bettor.table_seq for bettor in listed]
        if client_seed != client_seed_of(listed) or places != sorted({each for each in places if each > 0}):
            yield "Its spin's client seed is not that of its first bettors."
        is_left_out = own not in listed and (len(listed) < FIRST_BETTORS or own.table_seq <= places[-1])
    if is_left_out:
        yield "It was among its spin's first three bets, but its player's seed is not in the spin's."
    elif not _DIGESTS.fullmatch(client_seed):
        yield "Its spin's client seed is not the digests of up to three seeds."
