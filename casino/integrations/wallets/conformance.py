"""Trying an operator's wallet on a test player, for the mistakes that lose or make money. Our books are not touched."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from msgspec import structs

from casino.integrations.wallets import keys, wire
from casino.integrations.wallets.wire import BALANCE, BET, OK, ROLLBACK, WIN
from games.rounds.wallet_debits import WalletRequest

MOST_STAKED = 3  # at one time, in the currency's smallest unit


@dataclass(frozen=True, slots=True)
class Result:
    claim: str
    advice: str = ""  # empty if it holds


class Trial:
    """A wallet that passes ends with the balance that it had. Each bet that it should take is of one smallest unit."""

    def __init__(self, wallet: wire.Wallet, player: WalletRequest, expired_token: str) -> None:
        self._wallet, self._player, self._expired_token = wallet, player, expired_token

    async def results(self) -> AsyncIterator[Result]:
        first, claim = await self._wallet.call(BALANCE, self._player), "It gives the test player's balance"
        if (first.balance or 0) < MOST_STAKED:
            wanted = f"{OK}, with a balance of at least {self._player.currency.in_words(MOST_STAKED)}"
            yield Result(claim, f"{_got(first.answer)} It must say {wanted}.")
            return
        yield Result(claim)
        checks = (self._repeats, self._other_amount, self._overdraft, self._rollback, self._early_rollback)
        for check in (*checks, self._further_stakes, self._expired, self._loss, self._forgery):
            yield await check()

    async def _repeats(self) -> Result:
        request, start = self._new(), await self._balance()
        bets = [await self._send(BET, request) for _ in range(2)]
        wins = [await self._send(WIN, request, 1) for _ in range(2)]
        advice = f"Apply each transaction_uuid once, and answer a repeat with {OK} too."
        return _judge("A repeated bet or win acts once", bets + wins, [(OK, start - 1)] * 2 + [(OK, start)] * 2, advice)

    async def _other_amount(self) -> Result:
        """Send a win again with another amount, as can happen after a restore."""
        await self._send(BET, request := self._new())
        _, paid = await self._send(WIN, request, 1)
        answer, after = await self._send(WIN, request, 0)
        seen = [(OK if answer == wire.DUPLICATE_TRANSACTION else answer, after)]
        advice = f"Keep the first, and answer the second with {wire.DUPLICATE_TRANSACTION}."
        return _judge("A win that comes again with another amount moves nothing", seen, [(OK, paid)], advice)

    async def _overdraft(self) -> Result:
        start = await self._balance()
        answer, after = await self._send(BET, request := structs.replace(self._new(), stake=start + 1))
        await self._send(ROLLBACK, request)
        seen = [(wire.NOT_ENOUGH_MONEY if answer == wire.LIMIT_REACHED else answer, after)]
        advice = f"Answer {wire.NOT_ENOUGH_MONEY}, with the balance, so that the player is told why."
        return _judge("A bet of more than the balance is refused", seen, [(wire.NOT_ENOUGH_MONEY, start)], advice)

    async def _rollback(self) -> Result:
        request, start = self._new(), await self._balance()
        seen = [await self._send(kind, request) for kind in (BET, ROLLBACK, ROLLBACK)]
        advice = "Give back the bet that reference_transaction_uuid names, and only once."
        return _judge("A rollback gives the stake back once", seen, [(OK, start - 1), (OK, start), (OK, start)], advice)

    async def _early_rollback(self) -> Result:
        request, start = self._new(), await self._balance()
        (rollback, before), (bet, after) = await self._send(ROLLBACK, request), await self._send(BET, request)
        seen = [(OK if rollback == wire.NO_SUCH_TRANSACTION else rollback, before), (_refused(bet), after)]
        advice = "Remember a rollback of a bet that you have not seen, move nothing, and refuse that bet if it comes."
        return _judge(
            "A bet that comes after its rollback is refused", seen, [(OK, start), ("a refusal", start)], advice
        )

    async def _further_stakes(self) -> Result:
        """Stake three times in one round. Roll one further stake back before the round's win, and the other after."""
        first, start = self._new(), await self._balance()
        second, third = (structs.replace(self._new(), adds_to=first.id) for _ in range(2))
        seen = [await self._send(BET, each) for each in (first, second, third)]
        seen += [await self._send(ROLLBACK, second), await self._send(WIN, first, 1), await self._send(ROLLBACK, third)]
        expected = [(OK, start - held) for held in (1, 2, 3, 2, 1, 0)]
        advice = (
            "Take every bet with a new transaction_uuid, even in a round that has one. Roll back only the bet that "
            "reference_transaction_uuid names, even after its round's win. Blackjack's doubles and splits need this."
        )
        return _judge("A round takes further bets, and each can be rolled back alone", seen, expected, advice)

    async def _expired(self) -> Result:
        won, lost, start = self._new(), self._new(), await self._balance()
        seen = []
        for kind, request in ((WIN, won), (ROLLBACK, lost)):
            await self._send(BET, request)
            seen.append(
                await self._send(
                    kind, structs.replace(request, wallet_token=self._expired_token or f"expired-{request.id}"), 1
                )
            )
            if seen[-1][0] != OK:
                await self._send(kind, request, 1)  # so that no bet is left open
        advice = "Do not check the token of a win or a rollback: a bonus can settle days after its session."
        advice += " This one was made up. If you know expired tokens, give --expired-token." * (not self._expired_token)
        return _judge("A win and a rollback are taken after the token has expired", seen, [(OK, start)] * 2, advice)

    async def _loss(self) -> Result:
        request, start = structs.replace(self._new(), stake=0, free_rounds=wire.new_trial_id()), await self._balance()
        seen = [await self._send(kind, request) for kind in (BET, WIN)]
        advice = "Take an amount of 0: a free round's bet has it, and so has the win that closes a lost round."
        return _judge("A free bet, and a win of 0, are taken", seen, [(OK, start)] * 2, advice)

    async def _forgery(self) -> Result:
        forger, request, start = replace(self._wallet, key=keys.generate()), self._new(), await self._balance()
        seen = [(_refused((await forger.call(BET, request)).answer), await self._balance())]
        await self._send(ROLLBACK, request)
        advice = "Check X-Hub88-Signature against the raw body, with wallet_public_key, before anything else."
        return _judge("A call with a bad signature is refused", seen, [("a refusal", start)], advice)

    def _new(self) -> WalletRequest:
        return structs.replace(self._player, id=wire.new_trial_id(), stake=1)

    async def _send(self, kind: str, request: WalletRequest, payout: int = 0) -> tuple[str, int]:
        """Call the wallet, and return its answer and the player's balance afterwards."""
        return (await self._wallet.call(kind, request, payout)).answer, await self._balance()

    async def _balance(self) -> int:
        return (await self._wallet.call(BALANCE, self._player)).balance or 0


def _judge(claim: str, seen: list[tuple[str, int]], expected: list[tuple[str, int]], advice: str) -> Result:
    for (answer, balance), (right_answer, right_balance) in zip(seen, expected, strict=True):
        if answer != right_answer:
            return Result(claim, f"{_got(answer)} {advice}")
        if balance != right_balance:
            return Result(
                claim,
                f"The balance was {balance - right_balance:+,} from what it should be, in the smallest unit. {advice}",
            )
    return Result(claim)


def _got(answer: str) -> str:
    return f"It answered {answer}." if answer.startswith("RS_") else answer


def _refused(answer: str) -> str:
    return OK if answer == OK else "a refusal"
