"""The rules in words. What a book shows is its studio's own, so these say only how a book is drawn and paid."""

from games.engines.books.rules import Rules
from games.sdk import Topic, number
from games.sdk import gettext as _


def topics(rules: Rules) -> list[Topic]:
    play = (
        _(
            "Every round that this game can have was worked out in advance, and is called a book. When you bet, one "
            "book is drawn at random. Each book has a weight, and its chance is in proportion to that weight."
        ),
        _("A book pays a multiple of your base stake. Nothing that you do while it is shown changes what it pays."),
    )
    heading = (_("Mode"), _("Costs, in base stakes"), _("Books"), _("Top win, in base stakes"))
    modes = (
        (
            mode.name,
            number(float(mode.cost), ",.12g"),
            number(mode.content.books),
            number(mode.content.top_pay100 / 100, ",.12g"),
        )
        for mode in rules.modes
    )
    check = _(
        "The published document commits to every book and every weight, so none of them can change. The fairness page "
        "checks which book your seeds draw, and that you were shown that book."
    )
    return [
        Topic(_("How to play"), play),
        Topic(_("Modes"), (_("Each mode has its own cost, and its own books."),), (heading, *modes)),
        Topic(_("What you can check"), (check,)),
    ]


def default_in_words(rules: Rules) -> str:
    return _("A win that you have not collected by then is collected for you.")
