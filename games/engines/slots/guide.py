"""A slot machine's rules in words."""

from games.engines.sheet import Topic
from games.engines.slots.lines import jackpot_line_bets
from games.engines.slots.rules import SHORTEST_RUN, FreeSpins, Rules


def topics(rules: Rules) -> list[Topic]:
    lengths, wild = range(SHORTEST_RUN, rules.reels + 1), rules.wild
    play = (
        f"There are {rules.reels} reels of {rules.rows} rows, and {len(rules.lines)} lines. "
        "Your stake is shared equally among the lines, and each share is a line bet.",
        f"A line wins with a run of {SHORTEST_RUN} or more of one symbol, from the first reel on. Wins add up.",
    )
    pays = ((symbol.label, *(f"{symbol.pays[length]:,}" for length in lengths)) for symbol in rules.symbols)
    boost = f" Each wild in a run multiplies its win by {wild.multiplier}, up to ×{wild.cap} in all."
    wilds = f"A wild stands for any symbol, and a line of wilds alone pays as {rules.symbols[0].label}."
    found = [
        Topic("How to play", play),
        Topic("Paytable", ("In line bets.",), (("Symbol", *(f"{length} in a row" for length in lengths)), *pays)),
        Topic("Wilds", (wilds + boost * (min(wild.multiplier, wild.cap) > 1),)),
        Topic("Free spins", _free_spins(rules.free_spins)),
        Topic("The most that a spin pays", (f"{rules.max_win:,} stakes, its multiplier included.",)),
    ]
    return found + [_jackpots(rules)] * bool(rules.jackpots)


def _free_spins(bonus: FreeSpins) -> tuple[str, ...]:
    fewest, middle, most = sorted(bonus.cases)
    first, last = bonus.multiplier(0), bonus.multiplier(bonus.longest - 1)
    rising = f"The multiplier starts at ×{first}, and rises by {bonus.step} with each free spin, up to ×{last}."
    extra = f"Three scatters in a free spin add {bonus.extra_spins} more, up to {bonus.max_spins} in all."
    features = {
        rising: last > first,
        f"Every win in them is multiplied by {first}.": last == first > 1,
        "A wild that lands in a free spin stays for the rest of them.": bonus.sticky_wilds,
        extra: bonus.extra_spins,
    }
    opening = (
        f"Three scatters on the bonus reel open the bonus. You choose one of three sealed cases, which hold {fewest}, "
        f"{middle} and {most} free spins at the same stake. The whole round is paid after the last."
    )
    return opening, *(text for text, applies in features.items() if applies)


def _jackpots(rules: Rules) -> Topic:
    rows = (
        (each.name, str(each.length), str(each.min_wilds), f"{jackpot_line_bets(rules, each) / len(rules.lines):,.10g}")
        for each in rules.jackpots
    )
    text = (
        f"A jackpot is the name of a line win with {rules.symbols[0].label}. It is paid as that win, not on top of it."
    )
    return Topic("Jackpots", (text,), (("Jackpot", "In a row", "Wilds, at least", "Stakes"), *rows))
