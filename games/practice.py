"""Rounds that touch no wallet and are never stored: practice, and verifying a round from its seeds."""

from collections.abc import Mapping

from games.engines import playing
from games.engines.ruleset import Ruleset
from games.engines.stream import Seeds
from games.seeds.vault import new_client_seed, new_server_seed


def throwaway_seeds() -> Seeds:
    return Seeds(new_server_seed(), new_client_seed(), nonce=0)


def outcome_of(*, ruleset: Ruleset, bet: Mapping[str, object], seeds: Seeds, choice: int) -> object:
    return ruleset.engine.outcome(playing.play_out(ruleset, playing.start(ruleset, bet), seeds, choice))
