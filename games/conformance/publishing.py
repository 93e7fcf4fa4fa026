"""Checking that a published game can be shown: on its rules page, in the API and on its PAR sheet.

Everything here starts from the rules and the price as a server would read them back, and calls the server's own code.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from gettext import GNUTranslations
from io import BytesIO

from casino.core.documents import canonical
from games.rules import figures, workbook
from games.sdk.contract import EngineError, explained
from games.sdk.registry import installed
from games.sdk.ruleset import Ruleset, read
from games.sdk.sheet import Sheet
from games.sdk.strings import Language, translating


def as_published(rules: Ruleset) -> Ruleset:
    """Return the rules as a server has them after publishing, which stores the document with its keys sorted."""
    return read(json.loads(canonical(rules.document)), lambda _: rules.price)


def check_pages(rules: Ruleset) -> Iterator[str]:
    yield from _impossible_figures(rules.sheet)
    pages: dict[str, Callable[[Ruleset], None]] = {
        "The rules page": _make_rules_page,
        **{f"The rules page in {name}": partial(_translate_rules_page, data) for name, data in _catalogues(rules)},
        "The API's description of the game": _make_api_answer,
        "The PAR sheet": _make_par_sheet,
    }
    for name, make in pages.items():
        try:
            make(rules)
        except Exception as error:
            yield f"{name} cannot be made. {explained(error)}"


def _impossible_figures(sheet: Sheet) -> Iterator[str]:
    """Yield the faults of a sheet that has the right types, but that no game could have."""
    if not sheet.bets:
        yield "The sheet has no bets."
    for name, count in Counter(bet.bet for bet in sheet.bets).items():
        if count > 1:
            yield f"The sheet has {count} bets named {name}. Give each bet a name of its own."
    for bet in sheet.bets:
        chances = {"hit_rate": bet.hit_rate, "top_award.chance": bet.top_award.chance if bet.top_award else None}
        for name, chance in chances.items():
            if chance is not None and not 0 <= chance <= 1:
                yield f"The `{name}` of the bet {bet.bet} is {chance}. A chance must be from 0 to 1."
        if bet.variance is not None and bet.variance < 0:
            yield f"The `variance` of the bet {bet.bet} is negative."
    for breakdown in sheet.breakdowns:
        if not breakdown.rows:
            yield f"The breakdown {breakdown.title!r} has no rows. Leave it out of the sheet."


def _make_rules_page(rules: Ruleset) -> None:
    engine = rules.engine
    topics = list(engine.guide(rules.rules))
    for topic in topics:
        if isinstance(topic.paragraphs, str):
            raise EngineError(f"The paragraphs of {topic.title!r} must be a tuple of strings. Is a comma missing?")
    returns = figures.returns(rules, figures.Pace.of(rules), partial(engine.bet_in_words, rules.rules))
    canonical([topics, engine.default_in_words(rules.rules), figures.accuracy(rules), returns])


def _translate_rules_page(catalogue: bytes, rules: Ruleset) -> None:
    with translating(Language(GNUTranslations(BytesIO(catalogue)))):
        _make_rules_page(rules)


def _catalogues(rules: Ruleset) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the compiled catalogue of each language that the game is translated into."""
    folder = installed().packages[rules.engine.kind].folder / "locale"
    for language in sorted(folder.iterdir(), key=str) if folder.is_dir() else ():
        if (file := language / "LC_MESSAGES" / "game.mo").is_file():
            yield language.name, file.read_bytes()


def _make_api_answer(rules: Ruleset) -> None:
    engine = rules.engine
    for stake in (rules.stakes.allowed[0], rules.stakes.allowed[-1]):
        jackpots = list(engine.jackpots(rules.rules, stake).items())
        canonical([engine.icon(rules.rules), jackpots, figures.bet_figures(rules, figures.Pace.of(rules, stake))])


def _make_par_sheet(rules: Ruleset) -> None:
    pace = figures.Pace.of(rules)
    canonical([figures.tables(rules, pace), figures.for_designers(rules, pace), figures.breakdown_figures(rules)])
    workbook.par_sheet(rules, pace, {})
