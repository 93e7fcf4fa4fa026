"""The checks that stand between a bet and its round, and between an action and the further stake that it costs.

A check is a function of a bet and its `Facts`. It writes nothing and takes no lock, so the admin's "Can they bet?" runs
the same checks as a real bet. To add a rule, write a function that raises a `Refusal`, and list it in `_STAKE_CHECKS`.
"""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import UNSET, Struct, structs

from casino.core.refusals import BettingClosed, Invalid, NoFreeRounds, Refusal, RoundOpen, SeedsChanged
from casino.players import limits
from games.rounds.bets import Bet, DebitInProgress
from games.rounds.events import RoundOpened
from games.rounds.facts import Facts
from games.rounds.funding import FundingSource, source_for
from games.rules import offerings
from games.rules.faults import calling_engine
from games.rules.queries import Published
from games.sdk import playing
from games.sdk.contract import State
from games.seeds.queries import SeedSource
from ledger import operations as ledger


class Opening(Struct, frozen=True):
    """How a bet's round would begin: its first event, its engine's first state, and who pays for it."""

    event: RoundOpened
    state: State
    source: FundingSource

    @property
    def cost(self) -> int:
        """What the player pays. A free round has a stake, but costs nothing."""
        return self.source.cost(self.event.stake)


def check_bet(bet: Bet, facts: Facts) -> Opening | list[Refusal]:
    """Return the opening of the bet's round, or else every reason to refuse the bet. A player is told the first."""
    refusals = facts.account.refusals(facts.now)
    if bet.server_seed_hash not in (None, facts.seeds.server_seed_hash):
        refusals.append(SeedsChanged("Your seeds have changed since you last saw them. Nothing was staked."))
    try:
        with calling_engine(bet.game):
            opening = _opening_for(bet, facts)
    except Refusal as refusal:
        return [*refusals, refusal]  # the remaining checks need to know the stake
    return [*refusals, *_refusals_of_stake(bet, facts, opening.source, opening.event.stake)] or opening


def check_further_stake(bet: Bet, facts: Facts, source: FundingSource, stake: int) -> list[Refusal]:
    """Return every reason to refuse a further stake in an open round.

    The round goes on under its own rules and seeds, so it does not matter whether its game still takes new bets.
    """
    return [*facts.account.refusals(facts.now), *_refusals_of_stake(bet, facts, source, stake)]


def require_no_debit_in_progress(bet: Bet, facts: Facts) -> None:
    """Make a bet wait while the operator's wallet is being called for the same request, or for the same game."""
    if not bet.debit_call:
        same_key = [debit for debit in facts.other_debits if debit.key == bet.key]
        same_game = [each for each in facts.other_debits if (each.game, each.table_spin) == (bet.game, bet.table_spin)]
        if in_the_way := same_key or same_game:
            raise DebitInProgress(in_the_way[0], is_for_same_request=bool(same_key))


def _refusals_of_stake(bet: Bet, facts: Facts, source: FundingSource, stake: int) -> Iterator[Refusal]:
    for check in _STAKE_CHECKS:
        try:
            check(bet, facts, source, stake)
        except Refusal as refusal:
            yield refusal


def _opening_for(bet: Bet, facts: Facts) -> Opening:
    """Have the game's engine read the bet, under rules that are taking bets, and describe the round to open."""
    source = source_for(is_free=bool(bet.free_rounds), is_external=facts.account.has_wallet)
    version, seeds = _rules_and_seeds(bet, facts)
    version.require_taking_bets(bet.rules_version)
    ruleset, document = version.ruleset, source.bet_to_play(bet, facts)
    if bet.free_rounds and ruleset.can_stake_more:  # The rules have changed since the rounds were granted.
        raise NoFreeRounds("These free rounds cannot be played, because a round of this game can now stake more.")
    stakes = offerings.stakes_for(facts.account, bet.currency, bet.game, ruleset.stakes)
    state = playing.start(ruleset, document, stakes)
    offerings.require_may_buy(facts.account, ruleset, state)
    largest_payout = min(ruleset.with_stakes(stakes).largest_payout, int(ruleset.price.most_paid * state.stake))
    ledger.require_room_to_win(facts.wallets[bet.wallet_id], source.cost(state.stake), largest_payout)
    event = RoundOpened(
        player=bet.player_id,
        game=version.slug,
        rules_version=version.number,
        rules_hash=version.rules_hash,
        bet=document,
        stake=state.stake,
        currency=bet.currency,
        free_rounds=bet.free_rounds,
        external=facts.account.has_wallet,
        server_seed_hash=seeds.server_seed_hash,
        client_seed=seeds.client_seed,
        nonce=seeds.nonce,
        table_spin=bet.table_spin,
        table_seq=facts.spin_entry.number if facts.spin_entry else None,
        beacon=facts.spin_entry.beacon if facts.spin_entry else None,
        hash_chain=(facts.spin_entry and facts.spin_entry.hash_chain) or UNSET,
        jackpots=tuple(facts.jackpots) if facts.jackpots and not (bet.free_rounds or bet.table_spin) else UNSET,
    )
    return Opening(event, state, source)


def _rules_and_seeds(bet: Bet, facts: Facts) -> tuple[Published, SeedSource]:
    """Return the game's current rules and the player's seeds or, for a live bet, those of its spin."""
    game, current, entry = bet.game, facts.versions[bet.game], facts.spin_entry
    offerings.require_offered(facts.account, current)
    if not bet.table_spin:
        if current.ruleset.engine.timed_table:
            raise Invalid({"table_spin": [f"This field is required, because {game} is played only at its live table."]})
        return current, facts.seeds
    if not current.ruleset.engine.table:
        raise Invalid({"table_spin": [f"{game} has no live table."]})
    current.require_taking_bets()
    if not entry:
        raise BettingClosed(
            f"Spin {bet.table_spin} of {game} is not taking bets. `GET tables/{game}` shows the current one."
        )
    # A spin keeps the rules that it was committed with, even if newer ones have been published since.
    version = replace(current, number=entry.rules_version, rules_hash=entry.rules_hash)
    return version, SeedSource(entry.server_seed_hash, facts.seeds.client_seed, bet.table_spin)


def _require_no_open_round(bet: Bet, facts: Facts, _source: FundingSource, _stake: int) -> None:
    if facts.open_round and not bet.adds_to:
        solo = f"Your last round of {bet.game} is not finished yet."
        live = f"You have a bet on spin {bet.table_spin} of {bet.game}, and it cannot be changed."
        raise RoundOpen(live if bet.table_spin else solo, round=facts.open_round)


def _require_room_in_limits(bet: Bet, facts: Facts, source: FundingSource, stake: int) -> None:
    """Refuse a bet that could pass one of the player's own limits. Wallet debits in progress count as staked.

    Only when it refuses does `limits.require_room` read anything more, to tell the player when the bet would fit.
    """
    if binding := limits.binding(facts.limits, bet.player_id, bet.wallet_id if source.cost(stake) else None):
        wallet = facts.wallets[bet.wallet_id]
        in_progress = sum(debit.stake for debit in facts.other_debits if debit.currency == bet.currency)
        wallets = facts.wallets | {wallet.id: structs.replace(wallet, staked=wallet.staked + in_progress)}
        limits.require_room(binding, wallets, stake, facts.account.currency(bet.currency), facts.now)


def _require_funds(bet: Bet, facts: Facts, source: FundingSource, stake: int) -> None:
    source.require_funds(bet, facts, stake)


_STAKE_CHECKS = (_require_no_open_round, _require_room_in_limits, _require_funds)
