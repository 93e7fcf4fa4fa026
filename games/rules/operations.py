"""Publishing rules, and an operator's switches on a game."""

from datetime import datetime

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import QuerySet

from casino.core import documents, staff_log
from casino.core.notifications import notify, table_channel
from casino.players.brands import lock_brands
from casino.players.house import change_house_settings
from games.books import store
from games.rules import offerings, prices, stored_simulations
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Calculation, Game, RulesVersion
from games.rules.queries import document_of, without_engines
from games.sdk import ruleset
from games.sdk.contract import explained
from games.sdk.reading import Problem
from games.sdk.registry import installed
from games.sdk.ruleset import InvalidRules, Ruleset
from games.sdk.spins import live_game
from games.tables.models import Table
from games.tables.operations import due_from


def publish(*, document: object, staff: str, reason: str = "", now: datetime) -> tuple[RulesVersion, bool]:
    """Make the document its game's current version. Returns that version, and whether it is new."""
    return publish_checked(rules=ruleset.check(document), staff=staff, reason=reason, now=now)


def publish_checked(*, rules: Ruleset, staff: str, reason: str = "", now: datetime) -> tuple[RulesVersion, bool]:
    with transaction.atomic():
        games = Game.objects.select_for_update(no_key=True)
        new_game = {"kind": rules.engine.kind, "shows_returns": rules.engine.shows_returns}
        game, _ = games.get_or_create(slug=rules.slug, defaults=new_game)
        lock_brands()
        require_same_game(rules)
        require_books_imported(rules)
        if rules.engine.table:
            live = live_game(rules)
            timings = {"betting_seconds": live.betting_seconds, "settled_seconds": live.settled_seconds}
            Table.objects.get_or_create(game=game, defaults={"due_at": now, **timings})
        current = game.versions.order_by("number").last()
        if current and current.rules_hash == rules.hash:
            return current, False
        offerings.require_fit_for_brands(rules)
        Game.objects.filter(slug=game.slug).update(variant_of=rules.variant_of)
        version = game.versions.create(
            number=current.number + 1 if current else 1,
            rules_hash=rules.hash,
            document=documents.canonical(rules.document).decode(),
            published_at=now,
        )
        prices.lock(rules.hash)
        if not rules.find_price:
            prices.keep(rules, now)
        stored_simulations.ask_for(rules, now)
        staff_log.record(
            staff=staff,
            action="Published rules",
            subject=game.slug,
            reason=reason,
            before=_described(current) if current else None,
            after=_described(version),
            now=now,
        )
    return version, True


def require_same_game(rules: Ruleset) -> None:
    """Refuse rules that would change their game's kind, or whose `variant_of` cannot be so."""
    game = Game.objects.filter(slug=rules.slug).first()
    if game and game.kind != rules.engine.kind:
        message = f"{game.slug} is a {game.kind} game, and a game keeps its kind. Choose another slug."
        raise InvalidRules([Problem(("kind",), message)])
    if problem := _problem_as_variant(rules, game):
        raise InvalidRules([Problem(("variant_of",), problem)])


def require_books_imported(rules: Ruleset) -> None:
    """Refuse rules whose figures and hashes are not exactly what importing their books gave."""
    missing = store.not_imported([mode.content for mode in rules.book_modes])
    message = (
        "No books with this content are stored here. Run `casino books import`, and leave `content` as it prints it."
    )
    if places := [place for place, mode in enumerate(rules.book_modes) if mode.content in missing]:
        raise InvalidRules([Problem(("modes", place, "content"), message) for place in places])


def _problem_as_variant(rules: Ruleset, game: Game | None) -> str | None:
    if not rules.variant_of:
        if game and game.variant_of:
            return (
                f"{game.slug} is a variant of {game.variant_of}. Without this field, every brand would be offered it."
            )
        return None
    if rules.variant_of == rules.slug:
        return "A variant needs a slug of its own."
    if not (original := Game.objects.filter(slug=rules.variant_of).first()):
        return f"No published game has the slug {rules.variant_of}."
    if original.kind != rules.engine.kind:
        return f"{original.slug} is a {original.kind} game, and a variant must be of the same kind."
    if original.variant_of:
        return f"{original.slug} is itself a variant. Name {original.variant_of} instead."
    if variant := Game.objects.filter(variant_of=rules.slug).first():
        return f"{rules.slug} cannot become a variant, because {variant.slug} is a variant of it."
    return None


def publish_shipped(*, now: datetime) -> tuple[list[RulesVersion], list[str]]:
    """Publish the installed games' own rules, unless they ever were: those are the operator's now.

    Also returns what is wrong with any that could not be, since one package's fault must not stop the others.
    """
    versions, problems = [], []
    for kind, package in installed().packages.items():
        for file in package.documents("shipped"):
            if not Game.objects.filter(slug=file.name.removesuffix(".json"), kind=kind).exists():
                try:
                    versions.append(
                        publish_checked(rules=ruleset.shipped(file, kind), staff=staff_log.COMMAND_LINE, now=now)[0]
                    )
                except DatabaseError:
                    raise
                except InvalidRules as error:
                    problems.append(f"{file} was not published. {error}")
                except Exception as error:
                    problems.append(f"{file} was not published. {explained(error)}")
    return versions, problems


def with_stale_prices() -> QuerySet[RulesVersion]:
    """Return the published versions of installed games that have no price from their engine as it is now."""
    current = Calculation.objects.filter(code_hash__in=[prices.code_hash(kind) for kind in installed().engines])
    return RulesVersion.objects.exclude(game__in=without_engines()).exclude(rules_hash__in=current.values("key"))


def price_published(*, now: datetime) -> list[str]:
    """Price the versions whose prices are missing or stale, and return what went wrong."""
    problems = []
    for version in with_stale_prices().defer("document"):
        try:
            with calling_engine(version.game_id):
                prices.keep(ruleset.read(document_of(version.rules_hash)), now)
        except OutOfOrder as fault:
            problems.append(f"{version} could not be priced. {fault.cause}")
    return problems


def set_enabled(*, slug: str, enabled: bool, staff: str, reason: str, now: datetime) -> None:
    """Enable or disable a game. A disabled game takes no new bets, but its open rounds still finish."""
    _switch(slug, "enabled", enabled, "Enabled a game" if enabled else "Disabled a game", staff, reason, now)
    if enabled:
        due_from(now, game=slug)


def set_all_stopped(*, stopped: bool, staff: str, reason: str, now: datetime) -> None:
    """Stop or resume all play. Stopping acts as if every game were disabled, but changes no game's own switch."""
    action = "Stopped all play" if stopped else "Resumed play"
    change_house_settings(changes={"play_stopped": stopped}, staff=staff, reason=reason, now=now, action=action)
    if not stopped:
        due_from(now)
    for slug in Table.objects.values_list("game", flat=True):
        notify(table_channel(slug))


def set_shows_returns(*, slug: str, shown: bool, staff: str, reason: str, now: datetime) -> None:
    action = "Showed a game's returns" if shown else "Hid a game's returns"
    _switch(slug, "shows_returns", shown, action, staff, reason, now)


def _switch(slug: str, field: str, on: bool, action: str, staff: str, reason: str, now: datetime) -> None:
    game = Game.objects.filter(slug=slug)
    staff_log.change(game, {field: on}, staff=staff, action=action, subject=slug, reason=reason, now=now)
    notify(table_channel(slug))


def _described(version: RulesVersion) -> dict[str, object]:
    return {"version": version.number, "rules_hash": version.rules_hash}
