"""Where a new round gets its rules and seeds: from its player's pair, or from a table's spin.

Each gives the statements to send before the wallet's lock and after it, and then makes the first event from them.
"""

from dataclasses import replace
from typing import Any
from uuid import UUID

from casino.core.refusals import Invalid
from casino.core.sql import Statement
from games.engines import playing
from games.rounds.events import RoundOpened
from games.rules.queries import Published, by_hash, finding_version
from games.seeds.operations import SeedSource, taking_nonce
from games.tables import gates


class Solo:
    def __init__(self, player_id: UUID, game: str) -> None:
        self._player_id = player_id
        self._version, self._seeds = finding_version(game), taking_nonce(player_id)  # a refusal rolls the nonce back
        self.locks: list[Statement[Any]] = []
        self.reads: list[Statement[Any]] = [self._version, self._seeds]
        self.one_at_a_time = f"Your last round of {game} is not finished yet."

    def opening(self, bet: dict[str, Any], rules_version: int | None) -> RoundOpened:
        return _opening(self._player_id, self._version.result(), rules_version, bet, self._seeds.result())


class AtTable:
    def __init__(self, player_id: UUID, game: str, spin: int) -> None:
        self._player_id, self._spin = player_id, spin
        held = gates.holding_open(game, spin)
        self._version, self._seat = finding_version(game), gates.taking_seat(game, spin, player_id, held)
        self.locks: list[Statement[Any]] = [held]
        self.reads: list[Statement[Any]] = [self._version, self._seat]
        self.one_at_a_time = f"You have a bet on spin {spin} of {game}, and it cannot be changed."

    def opening(self, bet: dict[str, Any], rules_version: int | None) -> RoundOpened:
        """Under the rules that the spin was committed with, even if newer ones have been published since."""
        current = self._version.result()
        if not current.ruleset.engine.table:
            raise Invalid({"table_spin": [f"{current.ruleset.slug} has no live table."]})
        current.require_taking_bets()
        seat = self._seat.result()
        version = replace(current, number=seat.rules_version, ruleset=by_hash(seat.rules_hash))
        seeds = SeedSource(seat.server_seed_hash, seat.client_seed, self._spin)
        opened = _opening(self._player_id, version, rules_version, bet, seeds)
        return replace(opened, table_spin=self._spin, table_seq=seat.number)


def _opening(
    player_id: UUID, version: Published, named_version: int | None, bet: dict[str, Any], seeds: SeedSource
) -> RoundOpened:
    version.require_taking_bets(named_version)
    return RoundOpened(
        player=player_id,
        game=version.ruleset.slug,
        rules_version=version.number,
        rules_hash=version.ruleset.hash,
        bet=bet,
        stake=playing.start(version.ruleset, bet).stake,
        server_seed_hash=seeds.server_seed_hash,
        client_seed=seeds.client_seed,
        nonce=seeds.nonce,
    )
