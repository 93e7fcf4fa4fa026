"""Locking the players of a batch of bets, and reading everything that the checks need, in one round trip."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from msgspec import Struct

from casino.core import idempotency
from casino.core.sql import Statement
from casino.players import credentials, limits
from casino.players.locking import AccountStatus, lock_players_sql
from games.jackpots import entering
from games.jackpots.terms import Terms
from games.rounds import free_rounds, store, wallet_debits
from games.rounds.bets import Bet
from games.rounds.models import Grant, WalletDebit
from games.rules.queries import Versions, versions_sql
from games.seeds.queries import SeedSource, next_seeds_sql
from games.tables import cutoff
from ledger import operations as ledger


class Facts(Struct, frozen=True):
    """What decides one bet. It was read under the player's lock, and stays true until the transaction ends."""

    now: datetime
    is_signed_in: bool  # false if the bet names a session that has ended
    account: AccountStatus
    wallets: ledger.Locked  # the bet's wallet, and the wallet with the player's own id, which counts minutes of play
    limits: dict[UUID, list[limits.InForce]]  # by wallet
    used_keys: idempotency.Uses
    versions: Versions
    jackpots: Sequence[Terms]  # that the player's brand has on the game, in the bet's currency
    seeds: SeedSource  # the player's current pair, and its next nonce
    open_round: UUID | None  # the player's unfinished round in the same game, or on the same spin
    spin_entry: cutoff.SpinEntry | None  # a live bet's place in its spin, if the spin is still taking bets
    grant: Grant | None  # the free rounds that the bet names, if they exist
    own_debit: WalletDebit | None  # the debit that took this bet's stake, unless it has since been abandoned
    other_debits: list[WalletDebit]  # the player's other debits that are in progress


class FactsQuery:
    """The statements that lock a batch's spins, players and wallets, and then read its facts. Send them together.

    With `skip_busy`, nothing waits for a player or a wallet that another transaction holds.
    """

    def __init__(self, bets: Collection[Bet], now: datetime, *, skip_busy: bool) -> None:
        self._bets, self._now = bets, now
        player_ids = [bet.player_id for bet in bets]
        wallet_ids = {*player_ids, *(bet.wallet_id for bet in bets)}
        spins = {bet: (bet.game, bet.table_spin) for bet in bets if bet.table_spin}
        spins_held = {spin: cutoff.hold_open_sql(*spin) for spin in spins.values()}
        self._accounts = lock_players_sql(player_ids, skip_busy=skip_busy)
        self._wallets = ledger.lock_sql(wallet_ids, skip_busy=skip_busy)
        self._live_tokens = credentials.still_live_sql([bet.token_hash for bet in bets if bet.token_hash], now)
        self._used_keys = idempotency.uses_sql([bet.keyed for bet in bets])
        self._limits = limits.in_force_sql(wallet_ids, now)
        self._open_rounds = store.open_rounds_sql(player_ids)
        self._seeds = next_seeds_sql(player_ids)
        self._versions = versions_sql({bet.game for bet in bets})
        self._jackpots = entering.terms_sql(player_ids, {bet.game for bet in bets})
        self._spin_entries = {bet: cutoff.enter_spin_sql(*spin, spins_held[spin]) for bet, spin in spins.items()}
        # Each lock is a statement of its own, ahead of the reads, so that the reads see what its last holder wrote.
        self.statements: list[Statement[Any]] = [
            *spins_held.values(),
            self._accounts,
            self._wallets,
            self._live_tokens,
            self._used_keys,
            self._limits,
            self._open_rounds,
            self._seeds,
            self._versions,
            self._jackpots,
            *self._spin_entries.values(),
        ]
        # The rest is read only if a bet's funding source needs it.
        if grant_ids := [bet.free_rounds for bet in bets if bet.free_rounds]:
            self._grants = free_rounds.grants_sql(grant_ids)
            self.statements.append(self._grants)
        if debit_ids := [bet.debit_call.attempt for bet in bets if bet.debit_call]:
            self.statements.append(wallet_debits.lock_sql(debit_ids))
        if with_wallets := [bet.player_id for bet in bets if bet.wallet_token is not None]:
            self._debits = wallet_debits.in_progress_sql(with_wallets)
            self.statements.append(self._debits)

    def result(self) -> dict[Bet, Facts]:
        """Return the facts for each bet, leaving out any bet whose player or wallet could not be locked."""
        accounts, wallets = self._accounts.result, self._wallets.result
        return {
            bet: self._facts_for(bet)
            for bet in self._bets
            if bet.player_id in accounts and bet.player_id in wallets and bet.wallet_id in wallets
        }

    def _facts_for(self, bet: Bet) -> Facts:
        debits = {} if bet.wallet_token is None else dict(self._debits.result[bet.player_id])
        own_debit = debits.pop(bet.debit_call.attempt, None) if bet.debit_call else None
        account = self._accounts.result[bet.player_id]
        return Facts(
            now=self._now,
            is_signed_in=bet.token_hash is None or bet.token_hash in self._live_tokens.result,
            account=account,
            wallets={wallet_id: self._wallets.result[wallet_id] for wallet_id in (bet.player_id, bet.wallet_id)},
            limits=self._limits.result,
            used_keys=self._used_keys.result,
            versions=self._versions.result,
            jackpots=self._jackpots.result.get((account.brand, bet.currency, bet.game), ()),
            seeds=self._seeds.result[bet.player_id],
            open_round=self._open_rounds.result.get((bet.player_id, bet.game, bet.table_spin)),
            spin_entry=self._spin_entries[bet].result if bet.table_spin else None,
            grant=self._grants.result.get(bet.free_rounds) if bet.free_rounds else None,
            own_debit=own_debit,
            other_debits=list(debits.values()),
        )
