"""What a machine with reel strips must satisfy to be published, apart from what only pricing can find."""

from collections.abc import Iterator

from games.engines.reels.rules import CASCADING_REELS, FIELDS, MOST_STEPS, Rules
from games.sdk import MAX_INTEGER, Node, quote

Problem = tuple[tuple[str | int, ...], str]


def check(rules: Rules, node: Node) -> None:
    sound = {name for name in ("stake", *FIELDS) if node[name].sound}
    problems = list(_structure(rules)) if sound >= {"wild", "scatter", "cascade"} else []
    if sound >= {"stake", "credits"} and rules.stakes.step % rules.credits:
        problems.append((("stake", "step"), f"Must be a multiple of credits, {rules.credits}, so that wins are whole."))
    if sound >= {"stake", *FIELDS} and _largest_amount(rules) > MAX_INTEGER:
        problems.append((("stake", "max"), "At this stake, a spin's win or the cost of buying could reach 2^53 coins."))
    for path, message in problems:
        if (place := node.at(path)).sound:
            place.report(message)


def has_price(rules: Rules) -> bool:
    return not any(_structure(rules))


def _structure(rules: Rules) -> Iterator[Problem]:
    scatter, places = rules.scatter, {symbol: index for index, symbol in enumerate(rules.symbols)}
    if rules.wild and rules.wild == scatter.symbol:
        yield ("scatter", "symbol"), "The scatter cannot be the wild too."
    if scatter.spins and not rules.free_spins:
        yield ("scatter", "spins"), "It awards free spins, but free_spins is null."
    if not rules.paying:
        yield ("symbols",), "At least one symbol must pay for a run."
    if rules.lines is None and rules.wild_multiplier > 1:
        yield ("wild", "multiplier"), "With ways it must be 1."
    feature = "cascades" if rules.cascade else "ways" if rules.lines is None else None
    for symbol in rules.paying:
        place = ("symbols", places[symbol.id], "pays")
        if symbol.id == scatter.symbol:
            yield place, "The scatter has no run pays. Its own go in scatter.pays."
        elif symbol.id == rules.wild and feature:
            yield place, f"With {feature}, the wild has no pays."
        elif rules.cascade and (shortest := min(symbol.pays)) != CASCADING_REELS:
            yield place, f"With cascades, a symbol pays from a run of {CASCADING_REELS}, not of {shortest}."
    own_strips = rules.free_spins and rules.free_spins.strips
    for path, strips in ((("strips",), rules.strips), (("free_spins", "strips"), own_strips or ())):
        for reel, strip in enumerate(strips):
            if feature and reel == 0 and rules.wild in strip:
                yield (*path, 0, strip.index(rules.wild)), f"With {feature}, the wild is not on the first reel."
            if rules.cascade and reel >= CASCADING_REELS and scatter.symbol in strip:
                message = f"With cascades, {quote(scatter.symbol)} lies on the first three reels only."
                yield (*path, reel, strip.index(scatter.symbol)), message


def _largest_amount(rules: Rules) -> int:
    """A loose bound on what an outcome can show, for only its payout is capped."""
    runs = len(rules.lines) * rules.wild_multiplier if rules.lines else rules.rows**rules.reels
    credits = runs * max((pay for symbol in rules.paying for pay in symbol.pays.values()), default=0)
    stakes = -(-credits // rules.credits) + max(rules.scatter.pays.values(), default=0)
    stakes *= sum(map(rules.step_multiplier, range(MOST_STEPS if rules.cascade else 1)))
    stakes *= rules.free_spins.multiplier if rules.free_spins else 1
    return max(stakes, rules.buy.cost if rules.buy else 1) * rules.stakes.allowed[-1]
