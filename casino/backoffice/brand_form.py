"""The form for a brand. It is turned into the brand's file, so the command line and the admin have the same checks."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django import forms
from django.forms import BaseFormSet, formset_factory

from casino.backoffice.actions import Lines, ReasonForm
from casino.backoffice.amounts import AmountField, kind_of_number
from casino.core.documents import Unreadable
from casino.core.refusals import Invalid
from casino.integrations import brand_documents, jackpot_documents, logos
from casino.integrations.brand_files import InvalidBrand
from games.jackpots.terms import MOST_JACKPOTS
from games.sdk.reading import Problem
from ledger.currencies import Currency

MOST_GAME_STAKES = 200  # rows, which with the others stay within the number of fields that Django reads

_LABELS = {
    "slug": "Slug",
    "name": "Name",
    "time_zone": "Time zone",
    "currencies": "Currencies",
    "games": "Games",
    "categories": "Categories",
    "jackpots": "Jackpots",
    "origins": "Sites",
    "daily_bonus": "Daily coins",
    "theme": "Look",
    "webhook": "Webhook",
    "wallet": "Wallet",
}


class Words(Lines):
    """A list, with an entry on each line. Commas and spaces also separate entries."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3, "spellcheck": "false"}), **options)

    def clean(self, value: Any) -> list[str]:
        return re.findall(r"[^\s,]+", super().clean(value))

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value


class CurrencyRow(forms.Form):
    code = forms.CharField(max_length=10)
    decimals = forms.IntegerField(min_value=0, max_value=brand_documents.MOST_DECIMALS)
    min = AmountField(label="Lowest stake", required=False)
    max = AmountField(label="Highest stake", required=False)


class GameStakeRow(forms.Form):
    game = forms.CharField(max_length=50)
    code = forms.CharField(label="Currency", max_length=10)
    min = AmountField(label="Lowest stake")
    max = AmountField(label="Highest stake")


class CategoryRow(forms.Form):
    name = forms.CharField(max_length=brand_documents.MOST_CATEGORY_LENGTH)
    games = Words()


class WordsOnOneLine(Words):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value


class JackpotRow(forms.Form):
    slug = forms.CharField(max_length=50)
    name = forms.CharField(max_length=jackpot_documents.LONGEST_NAME)
    currency = forms.CharField(max_length=10)
    games = WordsOnOneLine()
    contribution = forms.DecimalField(label="Contribution, %", min_value=0, max_value=100, decimal_places=2)
    reset = AmountField()
    one_in = AmountField(label="Staked between wins")
    moved_to = forms.CharField(label="End, and move to", max_length=50, required=False)


# Each table's form, how many empty rows it shows, and how many rows it may have.
_TABLES: dict[str, tuple[type[forms.Form], int, int]] = {
    "currencies": (CurrencyRow, 2, brand_documents.MOST_CURRENCIES),
    "stakes": (GameStakeRow, 3, MOST_GAME_STAKES),
    "categories": (CategoryRow, 3, brand_documents.MOST_CATEGORIES),
    "jackpots": (JackpotRow, 2, MOST_JACKPOTS),
}


class BrandForm(ReasonForm):
    slug = forms.CharField(max_length=200)
    name = forms.CharField(max_length=200)
    time_zone = forms.CharField(max_length=200)
    every_game = forms.BooleanField(required=False)
    games = Words()
    origins = Words(label="Sites")
    daily_bonus = forms.BooleanField(required=False)
    bonus_buy = forms.BooleanField(required=False)
    accent = forms.CharField(label="Colour", required=False)
    logo = forms.FileField(required=False)
    remove_logo = forms.BooleanField(required=False)
    webhook = forms.CharField(required=False)
    wallet = forms.CharField(required=False)

    def clean_logo(self) -> str | None:
        if not (file := self.cleaned_data["logo"]):
            return None
        try:
            return logos.as_data_url(logos.from_bytes(file.read((logos.MOST_KIBIBYTES << 10) + 1)))
        except Unreadable as error:
            raise forms.ValidationError(str(error)) from None


def shown(document: dict[str, Any]) -> dict[str, Any]:
    """Return the template's context for a form that is filled in from a brand's file."""
    units = {each["code"]: Currency(each["code"], each["decimals"]) for each in document.get("currencies", ())}
    entries = [each if isinstance(each, dict) else {"slug": each} for each in document.get("games", ())]

    def in_units(code: str, stake: dict[str, int]) -> dict[str, object]:
        return {bound: units[code].in_units(amount) for bound, amount in stake.items()}

    rows = {
        "currencies": [each | in_units(each["code"], each.get("stake", {})) for each in document.get("currencies", ())],
        "stakes": [
            {"game": entry["slug"], "code": code, **in_units(code, stake)}
            for entry in entries
            for code, stake in entry.get("stake", {}).items()
        ],
        "categories": document.get("categories", []),
        "jackpots": [
            each
            | in_units(each["currency"], {name: each[name] for name in ("reset", "one_in")})
            | {"contribution": Decimal(each["contribution"]).scaleb(-2)}
            for each in document.get("jackpots", ())
        ],
    }
    return {
        "document": document,
        "listed_games": [entry["slug"] for entry in entries],
        "tables": {name: _table(name, initial=initial) for name, initial in rows.items()},
        "is_too_large": len(rows["stakes"]) > MOST_GAME_STAKES,
        "logo_kibibytes": logos.MOST_KIBIBYTES,
    }


def document_from(values: dict[str, Any], sent: Any, old_logo: str | None) -> dict[str, Any]:
    """Return the brand's file that a valid `BrandForm` describes. `sent` has the rows of its tables."""
    units, currencies = {}, []
    for label, row in _filled_rows("currencies", "Currency", sent):
        code = row["code"].upper()
        units[code] = Currency(code, row["decimals"])
        has_range = row["min"] is not None or row["max"] is not None
        currencies.append({"code": code, "decimals": row["decimals"]})
        if has_range:
            currencies[-1]["stake"] = _range(label, row, units[code])
    stakes: dict[str, dict[str, Any]] = {}
    for label, row in _filled_rows("stakes", "Stakes for one game, row", sent):
        game, code = row["game"], row["code"].upper()
        if values["every_game"] or game not in values["games"]:
            raise Invalid({label: [f"To have stakes of its own, {game} must be in the brand's own list of games."]})
        if code not in units:
            raise Invalid({label: [f"The brand has no currency {code}."]})
        if code in stakes.setdefault(game, {}):
            raise Invalid({label: [f"An earlier row already gives the stakes of {game} in {code}."]})
        stakes[game][code] = _range(label, row, units[code])
    if not (values["every_game"] or values["games"]):
        raise Invalid({"Games": ["Add at least one game, or offer every game."]})
    games = [
        {"slug": slug, "stake": stakes[slug]} if slug in stakes else slug for slug in dict.fromkeys(values["games"])
    ]
    theme = {"accent": values["accent"], "logo": values["logo"] or (None if values["remove_logo"] else old_logo)}
    return {
        **{name: values[name] for name in ("slug", "name", "time_zone", "origins", "daily_bonus", "bonus_buy")},
        "currencies": currencies,
        "games": None if values["every_game"] else games,
        "categories": [row for _, row in _filled_rows("categories", "Category", sent)],
        "jackpots": [_jackpot(label, row, units) for label, row in _filled_rows("jackpots", "Jackpot", sent)],
        "theme": {name: value for name, value in theme.items() if value},
        **{kind: {"url": values[kind]} if values[kind] else None for kind in ("webhook", "wallet")},
    }


def in_the_forms_words(invalid: InvalidBrand, document: dict[str, Any]) -> Invalid:
    """Return the problems of a file, each under the label of the part of the form that it came from."""
    errors: dict[str, list[str]] = {}
    for problem in invalid.problems:
        errors.setdefault(_label(problem, document), []).append(problem.message)
    return Invalid(errors)


def _label(problem: Problem, document: dict[str, Any]) -> str:
    match problem.path:
        case ("currencies", int(index), *_):
            return f"Currency {document['currencies'][index]['code']}"
        case ("categories", int(index), *_):
            return f"Category {document['categories'][index]['name']}"
        case ("jackpots", int(index), *_):
            return f"Jackpot {document['jackpots'][index]['slug']}"
        case ("games", _, "stake", *_):
            return "Stakes for one game"
    return _LABELS.get(str(problem.path[0]), problem.place)


def _table(name: str, **options: Any) -> "BaseFormSet[forms.Form]":
    form, extra, most = _TABLES[name]
    return formset_factory(form, extra=extra, max_num=most, absolute_max=most)(prefix=name, **options)


def _filled_rows(name: str, noun: str, sent: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield a label and the values of each row of a table that is not empty. A row is removed by emptying it."""
    table = _table(name, data=sent)
    if not table.management_form.is_valid():
        raise Invalid({noun: ["Part of the form is missing. Reload the page."]})
    for number, row in enumerate(table, 1):
        if not row.has_changed():
            continue
        if not row.is_valid():
            raise Invalid(
                {
                    f"{noun} {number}, {row[field].label.lower()}": list(map(str, errors))
                    for field, errors in row.errors.items()
                }
            )
        yield f"{noun} {number}", row.cleaned_data


def _range(label: str, row: dict[str, Decimal | None], currency: Currency) -> dict[str, int]:
    bounds = {}
    for bound in ("min", "max"):
        if (typed := row[bound]) is None:
            raise Invalid({label: ["Give both the lowest and the highest stake, or neither."]})
        if (amount := currency.in_smallest_units(typed)) is None or amount < 1:
            raise Invalid({label: [f"A stake in {currency.code} must be a {kind_of_number(currency)}, above zero."]})
        bounds[bound] = amount
    return bounds


def _jackpot(label: str, row: dict[str, Any], units: dict[str, Currency]) -> dict[str, Any]:
    if row["moved_to"]:
        return {"slug": row["slug"], "moved_to": row["moved_to"]}
    if not (currency := units.get(code := row["currency"].upper())):
        raise Invalid({label: [f"The brand has no currency {code}."]})
    amounts = {name: currency.in_smallest_units(row[name]) for name in ("reset", "one_in")}
    if None in amounts.values():
        raise Invalid({label: [f"An amount in {code} must be a {kind_of_number(currency)}."]})
    named = {"slug": row["slug"], "name": row["name"], "currency": code, "games": list(dict.fromkeys(row["games"]))}
    return named | {"contribution": int(row["contribution"] * 100), **amounts}
