"""`casino books import`: what it stores and prints, and each way in which a folder can be wrong."""

import hashlib
import io
import json
from fractions import Fraction

import pytest
import zstandard
from django.core.management import call_command

from casino.core import clock
from casino.core.usage import UsageError
from examples.books.write_books import write_example, write_folder
from games.books import sources
from games.books.models import BookFile, ImportedMode
from games.rules.operations import publish
from games.sdk import ruleset
from games.sdk.ruleset import InvalidRules
from tests.support.books import ANTE, BASE, MODES, book, imported, run_import

pytestmark = pytest.mark.usefixtures("casino")

SMALL = {"base": (1.0, [book(1, 5, 0), book(2, 3, 100), book(3, 2, 320)])}
BOOKS, WEIGHTS = "books_base.jsonl.zst", "lookUpTable_base_0.csv"


def rewrite(file, change):
    if file.suffix == ".zst":
        with zstandard.open(file) as stream:
            text = stream.read()
        file.write_bytes(zstandard.compress(change(text)))
    else:
        file.write_bytes(change(file.read_bytes()))


def problems_of(folder):
    status, output, errors = run_import(folder)
    assert (status, output, BookFile.objects.count(), ImportedMode.objects.count()) == (1, "", 0, 0)
    return errors


def test_the_sheet_is_exact_for_each_mode(tmp_path):
    rules = ruleset.check(imported(tmp_path))
    assert [bet.bet for bet in rules.sheet.bets] == ["base", "Ante", "bonus"]
    for bet, (cost, books) in zip(rules.sheet.bets, MODES.values(), strict=True):
        total = sum(each.weight for each in books)
        endings = [(Fraction(each.weight, total), Fraction(each.pay100, 100) / Fraction(cost)) for each in books]
        rtp, top = sum(chance * pays for chance, pays in endings), max(pays for _, pays in endings)
        assert (bet.rtp, bet.variance) == (rtp, sum(chance * (pays - rtp) ** 2 for chance, pays in endings))
        assert bet.hit_rate == sum(chance for chance, pays in endings if pays)
        assert (bet.top_award.pays, bet.top_award.chance) == (top, sum(c for c, pays in endings if pays == top))
    assert sum(each.weight for each in BASE) > 2**63


def test_the_example_returns_what_its_reels_do(tmp_path):
    write_example(tmp_path)
    status, document, errors = run_import(tmp_path)
    three, pairs = 2 * 27 * 500 + 8 * 2000 + 5000 + 10_000, 220 * (2 * 9 * 7 + 4 * 8 + 2 * 9)
    returns = [bet.rtp for bet in ruleset.check(json.loads(document)).sheet.bets]
    assert (status, errors, returns) == (0, "", [Fraction(three + pairs, 100_000), Fraction(1980 + 2800, 5000)])


@pytest.mark.parametrize(
    ("cost", "pay100", "stake"),
    [
        (1.0, 100, {"min": 10, "max": 10_000, "step": 1}),
        (1.0, 90, {"min": 10, "max": 10_000, "step": 10}),
        (1.0, 97, {"min": 100, "max": 10_000, "step": 100}),
        (1.25, 120, {"min": 20, "max": 10_000, "step": 20}),
    ],
)
def test_the_step_is_the_smallest_at_which_every_cost_and_payout_is_whole(tmp_path, cost, pay100, stake):
    assert imported(tmp_path, {"base": (cost, [book(0, 99, pay100), book(1, 1, 0)])})["stake"] == stake


def test_the_same_content_has_the_same_rules_and_is_stored_once_however_it_was_saved(tmp_path):
    document, files = imported(tmp_path), BookFile.objects.count()
    rows = "".join(f"{each.id},{each.weight},{each.pay100}\n" for each in BASE)
    assert document["modes"][0]["content"]["weights_sha256"] == hashlib.sha256(rows.encode()).hexdigest()
    assert len(json.dumps(document)) < 3000

    books = [{"payoutMultiplier": each.pay100, "note": 1, "events": each.events, "id": each.id} for each in BASE[::-1]]
    lines = [json.dumps(each, sort_keys=True, ensure_ascii=False, separators=(" , ", ":")) for each in books]
    text = ("\ufeff" + "\r\n\r\n".join(lines)).encode()
    (tmp_path / BOOKS).write_bytes(zstandard.compress(text[:5000], 19) + zstandard.compress(text[5000:]))
    (tmp_path / WEIGHTS).write_text(rows.replace(",", "; ").replace("\n", "\r\n") + "\r\n", encoding="utf-16")
    assert (json.loads(run_import(tmp_path)[1]), BookFile.objects.count()) == (document, files)

    other_weights = imported(tmp_path, {"Ante": (1.25, [ANTE[0]._replace(weight=2), ANTE[1]._replace(weight=5)])})
    assert other_weights["modes"][0]["content"]["by_id"] == document["modes"][1]["content"]["by_id"]
    assert BookFile.objects.count() == files + 1


BREAKS = {
    "a payout that disagrees": (
        BOOKS,
        b": 320",
        b": 330",
        f"{BOOKS}, line 3: The payoutMultiplier of book 3 is 330, but line 3 of {WEIGHTS} has 320.",
    ),
    "a book with no row": (BOOKS, b'"id": 2', b'"id": 8', f"{BOOKS}, line 2: {WEIGHTS} has no row with the id 8."),
    "a row with no book": (WEIGHTS, b"3,2", b"4,0,0\n3,2", f"{WEIGHTS}, line 3: {BOOKS} has no book with the id 4."),
    "a repeated book": (BOOKS, b'"id": 3', b'"id": 1', f"{BOOKS}, line 3: The id 1 is repeated. Line 1 has it too."),
    "a repeated row": (WEIGHTS, b"3,2", b"1,2", f"{WEIGHTS}, line 3: The id 1 is repeated. Line 1 has it too."),
    "weights that overflow": (WEIGHTS, b"2,3,", b"2,%d," % (2**64 - 5), f"{WEIGHTS}, line 2: The weights overflow"),
    "a weight that is too large": (WEIGHTS, b"2,3,", b"2,%d," % 2**64, f"{WEIGHTS}, line 2: An id and a weight must"),
    "a rounded weight": (WEIGHTS, b"2,3,", b"2,5.3E+16,", f"{WEIGHTS}, line 2: Its three values must be whole"),
    "a negative weight": (WEIGHTS, b"2,3,", b"2,-3,", f"{WEIGHTS}, line 2: Its three values must be whole"),
    "a header": (WEIGHTS, b"1,5,", b"id,weight,pay\n1,5,", "The file takes no header."),
    "a row that is cut off": (WEIGHTS, b",320\n", b"", f"{WEIGHTS}, line 3: A row must be `id,weight,pay100`"),
    "a book that is not JSON": (BOOKS, b'"id": 2', b'"id" 2', f"{BOOKS}, line 2: It is not a whole book."),
    "a book that is not UTF-8": (BOOKS, b"S2", b"S\xe9", f"{BOOKS}, line 2: It is not a whole book."),
    "a book with no payout": (BOOKS, b'"payoutMultiplier": 100', b'"pay": 100', "field `payoutMultiplier`"),
    "deep events": (
        BOOKS,
        b'"book": 2',
        b'"book": ' + b"[" * 9 + b"]" * 9,
        "line 2: Its events are nested more than 10",
    ),
    "endless nesting": (BOOKS, b'"book": 2', b'"book": ' + b"[" * 10**5, f"{BOOKS}, line 2: It is not a whole book."),
    "a path upwards": (
        "index.json",
        WEIGHTS.encode(),
        b"../secret.csv",
        'weights: "../secret.csv" is outside the folder',
    ),
    "an absolute path": ("index.json", BOOKS.encode(), b"/etc/hostname", "is outside the folder"),
    "a missing file": ("index.json", BOOKS.encode(), b"gone", 'modes[0].events: The folder has no file "gone".'),
    "a cost of nothing": ("index.json", b"1.0", b"0", "modes[0].cost: Must be a decimal above 0"),
    "a cost in quotes": ("index.json", b"1.0", b'"1.0"', "modes[0].cost: Must be a number with no quotes"),
    "a name with spaces": ("index.json", b'"base"', b'" base "', "modes[0].name: Must be printable text"),
    "an empty id": (
        WEIGHTS,
        b"2,3,",
        b",3,",
        'line 2: Its three values must be whole numbers in plain digits, not ",3',
    ),
    "no cost": ("index.json", b'"cost"', b'"price"', "modes[0].cost: This field is required."),
}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_problem_is_named_with_its_file_and_line_and_nothing_is_stored(tmp_path, fault):
    file, old, new, message = BREAKS[fault]
    write_folder(tmp_path, SMALL)
    rewrite(tmp_path / file, lambda text: text.replace(old, new, 1))
    assert message in problems_of(tmp_path)


def test_a_problem_in_a_later_mode_undoes_the_earlier_ones(tmp_path, monkeypatch):
    monkeypatch.setattr("games.books.store.BYTES_IN_A_BATCH", 1000)
    write_folder(tmp_path, MODES | {"last": (1.0, [book(0, 0, 0)])})
    assert "lookUpTable_last_0.csv: Every weight is 0" in problems_of(tmp_path)


def test_two_modes_may_not_differ_only_in_case(tmp_path):
    write_folder(tmp_path, SMALL | {"BASE": SMALL["base"]})
    assert 'modes[1].name: Another mode is named "BASE"' in problems_of(tmp_path)


def test_a_link_cannot_leave_the_folder(tmp_path):
    write_folder(folder := tmp_path / "game", SMALL)
    (folder / WEIGHTS).rename(tmp_path / WEIGHTS), (folder / WEIGHTS).symlink_to(tmp_path / WEIGHTS)
    assert "is outside the folder" in problems_of(folder)


@pytest.mark.parametrize("kept", [0, 0.5, -1], ids=["nothing", "half", "all but a byte"])
def test_a_file_that_is_cut_off_is_not_taken_for_a_shorter_one(tmp_path, kept):
    write_folder(tmp_path, {"base": MODES["base"]})
    whole = (tmp_path / BOOKS).read_bytes()
    (tmp_path / BOOKS).write_bytes(whole[: kept if kept < 0 else int(kept * len(whole))])
    errors = problems_of(tmp_path)
    assert ("has 1 problem:" in errors, f"{BOOKS}, line" in errors, "is cut off here" in errors) == (True, True, True)


def test_a_file_that_is_not_compressed_is_told_so(tmp_path):
    write_folder(tmp_path, SMALL)
    (tmp_path / BOOKS).write_text('{"id": 1}\n')
    assert "is not compressed with zstd" in problems_of(tmp_path)


@pytest.mark.parametrize(
    ("filler", "message"),
    [(b" ", "at most 2 MiB"), (b"\n", "blank lines"), (b"x\n", "There may be more problems than these.")],
)
def test_a_file_that_unpacks_to_gigabytes_is_refused_near_its_start(tmp_path, monkeypatch, filler, message):
    write_folder(tmp_path, SMALL)
    (tmp_path / BOOKS).write_bytes(zstandard.compress(filler * (1 << 22)) * 5000)
    unpacked, honest = [], sources._unpacked
    monkeypatch.setattr(
        sources, "_unpacked", lambda file: (unpacked.append(len(each)) or each for each in honest(file))
    )
    assert message in problems_of(tmp_path)
    assert sum(unpacked) <= 64 << 20


def test_there_is_a_limit_on_what_a_file_unpacks_to_in_all(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MOST_UNPACKED_GIBIBYTES", 0)
    write_folder(tmp_path, SMALL)
    assert "may unpack to at most 0 GiB" in problems_of(tmp_path)


@pytest.mark.parametrize(
    "flag", ["--slug=Bad Slug", "--front-end=javascript:alert(1)", "--front-end=https://a.example/#x"]
)
def test_a_bad_flag_is_refused_before_anything_is_read(tmp_path, flag):
    with pytest.raises(UsageError, match=flag.partition("=")[0]):
        run_import(tmp_path / "no such folder", flag)


def test_books_that_return_too_much_are_stored_with_a_warning_and_cannot_be_published(tmp_path):
    write_folder(tmp_path, {"base": (1.0, [book(0, 1, 100)])})
    status, document, errors = run_import(tmp_path)
    assert (status, "It must return under 100%" in errors) == (0, True)
    with pytest.raises(InvalidRules):
        publish(document=json.loads(document), staff="tests", now=clock.now())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document["modes"][1]["content"].update(top_weight="2"), "No books with this content"),
        (lambda document: document["modes"][1]["content"].update(by_id="0" * 64), "No books with this content"),
        (lambda document: document["modes"][1]["content"].update(squares=1), r"modes\[1\].content: Expected `str`"),
        (lambda document: document["stake"].update(step=5), "the mode Ante would cost part of a coin"),
        (lambda document: document["stake"].update(step=4), "the mode base could pay part of a coin"),
    ],
)
def test_rules_that_are_not_true_of_the_stored_books_are_refused(tmp_path, change, message):
    change(document := imported(tmp_path))
    with pytest.raises(InvalidRules, match=message):
        publish(document=document, staff="tests", now=clock.now())


def test_importing_a_published_game_again_keeps_what_was_set_for_it(tmp_path):
    first = imported(tmp_path, MODES, "--front-end=https://games.example/") | {
        "stake": {"min": 40, "max": 80, "step": 40}
    }
    publish(document=first, staff="tests", now=clock.now())
    again = imported(tmp_path, {"Ante": MODES["Ante"]})
    assert again == first | {"modes": first["modes"][1:2]}
    assert imported(tmp_path, {"base": (1.0, [book(0, 1, 97)])})["stake"]["step"] == 100


def test_the_document_is_json_on_a_terminal_that_has_only_ascii(tmp_path):
    write_folder(tmp_path, SMALL)
    output = io.TextIOWrapper(io.BytesIO(), "ascii", errors="backslashreplace", write_through=True)
    call_command("books", "import", str(tmp_path), "--slug=studio", "--name=Maë 🎰", stdout=output)
    assert json.loads(output.buffer.getvalue())["name"] == "Maë 🎰"
