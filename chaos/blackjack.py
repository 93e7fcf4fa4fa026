"""What the campaign knows of blackjack. It is written from the game's rules, and uses none of the engine's code."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from games.sdk.stream import Seeds, Stream

GAME = "blackjack"
COSTS_IN_HALF_STAKES = {"double": 2, "split": 2, "insure": 1}
_CARDS = [rank + suit for rank in (*map(str, range(2, 11)), *"JQKA") for suit in "dhsc"]


def further_stakes(first_stake: int, actions: Iterable[Mapping[str, Any]]) -> list[int]:
    """Return the cost of each of these actions that stakes more, in order."""
    costs = (COSTS_IN_HALF_STAKES.get(action["type"]) for action in actions)
    return [first_stake * halves // 2 for halves in costs if halves]


@dataclass(frozen=True, slots=True)
class Deal:
    """All the cards that a settled round showed, and the seeds from which they should have been drawn."""

    round_id: str
    server_seed_hash: str
    client_seed: str
    nonce: int
    cards: Sequence[str]

    @classmethod
    def of(cls, round_: Any) -> Self:
        fairness, outcome = round_["fairness"], round_["outcome"]
        cards = [*outcome["dealer"], *(card for hand in outcome["hands"] for card in hand["cards"])]
        return cls(round_["id"], fairness["server_seed_hash"], fairness["client_seed"], fairness["nonce"], cards)


def check_deals(deals: Iterable[Deal], server_seeds: Mapping[str, str]) -> Iterator[str]:
    """Check that each round showed exactly the first cards of its stream. `server_seeds` gives each seed by its hash.

    A card that was drawn for a stake that then failed would be missing from the round, and would shift all later cards.
    """
    for deal in deals:
        if not (server_seed := server_seeds.get(deal.server_seed_hash)):
            yield f"The server seed of round {deal.round_id} was never revealed."
            continue
        stream = Stream(Seeds(server_seed, deal.client_seed, deal.nonce))
        drawn = [_CARDS[stream.below(len(_CARDS))] for _ in deal.cards]
        if sorted(drawn) != sorted(deal.cards):
            yield f"Round {deal.round_id} showed the cards {deal.cards}, but its seeds give {drawn}."
