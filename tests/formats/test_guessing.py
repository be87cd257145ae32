"""What could be read in two ways is refused, and its plain twin is read."""

import csv
import io
import random
from decimal import Decimal

import polars as pl
import pytest

from audit.errors import InputError
from audit.formats import delimited, files
from tests.formats.reading import Reader
from tests.formats.samples import workbook

TABLE = "id,x,y\np1,1,5\np2,2,6\np3,3,7\n"


@pytest.mark.parametrize(
    ("under", "outcome"),
    [
        ("\nNote: x is in seconds.,,\n", 3),
        ("Note: x is in seconds.\n", 3),
        ("\nSource:,Lab 3,\n* measured twice,,\n", 3),
        (",,\nTwo people left before the end,,\nSee the log,,\n\n", 3),
        ("\nn=3,,\n", 3),
        ("\nConfidential\n", 3),
        ("\nConfidential,,\n", "ambiguous-row"),
        ("Two people left early,,\n", "ambiguous-row"),
        ("\nExported by,J. Smith,\n", "ambiguous-row"),
        ("\n,,in seconds\n", "ambiguous-row"),
        ("Mean,2,6\nSD,1,1\n", "total-row"),
        ("Total,6,18\n\nNote: in seconds.,,\n", "total-row"),
        ("p4,,\n", 4),
        ("\np4,,\n", 4),
        ("\np4,4,\n", 4),
        ("walk-in,,\n", 4),
        ("Two people left early,NA,NA\n", 4),
    ],
)
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_what_stands_under_a_table(tmp_path, under, outcome, kind):
    reader, content = Reader(tmp_path, "{x: int}"), TABLE + under
    if kind == "xlsx":
        content = workbook({"data": list(csv.reader(io.StringIO(content)))})
        outcome = "ambiguous-row" if under == "\nConfidential\n" else outcome
    if isinstance(outcome, str):
        assert reader.refusal(content, name=f"a.{kind}").code == outcome
    else:
        intake = reader.intake(content, name=f"a.{kind}")
        assert intake.records.height == outcome
        assert ("note under the table" in intake.left_out) == (outcome == 3)


@pytest.mark.parametrize(
    "text",
    [
        "name,x\nAnn Lee,1\nMary Jane Smith,\n",
        "pooling,x\nmax,1\nmean,2\n",
        "tag,x\n#one a,1\n#two b,\n",
        'answer,x\ngood,1\n"Note: I guessed",2\n',
        "x\nfine\nI liked it a lot\n",
    ],
)
def test_a_last_record_that_reads_like_a_note(tmp_path, text):
    assert Reader(tmp_path, "{x: str}").intake(text).records.height == 2


def test_a_note_under_names(tmp_path):
    text = "name,x\nAnn Lee,1\nBo Chen,2\nAll were tested in the first week,\n"
    assert Reader(tmp_path, "{x: int}").refusal(text).code == "ambiguous-row"


def test_typed_formats_guess_no_more_than_text_does(tmp_path):
    assert Reader(tmp_path, "{x: float}").refusal('[{"x": "1,234"}]', name="a.json").code == "ambiguous-number"
    assert Reader(tmp_path, "{x: int}").rows(pl.DataFrame({"x": [Decimal("1.000")]})) == [(1,)]


def column(cells, separator, other="1"):
    return f"x{separator}y\n" + "".join(f'"{cell}"{separator}{other}\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["1", "4", "2,3"], ","), (["1", "3,2"], "\t"), (["1,2", "2,4"], ","), (["1", "4", "2,3"], ";")],
)
@pytest.mark.parametrize("declared", ["float", "int"])
def test_two_ticked_options_are_not_a_fraction(tmp_path, cells, separator, declared):
    problem = Reader(tmp_path, f"{{x: {declared}}}").refusal(column(cells, separator))
    assert (problem.code, "list of two options" in problem.problem) == ("ambiguous-number", True)


@pytest.mark.parametrize(
    ("cells", "separator", "other", "notation"),
    [
        (["1", "2,3"], ",", "1", {"decimal": ","}),
        (["1", "2,3"], ",", "0.5", {"decimal": ","}),
        (["1", "2,3", "0,05"], ",", "1", {}),
        (["1,62", "1,78", "2"], ",", "21.4", {}),
        (["1", "2,3"], ";", "0,75", {}),
        (["1", "2,5"], ";", "1", {}),
    ],
)
def test_a_fraction_that_shows_itself(tmp_path, cells, separator, other, notation):
    rows = Reader(tmp_path, "{x: float, y: float}").rows(column(cells, separator, other), **notation)
    assert rows == [(float(cell.replace(",", ".")), float(other.replace(",", "."))) for cell in cells]


def test_a_word_is_not_missing_in_one_column_and_text_in_the_next(tmp_path):
    assert Reader(tmp_path, "{x: int, y: str}").refusal('"x","y"\n"null","null"\n').code == "ambiguous-missing"
    assert Reader(tmp_path, "{x: float}", "{missing_values: [-99]}").rows("x\n-99.0\n1.5\n") == [(None,), (1.5,)]


@pytest.mark.parametrize("seed", range(60))
def test_blocks_are_read_as_single_rows_are(tmp_path, monkeypatch, seed):
    """With tiny blocks most rows go through polars, and every odd line falls somewhere near a boundary."""
    draw = random.Random(seed)
    usual = ["a,1,x\n", '"b",2,"y,z"\n', 'c,NA,"two\nlines"\n', ",3,\n", '"d",4,"say ""NA"""\n']
    header = draw.choice(["id,x,note\n", '"id","x","note"\n'])
    odd = ["\n", ",,\n", header, 'e,5,5" wide\n', 'f, 6, "a, b"\n', "g,7\n", "h,8,x,y\n", 'i,9,"open\n', "j,ten,x\n"]
    lines = draw.choices(usual[: draw.randint(1, 5)], k=300)
    for line in draw.sample(odd, seed % 3):
        lines.insert(draw.randrange(250), line)
    reader = Reader(tmp_path, "{x: int, note: str}")

    def outcome():
        try:
            intake = reader.intake(header + "".join(lines) + "\nNote: invented.\n")
        except InputError as error:
            # Of two faults, either may be met first.
            return error.problems if seed % 3 < 2 else "refused"
        return intake.records.rows(), intake.left_out

    by_rows = outcome()
    monkeypatch.setattr(files, "CHUNK", 400)
    monkeypatch.setattr(delimited, "_TAIL", 100)
    assert outcome() == by_rows


@pytest.mark.parametrize("seed", range(40))
def test_the_quick_way_with_decimal_commas_agrees_with_the_slow(tmp_path, monkeypatch, seed):
    draw, cells = random.Random(seed), ["1", "4", "2,3", "2,5", "0,125", "1,000", "-3,05", "1 234,5", "1,2,3", ""]
    text = "id;x;y\n" + "".join(f"a;{draw.choice(cells)};{draw.choice(cells[:6])}\n" for _ in range(3))
    reader = Reader(tmp_path, f"{{x: float, y: {draw.choice(['float', 'float', 'int'])}}}")

    def outcome():
        try:
            return reader.rows(text)
        except InputError as error:
            return {(problem.code, problem.line) for problem in error.problems}

    quick = outcome()
    monkeypatch.setattr("audit.sources.external.stacks.only_decimal_commas", lambda *given: False)
    assert outcome() == quick


def test_utf_16_without_its_mark_must_be_named(tmp_path):
    reader, content = Reader(tmp_path, "{x: int}"), "x,y\n1,2\n".encode("utf-16-le")
    assert "--encoding utf-16-le" in reader.refusal(content).remedy
    assert reader.rows(content, encoding="utf-16-le") == [(1,)]
