"""A slot machine's rules in words."""

from games.engines.slots.lines import jackpot_after_cap
from games.engines.slots.rules import SHORTEST_RUN, FreeSpins, Rules
from games.sdk import Topic, number
from games.sdk import gettext as _


def topics(rules: Rules) -> list[Topic]:
    play = (
        _(
            "There are {reels} reels of {rows} rows, and {lines} lines. "
            "Your stake is shared equally among the lines, and each share is a line bet."
        ).format(reels=rules.reels, rows=rules.rows, lines=len(rules.lines)),
        _("A line wins with a run of {length} or more of one symbol, from the first reel on. Wins add up.").format(
            length=SHORTEST_RUN
        ),
    )
    cap = _("{stakes} stakes, its multiplier included.").format(stakes=number(rules.max_win))
    found = [
        Topic(_("How to play"), play),
        _paytable(rules),
        Topic(_("Wilds"), (_wilds(rules),)),
        Topic(_("Free spins"), _free_spins(rules.free_spins)),
        Topic(_("The most that a spin pays"), (cap,)),
    ]
    return found + [_jackpots(rules)] * bool(rules.jackpots)


def icon(rules: Rules) -> str:
    return rules.symbols[0].icon or "🎰"


def bet_in_words(rules: Rules, bet: str) -> str:
    return _("A spin")


def default_in_words(rules: Rules) -> str:
    return _("If you have not chosen by then, you get the first option.")


def _paytable(rules: Rules) -> Topic:
    lengths = range(SHORTEST_RUN, rules.reels + 1)
    heading = (_("Symbol"), *(_("{length} in a row").format(length=length) for length in lengths))
    pays = ((_(symbol.label), *(number(symbol.pays[length]) for length in lengths)) for symbol in rules.symbols)
    return Topic(_("Paytable"), (_("In line bets."),), (heading, *pays))


def _wilds(rules: Rules) -> str:
    text = _("A wild stands for any symbol, and a line of wilds alone pays as {symbol}.")
    if min(rules.wild.multiplier, rules.wild.cap) > 1:
        text += " " + _("Each wild in a run multiplies its win by {multiplier}, up to ×{cap} in all.")
    return text.format(symbol=_(rules.symbols[0].label), multiplier=rules.wild.multiplier, cap=rules.wild.cap)


def _free_spins(bonus: FreeSpins) -> tuple[str, ...]:
    fewest, middle, most = sorted(bonus.cases)
    first, last = bonus.multiplier(0), bonus.multiplier(bonus.longest - 1)
    opening = _(
        "Three scatters on the bonus reel open the bonus. You choose one of three sealed cases, which hold {fewest}, "
        "{middle} and {most} free spins at the same stake. The whole round is paid after the last."
    ).format(fewest=fewest, middle=middle, most=most)
    features = {
        _("The multiplier starts at ×{first}, and rises by {step} with each free spin, up to ×{last}."): last > first,
        _("Every win in them is multiplied by {first}."): last == first > 1,
        _("A wild that lands in a free spin stays for the rest of them."): bonus.sticky_wilds,
        _("Three scatters in a free spin add {extra} more, up to {total} in all."): bonus.extra_spins,
    }
    values = {"first": first, "last": last, "step": bonus.step, "extra": bonus.extra_spins, "total": bonus.max_spins}
    return opening, *(text.format_map(values) for text, applies in features.items() if applies)


def _jackpots(rules: Rules) -> Topic:
    rows = (
        (
            each.name,
            str(each.length),
            str(each.min_wilds),
            number(jackpot_after_cap(rules, each) / len(rules.lines), ",.10g"),
        )
        for each in rules.jackpots
    )
    text = _("A jackpot is the name of a line win with {symbol}. It is paid as that win, not on top of it.")
    heading = (_("Jackpot"), _("In a row"), _("Wilds, at least"), _("Stakes"))
    return Topic(_("Jackpots"), (text.format(symbol=_(rules.symbols[0].label)),), (heading, *rows))
