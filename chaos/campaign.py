"""Runs one campaign. The clients play in an event loop, while a thread injects the faults and times each recovery."""

import asyncio
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median
from tempfile import NamedTemporaryFile

import uvloop
from django.utils import timezone

from benchmarks.harness import crowd
from benchmarks.harness.report import say
from benchmarks.harness.system import Folder
from casino.core.database import close_pool
from casino.players.credentials import start_session
from casino.players.models import DEFAULT_BRAND
from chaos import (
    blackjack,
    crash,
    example_books,
    faults,
    hostile_wallet,
    plants,
    restores,
    shared_prizes,
    verdict,
    wallet_verdict,
)
from chaos.cheat import Cheat
from chaos.clients import JACKPOTS_WON, Books, Client, Scene
from chaos.cluster import Cluster, Stuck
from chaos.hostile_wallet import HostileWallet
from games.tables.models import Table

PLAYERS = 32
AT_TABLES = 12  # This many of the players also bet at the live tables, at the same time.
AT_CRASH = 4  # So do this many at Crash's table.
IN_THE_HALL = 3  # So do this many in the bingo hall, which sometimes leaves one of them to be refunded.
TIMEOUT_SECONDS = 45
PROBLEMS_SHOWN = 20
FINDINGS_TIMEOUT_SECONDS = 80  # A refused win is sent again at most a minute later, and is then reported.
FULL_LOAD_SECONDS = 0.75  # A short campaign keeps full load for this long after a fault begins and before it ends.


@dataclass(frozen=True)
class Recovery:
    """How many seconds the system took to recover, from the end of one fault.

    `play` is the time until a new bet settled promptly through each web process. `whole` is the time until every worker
    process and beat had also been seen to work.
    """

    fault: str
    play: float
    whole: float


def run(folder: Folder, options: Namespace) -> list[str]:
    """Carry out a campaign on a folder that has been set up. Print its problems, and return them."""
    Table.objects.update(betting_seconds=2, spinning_seconds=1, picking_seconds=2, settled_seconds=1)
    crash.shorten_flights()
    example_books.set_up()
    if wallet := HostileWallet(crowd.COINS, options.seed) if options.wallet else None:
        wallet.trust(crowd.with_wallet(hostile_wallet.BRAND, wallet.url))
    shared_prizes.set_up(brand := hostile_wallet.BRAND if wallet else DEFAULT_BRAND)
    cheats_books, *books = (
        Books(player_id, start_session(player_id=player_id, now=timezone.now()).token, crowd.COINS)
        for player_id in crowd.gather(1 + PLAYERS, brand)
    )
    close_pool()
    # The log is outside the data folder, whose disk one of the faults fills.
    with NamedTemporaryFile() as log, closing(cluster := Cluster(folder, Path(log.name), wallet)):
        campaign = Campaign(cluster, books, cheats_books, options)
        uvloop.run(campaign.carry_out())
        campaign.report()
        problems = [*campaign.scene.problems, *verdict.check_rounds(cluster, [*books, cheats_books])]
        problems += [problem for each in books for problem in blackjack.check_deals(each.deals, each.server_seeds)]
        problems += shared_prizes.check(cluster, books)
        say(f"Deals checked against their seeds: {sum(len(each.deals) for each in books):,}")
        if unplayed := campaign.unplayed():
            problems.append(f"These were never played: {'; '.join(unplayed)}.")
        problems += verdict.check_findings(cluster, campaign.restores_made, campaign.findings_due())
        if wallet:
            say(f"The wallet applied: {_listed(Counter(each.kind for each in wallet.applied.values()))}")
            say(f"Further stakes that it rolled back alone: {len(wallet.further_stakes_rolled_back):,}")
            say(f"It misbehaved: {_listed(wallet.injected)}")
            problems += wallet_verdict.check_books(cluster, wallet, campaign.cheat, [*books, cheats_books])
        problems += verdict.check_history(cluster, campaign.restores_made)
        say(f"\nProblems: {len(problems) or 'none'}" + "".join(f"\n  {each}" for each in problems[:PROBLEMS_SHOWN]))
        if problems:
            for stack, times in cluster.logged_errors().most_common(PROBLEMS_SHOWN):
                say(f"\nLogged {times:,} times:\n{stack}")
    return problems


class Campaign:
    def __init__(self, cluster: Cluster, books: list[Books], cheats_books: Books, options: Namespace) -> None:
        self.cluster, self.books, self._options = cluster, books, options
        self.scene = Scene(cluster.web_ports)
        self.cheat, self.restores_made = Cheat(self.scene, cheats_books), 0
        self._recoveries: list[Recovery] = []

    async def carry_out(self) -> None:
        """Start the system, play through all the faults, compare each client's books with its wallet, and stop."""
        for proxy in (self.cluster.to_postgres, self.cluster.to_pgbouncer, self.cluster.to_redis):
            await proxy.open()
        if self.cluster.wallet:
            await self.cluster.wallet.open()
        self.cluster.start()
        seed = self._options.seed
        alone = [Client(self.scene, books, f"{seed} {n}") for n, books in enumerate(self.books)]
        live = [Client(self.scene, books, f"{seed} live {n}") for n, books in enumerate(self.books[:AT_TABLES])]
        flying = [
            crash.CrashClient(self.scene, books, f"{seed} crash {n}") for n, books in enumerate(self.books[-AT_CRASH:])
        ]
        in_the_hall = [
            shared_prizes.HallClient(self.scene, books, f"{seed} hall {n}")
            for n, books in enumerate(self.books[AT_TABLES : AT_TABLES + IN_THE_HALL])
        ]
        playing = asyncio.gather(
            *(each.play_alone() for each in alone),
            *(each.play_at_tables() for each in live),
            *(each.play_crash() for each in flying),
            *(each.play_in_the_hall() for each in in_the_hall),
        )
        playing.add_done_callback(self._end)  # A client that crashes then ends the campaign at once, not in an hour.
        try:
            await asyncio.to_thread(self._inject)
            self.scene.is_over = True
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await playing
            if isinstance(hostile := self.cluster.wallet, HostileWallet):
                await asyncio.to_thread(hostile_wallet.await_every_debt, self.cluster)
                await asyncio.to_thread(self._await_findings)
                if self._options.plant_lost_rollback:
                    say(f"Planted: the wallet has lost a rollback of round {hostile.lose_a_further_rollback().round}")
                if self._options.plant_lost_win:
                    win = hostile.lose_a_win(except_in=self.cheat.reopened_rounds | self.cheat.lost_rounds)
                    say(f"Planted: the wallet has lost the win of round {win.round}")
            async with asyncio.timeout(TIMEOUT_SECONDS):
                for client, books in zip(alone, self.books, strict=True):
                    wallet = await client.wallet()
                    if (wallet["balance"], wallet["in_play"]) != (books.balance, 0):
                        self.scene.problems.append(f"A client's books say {books.balance:,}, and its wallet {wallet}.")
                await asyncio.gather(*(client.reveal_seeds() for client in alone))
        except (Stuck, TimeoutError) as stuck:
            self.scene.problems.append(str(stuck) or "The clients' last rounds never settled.")
        finally:
            self.scene.is_over = True
            playing.cancel()
            with suppress(asyncio.CancelledError):
                await playing
            await asyncio.to_thread(self.cluster.stop)

    def _end(self, _playing: object) -> None:
        self.scene.is_over = True

    def unplayed(self) -> list[str]:
        """Return what the campaign must cover and has not: games, live tables, and each kind of further stake."""
        unplayed = verdict.unplayed_games(self.cluster, list(self.scene.settled))
        unplayed += [
            f"blackjack's {kind}" for kind in blackjack.COSTS_IN_HALF_STAKES if kind not in self.scene.further_stakes
        ]
        if not self.scene.events[crash.CONFIRMED]:
            unplayed.append("a cash-out by hand")
        if not self.scene.events[JACKPOTS_WON]:
            unplayed.append("a round that wins a jackpot")
        if isinstance(wallet := self.cluster.wallet, HostileWallet) and not wallet.further_stakes_rolled_back:
            unplayed.append("a further stake that the wallet takes and is told to roll back")
        return unplayed

    def findings_due(self) -> set[tuple[str, str]]:
        """Return the code and the round of each finding that staff must get about an operator's wallet."""
        wallet = self.cluster.wallet
        return wallet_verdict.findings_due(wallet, self.cheat) if isinstance(wallet, HostileWallet) else set()

    def report(self) -> None:
        """Print what was played, and how long each kind of fault took to recover from."""
        say(f"\nRounds settled: {self.scene.settled.total():,} ({_listed(self.scene.settled)})")
        say(f"Further stakes: {self.scene.further_stakes.total():,} ({_listed(self.scene.further_stakes)})")
        say(f"On the way: {_listed(self.scene.events)}")
        say(f"Faults: {len(self._recoveries)}")
        for name, measure in (("of play", "play"), ("of every process", "whole")):
            if times := sorted((getattr(each, measure), each.fault) for each in self._recoveries):
                typical, (longest, fault) = median(seconds for seconds, _ in times), times[-1]
                say(f"Recovery {name}: median {typical:.1f} s, longest {longest:.1f} s, after {fault}")
        for fault in sorted({each.fault for each in self._recoveries}):
            plays = [each.play for each in self._recoveries if each.fault == fault]
            target = faults.TARGET_SECONDS[fault]
            late = f"; {over} over the target of {target} s" if (over := sum(each > target for each in plays)) else ""
            say(
                f"  {fault:<33} {len(plays):>3} times; median {median(plays):4.1f} s, longest {max(plays):4.1f} s{late}"
            )

    def _inject(self) -> None:
        """Inject every planned fault in turn, and then let play go on until it has covered enough rounds and games."""
        options = self._options
        self._recover_from("the start", time.monotonic())
        for number, name in enumerate(self._plan(), 1):
            began = time.monotonic()
            ended = self._restore(name) if name in restores.RESTORES else self._suffer(number, name)
            seconds = ended - began
            self._recoveries.append(recovery := self._recover_from(name, ended))
            say(
                f"{number:>4} {name:<33} for {seconds:4.1f} s; play back in {recovery.play:4.1f} s, "
                f"all in {recovery.whole:4.1f} s; {self.scene.settled.total():>7,} rounds"
            )
        while (settled := self.scene.settled.total()) < options.rounds:
            self._wait("Play has stopped", lambda: self.scene.settled.total() >= min(settled + 100, options.rounds))
        with self._eased():
            with suppress(Stuck):  # The verdict names what was never played.
                self._wait("", lambda: not self.unplayed())
            self._await_consumers()
        if options.plant_double_payment:
            plants.pay_a_win_twice(self.cluster, self.books)
        if options.plant_double_award:
            plants.award_a_jackpot_twice(self.cluster, self.books)
        if options.plant_double_charge:
            plants.charge_a_further_stake_twice(self.cluster, self.books)

    def _suffer(self, number: int, name: str) -> float:
        """Inject one fault, and return the time at which it ended."""
        settled = self.scene.settled.total()
        self._wait("Play has stopped", lambda: self.scene.settled.total() >= settled + PLAYERS)  # Load is full again.
        with faults.EVERY_FAULT[name](self.cluster, Random(f"{self._options.seed} {number}")) as seconds:
            began = time.monotonic()
            self._hold(seconds)
            if name in faults.MUST_TAKE_BETS and not self._since(began, self.scene.taken_at):
                self.scene.problems.append(f"A web process took no bet during fault {number}, {name}.")
        return time.monotonic()

    def _hold(self, seconds: float) -> None:
        """Let a fault last this long. Its beginning and its end always meet full load."""
        at_each_end = min(FULL_LOAD_SECONDS, seconds / 2)
        time.sleep(at_each_end)
        with self._eased():
            time.sleep(seconds - 2 * at_each_end)
        time.sleep(at_each_end)

    @contextmanager
    def _eased(self) -> Iterator[None]:
        """In a short campaign, have the clients pause between rounds, so that mere waiting does not fill the cores."""
        self.scene.is_eased = self._options.short
        try:
            yield
        finally:
            self.scene.is_eased = False

    def _restore(self, name: str) -> float:
        """Make one restore while the honest clients rest, and return the time at which the database was back."""
        self.scene.is_resting = True
        self._wait("The clients' rounds never ended", lambda: not self.scene.playing)
        if self.cluster.wallet:
            hostile_wallet.await_every_debt(self.cluster)
        back_at = restores.carry_out(
            name, self.cluster, self.cheat, hide_the_evidence=self._options.plant_unseen_restore
        )
        if self.cluster.wallet:
            hostile_wallet.resume_misbehaving(self.cluster)
        self.scene.is_resting, self.restores_made = False, self.restores_made + 1
        return back_at

    def _plan(self) -> list[str]:
        """Return the names of the faults in order. The wallet's long outage comes once, half way through."""
        options = self._options
        names = faults.plan(options.seed, options.faults, options.only)
        if options.wallet and len(names) >= 100:
            names[len(names) // 2] = faults.LONG_OUTAGE
        return names

    def _await_consumers(self) -> None:
        """Wait until every worker process asks Redis for messages. One that only polls has not recovered."""
        seen: set[str] = set()

        def all_consume() -> bool:
            seen.update(self.cluster.consumers())
            return len(seen) >= len(self.cluster.worker_roles) * len(self.cluster.of_role("worker"))

        self._wait("A worker never asked for a message again", all_consume)

    def _await_findings(self) -> None:
        """Give the audit time to report what the restores did to the wallet. The verdict names what is missing."""
        deadline = time.monotonic() + FINDINGS_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            if self.findings_due() <= {(each.code, each.round) for each in verdict.findings(self.cluster)}:
                return
            time.sleep(0.2)

    def _recover_from(self, fault: str, ended: float) -> Recovery:
        """Wait until play and every process are back after a fault, and return how long that took."""
        self._wait(f"Play never came back after {fault}", lambda: self._since(ended, self.scene.promptly_settled_at))
        play = time.monotonic() - ended
        try:
            with self._eased():
                self._wait(f"A process never worked again after {fault}", lambda: self._all_have_worked_since(ended))
        except Stuck as stuck:
            raise Stuck(f"{stuck} Silent: {', '.join(self.cluster.silent_since(ended))}.") from None
        return Recovery(fault, play, time.monotonic() - ended)

    def _all_have_worked_since(self, moment: float) -> bool:
        silent = self.cluster.silent_since(moment)
        if "audit" in silent and self._options.short:
            self.cluster.raise_audit_priority()
        return not silent

    def _since(self, moment: float, by_port: dict[int, float]) -> bool:
        return all(by_port.get(port, 0) > moment for port in self.scene.ports)

    def _wait(self, failure: str, condition: Callable[[], bool]) -> None:
        """Wait until the condition holds. Raise `Stuck`, with the words of `failure`, if it does not in time."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            if ended := [node.name for node in self.cluster.nodes if node.has_ended()]:
                raise Stuck(f"{failure}: {ended[0]} stopped by itself.")
            if self.scene.is_over or time.monotonic() > deadline:
                raise Stuck(f"{failure}.")
            time.sleep(0.05)


def _listed(counts: Counter[str]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))
