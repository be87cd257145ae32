"""An empty row is never a record. In a file of nothing but answers it could be one, and is refused."""

import csv
import io

import pytest

from tests.formats.reading import Reader, protocol_text
from tests.formats.samples import workbook

SIZES = ["2", "3", "[2, 3]"]


def reader(folder, size="[1, 99]", columns="{x: int, y: int}", of="x + y", external="{}", design=""):
    text = protocol_text(columns, external, f"stopping: {{records: {size}}}\n{design}")
    return Reader.of(folder, text.replace("of: 1", f"of: {of}").encode())


def saved(text, kind):
    return text if kind == "csv" else workbook({"data": list(csv.reader(io.StringIO(text)))})


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("size", SIZES)
def test_beside_an_id_it_is_left_out_and_counted_whatever_size_is_planned(tmp_path, size, kind):
    intake = reader(tmp_path, size).intake(saved("id,x,y\na,1,2\n,,\n\nb,,\n", kind), name=f"a.{kind}")
    assert (intake.records.rows(), intake.left_out) == ([(1, 2), (None, None)], {"empty row": 2})


def test_a_factor_serves_as_an_id_does(tmp_path):
    found = reader(tmp_path, design="design: {factors: {arm: [a, b]}}").rows("arm,x,y\na,1,2\n,,\nb,3,4\n")
    assert found == [("a", 1, 2), ("b", 3, 4)]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("text", "columns", "of"), [("x\n1\n\n3\n", "{x: int}", "x"), ("x,y\n1,2\n,\n3,4\n", "{x: int, y: int}", "x + y")]
)
def test_among_answers_alone_it_is_refused_whatever_size_is_planned(tmp_path, text, columns, of, size, kind):
    problem = reader(tmp_path, size, columns, of).refusal(saved(text, kind), name=f"a.{kind}")
    assert (problem.code, problem.line) == ("ambiguous-row", 3)


@pytest.mark.parametrize(
    ("text", "columns", "external", "design"),
    [
        ("x\n1\n\n3\n", "{x: int}", '{from_path: "0-{arm}.csv"}', "design: {factors: {arm: [data]}}"),
        ("x_1,x_2\n1,2\n,\n3,4\n", "{x: int, trial: int}", '{long: {columns: "x_{trial}", into: x}}', ""),
        ("x,q1,q2\n1,2,3\n,,\n4,5,6\n", '{x: int, "q*": int}', "{}", ""),
    ],
)
def test_columns_made_from_names_do_not_hide_a_lost_record(tmp_path, text, columns, external, design):
    problem = reader(tmp_path, "[1, 99]", columns, "x", external, design).refusal(text)
    assert (problem.code, problem.line) == ("ambiguous-row", 3)


@pytest.mark.parametrize("text", ['x\n1\n""\n3\n', "x\n1\nNA\n3\n\n\n", "n,x\n1,1\n2,\n3,3\n"])
def test_a_missing_answer_can_be_written(tmp_path, text):
    assert reader(tmp_path, "3", "{x: int}", "x").rows(text) == [(1,), (None,), (3,)]


def test_a_line_of_spaces_is_an_empty_row_and_no_missing_answer(tmp_path):
    one = reader(tmp_path, columns="{x: int}", of="x")
    assert one.refusal("x\n1\n   \n3\n").code == "ambiguous-row"
    assert one.rows("x\n1\n3\n  \n ") == [(1,), (3,)]
    assert reader(tmp_path, columns="{x: str}", of="missing(x)").rows('x\n"a\n \nb"\nc\n') == [("a\n \nb",), ("c",)]


def test_lines_without_cells_and_rows_under_the_table_are_spacing(tmp_path):
    intake = reader(tmp_path).intake("x,y\n1,2\n\n3,4\n,\n")
    assert (intake.records.rows(), intake.left_out) == ([(1, 2), (3, 4)], {"empty row": 2})
