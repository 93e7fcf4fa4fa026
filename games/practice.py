"""Rounds that touch no wallet and are never stored: practice, and verifying a round from its seeds."""

from collections.abc import Mapping
from dataclasses import replace

from casino.core.refusals import Invalid
from games.sdk import playing
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds
from games.seeds.vault import new_client_seed, new_server_seed

NONCES_TO_TRY = 10_000


def throwaway_seeds() -> Seeds:
    return Seeds(new_server_seed(), new_client_seed(), nonce=0)


def with_a_bonus(*, ruleset: Ruleset, bet: Mapping[str, object], seeds: Seeds) -> Seeds:
    """These seeds, at the first nonce that opens a bonus."""
    opening = playing.start(ruleset, bet)
    if not ((has_bonus := ruleset.engine.has_bonus) and ruleset.engine.offers_bonus(ruleset.rules)):
        raise Invalid({"show_bonus": ["This game has no bonus."]})
    for candidate in (replace(seeds, nonce=nonce) for nonce in range(NONCES_TO_TRY)):
        if has_bonus(playing.play_out(ruleset, opening, candidate)):
            return candidate
    raise Invalid({"show_bonus": [f"No bonus came up in {NONCES_TO_TRY:,} rounds."]})
