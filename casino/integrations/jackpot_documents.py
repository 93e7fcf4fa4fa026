"""The `jackpots` of a brand's file: reading them against those that the brand has, and writing those as a file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from casino.core.documents import quote
from casino.players.models import Brand
from games.jackpots import queries
from games.jackpots.changes import Wanted
from games.jackpots.models import TERMS, Jackpot
from games.jackpots.terms import LONGEST_ODDS, MOST_JACKPOTS, PARTS_OF_A_COIN
from games.rules import offerings
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import Published
from games.sdk.reading import Node, report_repeats
from games.sdk.ruleset import SLUG

LONGEST_NAME = 40
MOST_GAMES = 10_000


def read(node: Node, brand: Brand, published: Mapping[str, Published]) -> Wanted:
    """Read the list for a brand as it is about to be saved, and note its problems on the node."""
    saved = {each.slug: each for each in Jackpot.objects.filter(brand=brand.slug).select_related("heir")}
    entries = node.items(0, 2 * MOST_JACKPOTS)
    report_repeats([each["slug"] for each in entries], "Each jackpot needs its own slug")
    places = {str(each["slug"].value): each for each in entries}
    endings = [each for each in entries if each["moved_to"].present]
    running = [_jackpot(each, brand, saved, published) for each in entries if not each["moved_to"].present]
    if len(running) > MOST_JACKPOTS:
        node.report(f"A brand can have at most {MOST_JACKPOTS} jackpots at one time.")
    for place, jackpot in enumerate(running):
        jackpot.place = place
    heirs = dict(_ending(each, saved, {jackpot.slug: jackpot for jackpot in running}) for each in endings)
    for slug in (slug for slug, jackpot in saved.items() if not jackpot.heir and slug not in places):
        node.report(
            f"The jackpot {slug} cannot simply be left out, because its contributions belong to the players. "
            "To end it, keep it listed, and name another in its currency to move them to (`moved_to` in a file)."
        )
    if not node.problems:  # which are those of the whole file
        for game in dict.fromkeys(game for jackpot in running for game in jackpot.games):
            try:
                with calling_engine(game):
                    for jackpot, reason in offerings.unfit_jackpots(brand, published[game].ruleset, running):
                        places[jackpot.slug].report(reason)
            except OutOfOrder as fault:
                if _changes_jackpots_of(game, brand, running):
                    node.report(f"The jackpots on {game} cannot be checked while it is out of order. {fault.cause}")
    return Wanted(running, heirs)


def document_of(brand: Brand) -> list[dict[str, Any]]:
    """Return a saved brand's jackpots, each with the terms that were last asked for."""
    return [
        {name: getattr(jackpot, name) for name in ("slug", "name", "currency", "games")}
        | {name: getattr(jackpot.latest_terms, name) for name in TERMS}
        for jackpot in queries.running(brand.slug)
    ]


def _changes_jackpots_of(game: str, brand: Brand, wanted: Sequence[Jackpot]) -> bool:
    """Return whether saving would change anything on which the checks of this game's jackpots depend."""

    def facts(of_brand: Brand, jackpots: Iterable[Jackpot]) -> object:
        terms = {(each.currency, each.latest_terms) for each in jackpots if game in each.games}
        return terms, of_brand.stakes, of_brand.games is None or game in of_brand.games

    saved = Brand.objects.filter(slug=brand.slug).first()
    return not saved or facts(saved, queries.running(brand.slug)) != facts(brand, wanted)


def _jackpot(node: Node, brand: Brand, saved: Mapping[str, Jackpot], published: Mapping[str, Published]) -> Jackpot:
    """Return a jackpot as it is to be saved. One that exists keeps its terms until its next win."""
    node.fields("slug", "name", "currency", "games", *TERMS)
    if (slug := node["slug"].text()) and not SLUG.fullmatch(slug):
        node["slug"].report(f"Must be lower-case letters, digits and hyphens, such as mega, not {quote(slug)}.")
    currency = node["currency"].one_of(*(str(each["code"]) for each in brand.currencies))
    terms = {
        "contribution": node["contribution"].integer(0, PARTS_OF_A_COIN - 1),
        "reset": node["reset"].integer(0, LONGEST_ODDS),
        "one_in": node["one_in"].integer(2, LONGEST_ODDS),
    }
    if node.sound and not (terms["contribution"] or terms["reset"]):
        node.report("With no contribution and no reset, the jackpot would never pay anything.")
    jackpot = saved.get(slug) or Jackpot(slug=slug, currency=currency, games=[], **terms)
    if jackpot.heir:
        node["slug"].report(f"The jackpot {slug} has ended, and rounds still name it. Choose another slug.")
    elif node["currency"].sound and currency != jackpot.currency:
        node["currency"].report(f"The jackpot {slug} is in {jackpot.currency}, and that can never change.")
    games = []
    for entry in node["games"].items(1, MOST_GAMES):
        is_offered = (game := entry.text()) in published and offerings.offers(brand, published[game])
        if game and not is_offered and game not in jackpot.games:  # A game can leave the brand and keep its jackpots.
            entry.report(f"{quote(game)} is not among the brand's games.")
        games.append(game)
    jackpot.name, jackpot.games = node["name"].text(LONGEST_NAME), list(dict.fromkeys(games))
    jackpot.after_next_win = None if terms == {name: getattr(jackpot, name) for name in TERMS} else terms
    return jackpot


def _ending(node: Node, saved: Mapping[str, Jackpot], running: Mapping[str, Jackpot]) -> tuple[str, str]:
    """Return the slugs of a jackpot that is to end and of its heir. An ending that has been made may stay listed."""
    node.fields("slug", "moved_to")
    slug, heir = node["slug"].text(), node["moved_to"].text()
    if not node.sound:
        return slug, heir
    if not (jackpot := saved.get(slug)):
        node["slug"].report(f"The brand has no jackpot {quote(slug)}.")
    elif jackpot.heir:
        if jackpot.heir.slug != heir:
            node["moved_to"].report(f"The jackpot {slug} has already been moved to {jackpot.heir.slug}.")
    elif heir not in running or running[heir].currency != jackpot.currency:
        node["moved_to"].report(f"Must be a jackpot in {jackpot.currency} that goes on, not {quote(heir)}.")
    return slug, heir
