"""Seeds for practice rounds, which touch no wallet and are never stored."""

from collections.abc import Mapping
from dataclasses import replace

from casino.core.refusals import Invalid
from games.rules.seed_search import Search
from games.sdk import playing
from games.sdk.ruleset import Ruleset
from games.sdk.stakes import Stakes
from games.sdk.stream import Seeds
from games.seeds.vault import new_client_seed, new_server_seed

NONCES_TO_TRY = 10_000


def throwaway_seeds() -> Seeds:
    return Seeds(new_server_seed(), new_client_seed(), nonce=0)


def with_a_bonus(*, ruleset: Ruleset, bet: Mapping[str, object], stakes: Stakes, seeds: Seeds) -> Seeds:
    """Return these seeds with the first nonce that opens a bonus."""
    playing.start(ruleset, bet, stakes)  # a bad bet is refused first
    if not ruleset.can_have_bonus:
        raise Invalid({"show_bonus": ["This game has no bonus."]})
    if (nonce := Search(bet, seeds, with_bonus=True).first_in(ruleset, range(NONCES_TO_TRY))) is None:
        raise Invalid({"show_bonus": [f"No bonus came up in {NONCES_TO_TRY:,} rounds."]})
    return replace(seeds, nonce=nonce)
