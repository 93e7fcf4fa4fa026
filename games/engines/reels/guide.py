"""The rules of a machine with reel strips, in words."""

from games.engines.reels.rules import MOST_SPINS, FreeSpins, Rules
from games.sdk import Topic, number
from games.sdk import gettext as _


def topics(rules: Rules) -> list[Topic]:
    found = [Topic(_("How to play"), _play(rules)), _paytable(rules)]
    if rules.wild:
        found.append(Topic(_("Wilds"), _wilds(rules, rules.wild)))
    if rules.scatter.symbol:
        found.append(_scatters(rules, rules.scatter.symbol))
    if rules.cascade:
        found.append(Topic(_("Cascades"), _cascades(rules.cascade)))
    if rules.free_spins:
        found.append(Topic(_("Free spins"), _free_spins(rules.free_spins)))
    cap = _("{stakes} stakes. A round that has won so much ends there.").format(stakes=number(rules.max_win))
    return [*found, Topic(_("The most that a round pays"), (cap,))]


def icon(rules: Rules) -> str:
    return next(iter(rules.symbols.values())).icon or "🎰"


def bet_in_words(rules: Rules, bet: str) -> str:
    return _("Bought free spins") if bet == "buy" else _("A spin")


def _play(rules: Rules) -> tuple[str, ...]:
    size = _(
        "There are {reels} reels, and {rows} rows. Each reel is a fixed strip of symbols, and is as likely to stop at "
        "any one as at another. Your stake counts as {credits} credits."
    ).format(reels=rules.reels, rows=rules.rows, credits=number(rules.credits))
    if rules.lines:
        wins = _(
            "Each of the {lines} lines wins with a run of one symbol, from the first reel on. A line pays only its "
            "best win, and the lines' wins add up."
        ).format(lines=len(rules.lines))
    else:
        wins = _(
            "There are {ways} ways to win. A symbol wins when it shows anywhere on neighbouring reels, from the first "
            "on. It pays once for each way to take one of it from each of those reels."
        ).format(ways=number(rules.rows**rules.reels))
    return size, wins


def _paytable(rules: Rules) -> Topic:
    lengths = range(min(min(symbol.pays) for symbol in rules.paying), rules.reels + 1)
    heading = (_("Symbol"), *(_("{length} in a row").format(length=length) for length in lengths))
    pays = ((_(symbol.name), *(_amount(symbol.pays.get(length)) for length in lengths)) for symbol in rules.paying)
    return Topic(_("Paytable"), (_("In credits."),), (heading, *pays))


def _wilds(rules: Rules, wild: str) -> tuple[str, ...]:
    sentences = {
        _("{symbol} stands for any symbol."): not rules.scatter.symbol,
        _("{symbol} stands for any symbol but the scatter."): rules.scatter.symbol,
        _("A win in which it does so is multiplied by {multiplier}, once."): rules.wild_multiplier > 1,
        _("Wilds that begin a line pay as a run of their own, if that is more."): rules.symbols[wild].pays,
    }
    text = " ".join(sentence for sentence, applies in sentences.items() if applies)
    return (text.format(symbol=_(rules.symbols[wild].name), multiplier=rules.wild_multiplier),)


def _scatters(rules: Rules, symbol: str) -> Topic:
    counts = sorted({*rules.scatter.pays, *rules.scatter.spins})
    rows = ((_("{count} or more").format(count=count), *map(_amount, rules.scatter.award(count))) for count in counts)
    text = _("{symbol} counts anywhere on the reels.").format(symbol=_(rules.symbols[symbol].name))
    return Topic(_("Scatters"), (text,), ((_("Scatters"), _("Stakes"), _("Free spins")), *rows))


def _cascades(multipliers: tuple[int, ...]) -> tuple[str, ...]:
    falling = _(
        "Winning symbols go, the rest fall, and the strip slides down to fill each reel. "
        "That is repeated until nothing wins."
    )
    rising = _("The steps' wins are multiplied by {multipliers} in turn, and later ones as the last.")
    return falling, *[rising.format(multipliers=", ".join(f"×{each}" for each in multipliers))] * (max(multipliers) > 1)


def _free_spins(bonus: FreeSpins) -> tuple[str, ...]:
    buy = bonus.buy
    paragraphs = {
        _("They are played at the same stake, up to {most} in a round, which is paid after the last."): True,
        _("Every win in them is multiplied by {multiplier}."): bonus.multiplier > 1,
        _("They have reel strips of their own."): bonus.strips,
        _("Scatters in them win more free spins."): bonus.retrigger,
        _("Scatters in them win no more free spins."): not bonus.retrigger,
        _(
            "Where it is offered, {spins} free spins can be bought for {cost} stakes. "
            "Wins in those spins are worked out from your normal stake, not from the price that you paid."
        ): buy,
    }
    values = {"most": number(MOST_SPINS), "multiplier": bonus.multiplier}
    values |= {"spins": buy.spins, "cost": number(buy.cost)} if buy else {}
    return tuple(text.format_map(values) for text, applies in paragraphs.items() if applies)


def _amount(count: int | None) -> str:
    return number(count) if count else "–"
