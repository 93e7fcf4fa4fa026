"""Reel strips from spreadsheets, as designers save and type them."""

import json

import pytest

from casino.core.documents import Unreadable
from games.rules import strips
from tests.support.play import command
from tests.support.reels import as_columns, machine
from tests.support.slots import shipped_document
from tests.support.spreadsheets import FILES, saved_by_libreoffice, workbook_of

STRIPS = machine()["strips"]
COLUMNS = as_columns(STRIPS, ",")
HEADINGS = "Reel 1,Reel 2,Reel 3,Reel 4,Reel 5\n"
ACCENTED = json.loads((FILES / "rules-with-accented-names.json").read_bytes())


def load(saved, document=None):
    """Return the strips, and the account of what was read."""
    raw = saved.encode() if isinstance(saved, str) else saved
    loaded, account = strips.load(document or machine(strips=None), "base", raw)
    return loaded["strips"], account


def reels(*columns):
    return [column.split() for column in columns]


SIX_STOPS = reels(
    "peony spark night willow comet rocket",
    "comet night spark peony willow rocket",
    "willow peony comet spark night rocket",
)
SAMPLES = {
    "strips-wrong-dimension.xlsx": SIX_STOPS,
    "strips-beside-a-table.csv": SIX_STOPS,
    "strips-padded.csv": [SIX_STOPS[0][:5], SIX_STOPS[1][:4], SIX_STOPS[2]],
    "strips-windows-1252.csv": reels(
        "peony comet night willow", "spark comet willow night", "chrysanthemum comet rocket comet"
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_designers_file_gives_every_stop(name):
    assert load((FILES / name).read_bytes(), ACCENTED)[0] == SAMPLES[name]


@pytest.mark.parametrize("file", saved_by_libreoffice("strips"), ids=lambda file: file.name)
def test_what_libreoffice_saves_is_read_and_the_rest_of_the_sheet_is_named(file):
    loaded, account = load(file.read_bytes(), ACCENTED)
    assert loaded == reels(
        "peony spark night willow comet", "comet night spark peony", "willow chrysanthemum comet spark night rocket"
    )
    assert account.endswith(
        'Rows passed over: 2 ("Hanabi, versão 2"), 12 ("Total"). '
        'Columns passed over: 2 ("Stop"), 7 ("Symbol"), 8 ("Count"), 9 ("Share").'
    )
    assert ('Sheets passed over: 2 ("Pays")' in account) == (file.suffix != ".csv")


READABLE = {
    "tabs": as_columns(STRIPS),
    "semicolons and a byte order mark": as_columns(STRIPS, ";").replace("\n", "\r\n").encode("utf-8-sig"),
    "some headings, in UTF-16": f"Reel 1\tReel 2\n{as_columns(STRIPS)}".encode("utf-16"),
    "a title, in capitals": f"Our strips\n\nR1,R2,R3,R4,R5\n{COLUMNS.upper()}\n,,,,\n",
    "a title of several cells above headings": f"Game,Ours,Version,2\n{HEADINGS}{COLUMNS}",
    "headings that are numbers": f"1,2,3,4,5\n{COLUMNS}",
    "headings from 0": f"Base reel_0,Base reel_1,Base reel_2,Base reel_3,Base reel_4\n{COLUMNS}",
    "spaces and empty lines": COLUMNS.replace(",", " , ").replace("\n", "\n\n"),
    "an empty column after each reel": COLUMNS.replace(",", ",,"),
    "stop numbers and notes": "".join(f",{stop},{line},note\n" for stop, line in enumerate(COLUMNS.splitlines())),
    "a note underneath": f"{HEADINGS}{COLUMNS}\nChecked on 3 March",
    "a workbook": workbook_of(Pays="a,5\nb,4", Reels=f"Reel 1,Reel 2\n{COLUMNS}"),
    "the sheet that is named": workbook_of(Other=COLUMNS.replace("a", "b"), Base_strips=COLUMNS),
}


@pytest.mark.parametrize("name", READABLE)
def test_strips_are_read_however_they_were_saved(name):
    assert load(READABLE[name])[0] == STRIPS


def test_reels_follow_their_headings_numbers():
    assert load("Reel 2,Reel 3,Reel 1\nb,c,a")[0] == reels("a", "b", "c")


def test_strips_may_be_typed_with_spaces():
    assert load("Reel 1  Reel 2  Reel 3\nb     a  a\nwild  c  -1")[0] == reels("b wild", "a c", "a")


def test_symbols_that_are_numbers_are_told_from_the_numbers_of_stops():
    document = machine(symbols=[{"id": str(number), "pays": {}} for number in range(1, 5)])
    assert load("Stop,A,B,C\n1,4,1,1\n2,4,2,3\n3,2,3,2", document)[0] == reels("4 4 2", "1 2 3", "1 3 2")
    assert load(workbook_of(Reels=[[4, 1, 1], [4, 4, 3]]), document)[0] == reels("4 4", "1 4", "1 3")
    for saved in ("Base game\n1,2,3\n4,4,4", "Length,2,2,2\n,4,4,4\n,1,3,4"):
        with pytest.raises(Unreadable, match="could be a heading"):
            load(saved, document)
    with pytest.raises(Unreadable, match="Column 1 could be a reel, or the numbers of the stops"):
        load("1,4,4,1\n2,4,1,3\n3,2,2,2", document)


def test_strips_of_a_thousand_stops_are_loaded_priced_and_played(tmp_path):
    document = shipped_document("hanabi")
    long_strips = [(strip * 21)[:length] for strip, length in zip(document["strips"], (1000, 628, 201), strict=True)]
    (rules := tmp_path / "rules.json").write_text(json.dumps(document))
    (sheet := tmp_path / "strips.xlsx").write_bytes(workbook_of(Reels=as_columns(long_strips, ",")))
    rules.write_text(command("rules", "strips", str(rules), str(sheet))[1])
    assert json.loads(rules.read_text())["strips"] == long_strips
    assert command("rules", "check", str(rules))[0] == 0
    assert json.loads(command("rules", "find", str(rules), "--min-win=2")[1])["game"] == "hanabi"


REFUSED = {
    "nothing": ("", "needs a column for each reel"),
    "a misspelt symbol": ("b,a,a\na,wilde,a", 'Row 2, column 2: the rules have no symbol "wilde". Did you mean "wild"'),
    "a misspelt last stop": ("b,a,a\nwilde,,", 'Row 2, column 1: the rules have no symbol "wilde"'),
    "a last stop of several words": ("b,a,a\nwild times two,,", 'Row 2, column 1: the rules have no symbol "wild t'),
    "a gap": ("b,a,a\na,,a\na,a,a", "Row 2, column 2 is empty"),
    "a filler inside a strip": ("b,a,a\na,-1,a\na,a,a", 'Row 2, column 2: the rules have no symbol "-1"'),
    "a lone symbol above the strips": ("a,,\na,b,a\nb,a,b", "could be a title, or a stop whose row is incomplete"),
    "headings that are symbols": ("A,B,C\na,a,a", "Row 1 could be a heading"),
    "too many stops": ("b,a,a\n" * 1001, "over 1,000 stops"),
    "far too many stops": ("b,a,a\n" * 100_000, "over 5,000 rows"),
    "too many columns": ("a,b," * 101, "over 200 columns"),
    "two sheets": (workbook_of(One=COLUMNS, Two=COLUMNS), 'Call one "Base strips"'),
    "the other set": (workbook_of(Free_strips=COLUMNS), 'Call one "Base strips"'),
    "a top row with one known symbol": ("none,a,none\nb,a,a", 'Row 1, column 1: the rules have no symbol "none"'),
    "top rows of unknown symbols": ("H1,H2,H3\nH2,H2,H1\nb,a,a", 'Row 1, column 1: the rules have no symbol "H1"'),
    "the same under headings": ("Reel 1,Reel 2,Reel 3\nx,y,z\nb,a,a", 'Row 2, column 1: the rules have no symbol "x"'),
    "an empty reel": ("Reel 1,Reel 2,Reel 3,Reel 4\nb,,a,a\nb,,a,a", 'Row 2, column 2 is empty, so "Reel 2" has no'),
    "an empty last reel": ("Reel 1,Reel 2,Reel 3,Reel 4\nb,a,a", 'Row 2, column 4 is empty, so "Reel 4" has no'),
    "an empty reel headed by a number": ("1,2,3,4\nb,a,a", 'Row 2, column 4 is empty, so "4" has no'),
    "a reel of unknown symbols": ("b,x,a,a\nb,y,a,a", 'Row 1, column 2: the rules have no symbol "x"'),
    "a misspelt heading": ("Reel 1,Reel 2,Reel 3,Rell 4\nb,a,a,a", r'Column 4 \("Rell 4"\) has symbols, but'),
    "whole weights": ("b,5,a,1,a,2\nc,1,a,9,b,1", "Column 2 looks like weights"),
    "decimal weights": ("b,a,a,0.5\nc,a,b,0.5", 'Column 4 looks like weights, since row 1 has "0.5"'),
    "weights with a comma": ("b;a;a;0,5\nc;a;b;0,5", "Column 4 looks like weights"),
    "percentages": ("b,a,a,2%\nc,a,b,98%", 'Column 4 looks like weights, since row 1 has "2%"'),
    "weights on the left": ("5,b,a,a\n1,c,a,b", "Column 1 looks like weights"),
    "weights of two stops": ("b,a,a,1\nc,a,b,2\nc,a,b,", "Column 4 looks like weights"),
    "weights apart": ("Reel 1,Reel 2,Reel 3,,W\nb,a,a,,3\nc,a,b,,1", r'Column 5 \("W"\) looks like weights'),
    "weights beside the reels": ("Reel 1,Reel 2,Reel 3,W\nb,a,a,3\nc,a,b,1", r'Column 4 \("W"\) looks like weights'),
    "weights that count up": ("Weight,R1,R2,R3\n1,b,a,a\n2,c,a,b\n3,a,a,a", r'Column 1 \("Weight"\) looks like'),
    "stop numbers that jump": ("Stop,R1,R2,R3\n1,b,a,a\n2,c,a,b\n9,a,a,a", 'since row 4 has "9"'),
    "a reel left out": ("Reel 1,Reel 2,Reel 4\nb,a,a", "No column is headed as reel 3"),
    "two sets side by side": ("R1,R2,R3,,R1,R2,R3\nb,a,a,,c,a,a", "Give one set of strips"),
    "the same with no headings": ("b,a,a,,c,a,a", "Column 5 has symbols, but an empty column parts it"),
    "one set above another": ("R1,R2,R3\nb,a,a\nR1,R2,R3\nc,a,a", 'Row 3, column 1: the rules have no symbol "R1"'),
    "a row for each reel": ("Reel 1,b,a,a\nReel 2,c,a,a\nReel 3,a,a,a", "paste it transposed"),
    "spaces and a short reel": ("b a a\nc   a", "Row 2 has 2 cells, and row 1 has 3"),
    "another alphabet's code page": ("b,a,a\nWiśnia,a,a".encode("cp1250"), "save it as UTF-8"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_strips_that_cannot_be_read_for_sure_are_refused_with_the_cause(name):
    saved, cause = REFUSED[name]
    with pytest.raises(Unreadable, match=cause):
        load(saved)
