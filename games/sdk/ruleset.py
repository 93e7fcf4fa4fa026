"""A rules document joined to its engine: reading it, and deciding whether it may be published."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from importlib.resources.abc import Traversable
from math import floor
from typing import Any

from casino.core.documents import MAX_INTEGER, digest, parse, quote
from games.sdk.books import BookMode, ReadBookFile, name_of_file, reader_of
from games.sdk.contract import Engine, Share, State
from games.sdk.price_storage import as_stored
from games.sdk.reading import Node, Problem
from games.sdk.registry import installed
from games.sdk.sheet import BetResult, BetReturn, FamilyReturns, NoPrice, Price, Sheet
from games.sdk.stakes import Stakes, StakesInPot, read_stakes

SLUG = re.compile(r"[a-z0-9][a-z0-9-]{0,49}")
MOST_MEBIBYTES = 1
RANGES_KEPT = 32  # for each version of a game, the copies that take brands' own stakes
LOWEST_RETURN = Fraction(75, 100)
AT_LEAST = f"at least {float(LOWEST_RETURN):.0%}"

FindPrice = Callable[[str], Price]
"""Finds a stored price by the rules' hash, for a process that must not work a price out."""


class InvalidRules(Exception):
    """The problems of a rules document. If only a return is wrong, `priced` has the rules, to show their figures."""

    def __init__(self, problems: list[Problem], priced: "Ruleset | None" = None) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems, self.priced = problems, priced


@dataclass(frozen=True, eq=False)
class Ruleset:
    document: Mapping[str, Any]
    slug: str
    name: str
    stakes: Stakes
    engine: Engine[Any, Any]
    rules: Any
    find_price: FindPrice | None = None
    read_book_file: ReadBookFile | None = None

    @cached_property
    def hash(self) -> str:
        return digest(self.document)

    @property
    def variant_of(self) -> str | None:
        """The slug of the game that this one repeats at another return, if it is a variant."""
        slug: str | None = self.document.get("variant_of")
        return slug

    @property
    def book_modes(self) -> Sequence[BookMode]:
        """The game's modes if it plays books, and otherwise none."""
        return self.engine.books.modes(self.rules) if self.engine.books else ()

    def with_stakes(self, stakes: Stakes) -> "Ruleset":
        """Return these rules as they would be with other stakes. The copy has the same price, but not the same hash."""
        return self if stakes == self.stakes else self._read_with_stakes(stakes)

    @cached_property
    def _read_with_stakes(self) -> Callable[[Stakes], "Ruleset"]:
        @lru_cache(RANGES_KEPT)
        def read_with(stakes: Stakes) -> Ruleset:
            return _read(
                Node({**self.document, "stake": asdict(stakes)}), lambda _hash: self.price, self.read_book_file
            )

        return read_with

    @property
    def possible_stakes(self) -> Stakes:
        """The widest range of stakes that any brand could set, because at a higher stake a round could pass 2^53."""
        if self.engine.pot:
            return self.stakes
        most_in_stakes = max(self.price.most_paid, self.engine.most_staked(self.rules))
        return Stakes(1, int(MAX_INTEGER // most_in_stakes), self.stakes.step)

    @cached_property
    def price(self) -> Price:
        if self.find_price:
            return self.find_price(self.hash)
        from games.sdk.pricing import price_of  # here, because pricing may play rounds, and playing imports this module

        return as_stored(price_of(self), self.engine)

    @property
    def sheet(self) -> Sheet:
        return self.price.sheet

    @cached_property
    def largest_payout(self) -> int:
        return int(self.price.most_paid * self.stakes.allowed[-1])

    @property
    def largest_total_stake(self) -> int:
        """The most that one round can stake, with all of its further stakes."""
        return int(self.engine.most_staked(self.rules) * self.stakes.allowed[-1])

    @cached_property
    def can_stake_more(self) -> bool:
        """Whether a round can take further stakes after the bet that opened it."""
        return self.engine.most_staked(self.rules) > 1

    @property
    def can_have_bonus(self) -> bool:
        return self.engine.has_bonus is not None and self.engine.offers_bonus(self.rules)

    def results(self, opening: State, state: State) -> dict[str, BetResult]:
        """Return what each bet of the sheet staked and won in a round, given the round's first state and its last."""
        shares = self.engine.split(state)
        at_first = self.engine.split(opening) if self.can_stake_more else shares
        results = {}
        for name, share in shares.items():
            # A side bet that an action placed had no stake at first. Its own stake is then its first.
            if first := (at_first[name].stake if name in at_first else 0) or share.stake:
                results[name] = BetResult(first, share.payout, self._taken_by_cap(name, share), share.stake - first)
        return results

    def _taken_by_cap(self, name: str, share: Share) -> int:
        """Return what the cap took, counting the free spins that it cut off at their mean worth."""
        if not share.spins_cut_off:
            return share.taken_by_cap
        worth = next(bet.free_spin_worth for bet in self.sheet.bets if bet.bet == name)
        return share.taken_by_cap + round(share.spins_cut_off * worth * share.stake)

    def members(self, state: State) -> Iterator[tuple[FamilyReturns, int, BetReturn]]:
        """Yield the family, the value and the figures of each bet in a round that is a member of a family."""
        for index, family in enumerate(self.engine.families):
            if (value := family.value_of(state)) is not None:
                yield self.price.families[index], value, family.figures(self.rules, value)


def read(document: object, find_price: FindPrice | None = None, read_book_file: ReadBookFile | None = None) -> Ruleset:
    """Read rules so that they can be played, without checking that they may be published.

    Without `read_book_file`, a game of books can be priced, but can play only the books that its own vectors hold.
    """
    node = Node(document)
    ruleset = _read(node, find_price, read_book_file)
    if node.problems:
        raise InvalidRules(node.problems)
    return ruleset


def check(document: object, find_price: FindPrice | None = None, *, with_price: bool = True) -> Ruleset:
    """Read rules that are to be published, and raise `InvalidRules` with every problem that bars them.

    Pass `with_price=False` to skip the checks that need the rules to be priced.
    """
    node = Node(document)
    ruleset = _read(node, find_price)
    engine = ruleset.engine
    can_be_priced = all(node[name].sound for name in engine.priced_by) and engine.has_price(ruleset.rules)
    has_stakes = node["stake"].sound
    if engine.families and not has_stakes:  # pricing a family places the bets that the engine lists
        can_be_priced = False
    engine.check_rules(ruleset.rules, node)
    if can_be_priced and with_price:
        _check_price(ruleset, node, has_stakes=has_stakes)
    if not node.problems and (most := ruleset.largest_total_stake) > MAX_INTEGER:
        node["stake"]["max"].report(f"A round could stake {most:,} coins in all. That must stay below 2^53.")
    if node.problems:
        is_priced = "price" in vars(ruleset) and not any(problem.path for problem in node.problems)
        raise InvalidRules(node.problems, ruleset if is_priced else None)
    return ruleset


def shipped(file: Traversable, kind: str | None = None) -> Ruleset:
    """Read and check a file from a game's `shipped` folder. It must be named for its slug, and be of this kind."""
    ruleset = check(parse(file.read_bytes()))
    if file.name != f"{ruleset.slug}.json":
        raise InvalidRules([Problem(("slug",), f"A shipped file is named for its slug: {ruleset.slug}.json.")])
    if kind not in (None, ruleset.engine.kind):
        raise InvalidRules([Problem(("kind",), f"A game ships only rules of its own kind, {kind}.")])
    return ruleset


def returns_too_little(bet: BetReturn) -> bool:
    return bet.net_return < LOWEST_RETURN


def _read(node: Node, find_price: FindPrice | None, read_book_file: ReadBookFile | None = None) -> Ruleset:
    engines = installed().engines
    kind, slug, name = node["kind"].one_of(*engines), node["slug"].text(), node["name"].text()
    for field, text in {"slug": slug, "variant_of": node["variant_of"].text()}.items():
        if text and not SLUG.fullmatch(text):
            node[field].report(
                f"Must be up to 50 of a-z, 0-9 and hyphens, not starting with a hyphen; {quote(text)} is not."
            )
    stakes = read_stakes(node["stake"])
    common = ("kind", "slug", "name", "stake")
    if kind not in engines:
        for failure in (each for each in installed().failures if each.kind == kind):
            node["kind"].report(str(failure))
        # With no engine, nothing can be said of the other fields.
        node.fields(*common, optional=tuple(node.value) if isinstance(node.value, dict) else ())
        raise InvalidRules(node.problems)
    if (engine := engines[kind]).pot:
        stakes = StakesInPot(**asdict(stakes))
    node.fields(*common, *engine.fields, optional=("variant_of",))
    rules = engine.read_rules(node, stakes)
    if engine.books:
        rules = engine.books.with_files(rules, read_book_file or reader_of(book_files_of_vectors(kind)))
    return Ruleset(node.value, slug, name, stakes, engine, rules, find_price, read_book_file)


@cache
def book_files_of_vectors(kind: str) -> dict[str, bytes]:
    """Return the book files that a kind's vectors hold, by their names."""
    vectors = (parse(file.read_bytes()) for file in installed().packages[kind].documents("vectors"))
    contents = (text.encode() for vector in vectors for text in vector.get("book_files", ()))
    return {name_of_file(content): content for content in contents}


def _check_price(ruleset: Ruleset, node: Node, *, has_stakes: bool) -> None:
    try:
        _check_returns(ruleset.price, node)
    except NoPrice as problem:
        node.at(problem.path).report(str(problem))
        return
    if has_stakes and ruleset.largest_payout > MAX_INTEGER:
        node["stake"]["max"].report(f"A round could pay {ruleset.largest_payout:,} coins. That must stay below 2^53.")


def _check_returns(price: Price, node: Node) -> None:
    """Report each bet whose return after its cap is out of bounds, or could be 100% for all that is known."""
    for bet in price.bets_with_extremes:
        highest = max((bet.net_return, *(bet.net_interval or ())))
        about = "about " if bet.net_interval else ""
        after_cap = " after its cap" if abs(bet.rtp - bet.net_return) > 1e-6 else ""
        if highest >= 1:
            returned = f"returns {about}{float(bet.net_return):.4%}{after_cap}"
            if bet.net_return < 1:
                returned += f", and may return {float(highest):.4%}"
            node.report(f"The bet {quote(bet.bet)} {returned}. It must return under 100%.")
        elif returns_too_little(bet):
            rounded_down = floor(bet.net_return * 10**6) / 10**6  # rounding up could make it look enough
            returned = f"returns {about}{rounded_down:.4%}{after_cap}"
            node.report(f"The bet {quote(bet.bet)} {returned}. It must return {AT_LEAST}.")
