"""A bet as it was asked for, and the checks that stand between it and a round."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from msgspec import structs

from casino.core import idempotency
from casino.core.refusals import Invalid, Refusal, RoundOpen, RulesChanged, SeedsChanged, WalletUnavailable
from casino.core.sql import send
from casino.players import limits
from casino.players.locking import lock_players_sql
from games.rounds import free_rounds, store, wallet_debits
from games.rounds.events import RoundOpened, RoundOpenedV2, RoundOpenedV3
from games.rounds.models import Grant
from games.rounds.wallet_debits import Call, Standing, WalletRequest
from games.rules.faults import calling_engine
from games.rules.queries import versions_sql
from games.sdk import playing
from games.seeds.queries import SeedSource, next_seeds_sql
from games.tables import cutoff
from ledger import operations as ledger
from ledger.currencies import COIN, wallet_id_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Bet:
    player_id: UUID
    key: str
    game: str
    bet: dict[str, Any]  # the engine's own document
    rules_version: int | None = None
    table_spin: int | None = None
    server_seed_hash: str | None = None  # of the player's pair. A repeat is known without it
    currency: str = COIN
    free_rounds: UUID | None = None  # the grant to play from. Then `bet` may be empty
    wallet_token: str | None = field(default=None, repr=False)  # from a caller that can call the operator's wallet
    taken: Call | None = None  # once that wallet has taken its stake
    rejection: Refusal | None = None  # its answer, unless it is a repeat

    @property
    def is_plain(self) -> bool:
        return self.currency == COIN and not self.free_rounds

    @property
    def wallet_id(self) -> UUID:
        return wallet_id_of(self.player_id, self.currency)

    @property
    def keyed(self) -> idempotency.Keyed:
        request: list[object] = ["bet", self.game, self.bet, self.rules_version, self.table_spin]
        if not self.is_plain:
            request += [self.currency, self.free_rounds]
        return idempotency.Keyed(self.player_id, self.key, request)


class Checks:
    """Locks the players of some bets, and reads all that decides those, in one round trip."""

    def __init__(self, bets: Collection[Bet], now: datetime, *, skip_busy: bool) -> None:
        players = [bet.player_id for bet in bets]
        wallet_ids = {*players, *(bet.wallet_id for bet in bets)}
        live = [(bet.player_id, bet.game, bet.table_spin) for bet in bets if bet.table_spin]
        holds = {(game, spin): cutoff.hold_open_sql(game, spin) for _, game, spin in live}
        self._entries = {player: cutoff.enter_spin_sql(game, spin, holds[game, spin]) for player, game, spin in live}
        self._versions = versions_sql({bet.game for bet in bets})
        send(
            *holds.values(),
            statuses := lock_players_sql(players, skip_busy=skip_busy),
            wallets := ledger.lock_sql(wallet_ids, skip_busy=skip_busy),
            uses := idempotency.uses_sql([bet.keyed for bet in bets]),
            in_force := limits.in_force_sql(wallet_ids, now),
            still_open := store.open_rounds_sql(players),
            seeds := next_seeds_sql(players),
            self._versions,
            *self._entries.values(),
        )
        self.wallets, self.uses = wallets.result, uses.result
        self._statuses, self._limits = statuses.result, in_force.result
        self._still_open, self._seeds, self._now = still_open.result, seeds.result, now
        granted = [bet.free_rounds for bet in bets if bet.free_rounds]
        self._grants = Grant.objects.in_bulk(granted) if granted else {}
        external = [player for player, status in self._statuses.items() if status.has_wallet and player in self.wallets]
        self._standing = wallet_debits.standing_sql(external).run() if external else {}

    def is_external(self, bet: Bet) -> bool:
        return self._statuses[bet.player_id].has_wallet

    def attempt_in_the_way(self, bet: Bet) -> Standing | None:
        """One with its key, or on its game. Only once that is over can this bet be answered."""
        same_game = (bet.game, bet.table_spin)
        others = sorted(self._other_attempts(bet), key=lambda each: each.key != bet.key)
        return next((each for each in others if each.key == bet.key or (each.game, each.table_spin) == same_game), None)

    def wager(self, bet: Bet, debit_id: UUID, stake: int) -> WalletRequest:
        status, cost = self._statuses[bet.player_id], 0 if bet.free_rounds else stake
        currency, token = status.currency(bet.currency), bet.wallet_token or ""
        return WalletRequest(
            debit_id, status.brand, status.external_id, token, bet.game, currency, cost, bet.free_rounds
        )

    def holds_locks_for(self, bet: Bet) -> bool:
        return bet.player_id in self._statuses and bet.player_id in self.wallets and bet.wallet_id in self.wallets

    def check(self, bet: Bet) -> RoundOpened | list[Refusal]:
        """The first event of its round, or every reason to refuse it. A player is told the first."""
        if bet.rejection:
            return [bet.rejection]
        refusals = self._statuses[bet.player_id].refusals(self._now)
        if bet.server_seed_hash not in (None, self._seeds[bet.player_id].server_seed_hash):
            refusals.append(SeedsChanged("Your seeds have changed since you last saw them. Nothing was staked."))
        try:
            with calling_engine(bet.game):
                opened = self._opening(bet)
        except Refusal as refusal:
            return [*refusals, refusal]
        for require in (self._require_none_open, self._require_room, self._require_funds):
            try:
                require(bet, opened.stake)
            except Refusal as refusal:
                refusals.append(refusal)
        return refusals or opened

    def _require_none_open(self, bet: Bet, _stake: int) -> None:
        if round_id := self._still_open.get((bet.player_id, bet.game, bet.table_spin)):
            solo = f"Your last round of {bet.game} is not finished yet."
            live = f"You have a bet on spin {bet.table_spin} of {bet.game}, and it cannot be changed."
            raise RoundOpen(live if bet.table_spin else solo, round=round_id)

    def _require_room(self, bet: Bet, stake: int) -> None:
        if binding := limits.binding(self._limits, bet.player_id, None if bet.free_rounds else bet.wallet_id):
            currency = self._statuses[bet.player_id].currency(bet.currency)
            at_stake = sum(each.stake for each in self._other_attempts(bet) if each.currency == bet.currency)
            wallet = self.wallets[bet.wallet_id]
            wallets = {bet.player_id: self.wallets[bet.player_id]}
            wallets[wallet.id] = structs.replace(wallet, staked=wallet.staked + at_stake)
            limits.require_room(binding, wallets, stake, currency, self._now)

    def _require_funds(self, bet: Bet, stake: int) -> None:
        if self.is_external(bet):
            self._require_wallet(bet, 0 if bet.free_rounds else stake)
        elif not bet.free_rounds:
            currency = self._statuses[bet.player_id].currency(bet.currency)
            ledger.require_funds(self.wallets[bet.wallet_id], stake, currency)

    def _require_wallet(self, bet: Bet, cost: int) -> None:
        if not bet.taken:
            if bet.wallet_token is None or self._statuses[bet.player_id].wallet_down_since:
                raise WalletUnavailable("Your wallet is not answering, so the bet was not placed. Try again later.")
        elif not (own := [each for each in self._standing[bet.player_id] if each.id == bet.taken.attempt]):
            raise WalletUnavailable(wallet_debits.UNAVAILABLE)
        elif own[0].stake != cost:
            raise RulesChanged(f"The rules of {bet.game} have just changed what this bet costs.")

    def _other_attempts(self, bet: Bet) -> list[Standing]:
        own = bet.taken and bet.taken.attempt
        return [each for each in self._standing.get(bet.player_id, ()) if each.id != own]

    def _document_of(self, bet: Bet) -> dict[str, Any]:
        if not bet.free_rounds:
            return bet.bet
        found = self._grants.get(bet.free_rounds)
        grant = free_rounds.require_left(
            found, player_id=bet.player_id, game=bet.game, currency=bet.currency, now=self._now
        )
        if bet.bet not in ({}, grant.bet):
            raise Invalid({"free_rounds": ["A free round is played at the bet that was granted. Leave yours out."]})
        return dict(grant.bet)

    def _opening(self, bet: Bet) -> RoundOpened:
        version, seeds, entry = self._versions.result[bet.game], self._seeds[bet.player_id], None
        self._statuses[bet.player_id].require_offered(bet.game)
        if bet.table_spin:
            if not version.ruleset.engine.table:
                raise Invalid({"table_spin": [f"{bet.game} has no live table."]})
            version.require_taking_bets()
            # A spin keeps the rules that it was committed with, even if newer ones have been published since.
            entry = self._entries[bet.player_id].result
            version = replace(version, number=entry.rules_version, rules_hash=entry.rules_hash)
            seeds = SeedSource(entry.server_seed_hash, seeds.client_seed, bet.table_spin)
        version.require_taking_bets(bet.rules_version)
        state = playing.start(version.ruleset, document := self._document_of(bet))
        if version.ruleset.engine.is_bought(state):
            self._statuses[bet.player_id].require_bonus_buy()
        cost = 0 if bet.free_rounds else state.stake
        ledger.require_room_to_win(self.wallets[bet.wallet_id], cost, version.ruleset.largest_payout)
        return self._first_event(bet, entry)(
            player=bet.player_id,
            game=version.slug,
            rules_version=version.number,
            rules_hash=version.rules_hash,
            bet=document,
            stake=state.stake,
            server_seed_hash=seeds.server_seed_hash,
            client_seed=seeds.client_seed,
            nonce=seeds.nonce,
            table_spin=bet.table_spin,
            table_seq=entry.number if entry else None,
        )

    def _first_event(self, bet: Bet, entry: cutoff.SpinEntry | None) -> Callable[..., RoundOpened]:
        """In the earliest version that can hold it."""
        is_external, beacon = self.is_external(bet), entry.beacon if entry else None
        if bet.is_plain and not (is_external or beacon):
            return RoundOpened
        event = partial(RoundOpenedV3, beacon=beacon) if beacon else RoundOpenedV2
        return partial(event, currency=bet.currency, free_rounds=bet.free_rounds, external=is_external)
