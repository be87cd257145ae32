import csv
import io
import re

import pytest

from audit.testing import check_format
from tests.formats.reading import Reader, protocol_text
from tests.formats.samples import EXPORTS, FORM, MONKEY, QUALTRICS, SWIM, SWIMMERS, quoted, table, workbook


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_recognised_and_read(tmp_path, name):
    sample = EXPORTS[name]
    reader = Reader(tmp_path, sample.columns, sample.external)
    assert reader.rows(sample.content, name=sample.name) == sample.records
    intake = reader.intake(sample.content, name=sample.name)
    assert (intake.formats, intake.left_out) == ({sample.format: 1}, sample.left_out)
    check_format(sample.format, intake.paths[0])


@pytest.mark.parametrize(
    ("rows", "columns", "records"),
    [([*QUALTRICS[:2], *QUALTRICS[3:]], "{Q1: str}", [("Yes",), ("No",)]), (MONKEY, "{Birds: int}", [(5,), (3,)])],
)
def test_an_export_as_a_workbook(tmp_path, rows, columns, records):
    assert Reader(tmp_path, columns).rows(workbook({"data": rows}), name="a.xlsx") == records


@pytest.mark.parametrize("external", ["{}", "{format: qualtrics}"])
def test_no_respondent_is_lost_if_the_extra_headers_were_removed(tmp_path, external):
    assert Reader(tmp_path, "{Q1: bool}", external).rows(table([QUALTRICS[0], *QUALTRICS[3:]])) == [(True,), (False,)]


def test_a_named_format_decides(tmp_path):
    assert Reader(tmp_path, "{Q1: str}", "{format: qualtrics}").rows("Q1,Q2\nSwim?,Run?\nYes,No\n") == [("Yes",)]
    assert len(Reader(tmp_path, "{Q1: str}", "{format: csv}").rows(table(QUALTRICS))) == 4
    assert Reader(tmp_path, "{Q1: str}", "{format: spss}").refusal(table(QUALTRICS)).code == "bad-file"


@pytest.mark.parametrize(
    ("text", "columns", "records"),
    [
        ("Respondent ID,x\n,1\n2,2\n", "{x: int}", [(1,), (2,)]),
        ("rt,response\n1,null\n", "{response: str}", [("null",)]),
        ("id,pet\n1,None\n", "{pet: str}", [("None",)]),
        ("trials.thisN,cue\n1,None\n", "{cue: [None, Left]}", [("None",)]),
        ("PAR1,PAR2\n1,2\n", "{PAR2: int}", [(2,)]),
    ],
)
def test_one_tools_habits_do_not_reach_other_data(tmp_path, text, columns, records):
    assert Reader(tmp_path, columns).rows(text) == records


def test_a_title_that_repeats_must_be_told_apart(tmp_path):
    problem = Reader(tmp_path, "{why: str}", "{rename: {'Why?': why}}").refusal(quoted(FORM))
    assert problem.code == "duplicate-column"
    assert "`Why? (1)` or `Why? (2)`" in problem.remedy
    assert "`Rate the lake - Warmth`" in Reader(tmp_path, "{Warmth: int}").refusal(table(MONKEY)).remedy


def test_a_time_that_came_twice_needs_its_offset(tmp_path):
    reader, text = Reader(tmp_path, SWIMMERS), table(QUALTRICS)
    assert "clocks changed" in reader.refusal(text.replace("2026-01-10 09:00:00", "2026-11-01 01:30:00")).remedy
    assert reader.rows(text.replace("2026-01-10 09:00:00", "2026-01-10 10:00:00-06:00")) == SWIM


def test_an_export_that_a_spreadsheet_saved_again(tmp_path):
    text = re.sub(r"2026-0(\d)-10 09:00:00", r"\1/10/2026 9:00", table(QUALTRICS))
    assert Reader(tmp_path, SWIMMERS).refusal(text).code == "ambiguous-date"
    assert Reader(tmp_path, SWIMMERS).rows(text, dates="month-first") == SWIM


def upper_case(rows):
    return [[f" {cell.upper()} " for cell in rows[0]], *rows[1:]]


def spaced(rows):
    return [line for row in rows for line in (row, [])]


def reversed_columns(rows):
    return [(row + [""] * (len(rows[0]) - len(row)))[::-1] for row in rows]


@pytest.mark.parametrize("change", [upper_case, spaced, reversed_columns])
@pytest.mark.parametrize("name", ["qualtrics", "qualtrics-legacy", "gorilla", "mturk", "psychopy"])
def test_an_export_that_was_rearranged_is_still_known(tmp_path, name, change):
    sample = EXPORTS[name]
    rows = change(list(csv.reader(io.StringIO(sample.content.lstrip("\ufeff")))))
    assert Reader(tmp_path, sample.columns, sample.external).rows(table(rows)) == sample.records


def test_import_says_what_it_recognised_and_records_the_format(lab):
    lab.audit("file", lab.write("survey.yaml", protocol_text(SWIMMERS)))
    said = lab.audit("import", "survey", lab.write("data.csv", table(QUALTRICS))).stdout
    assert "Read 1 file as Qualtrics." in said
    assert "Left out 2 rows: extra header." in said
    assert lab.ledger.run("survey").latest.components["format/qualtrics"].revision == 1


def test_a_format_is_checked_at_filing_and_listed_in_the_schema(lab):
    lab.write("p.yaml", protocol_text("{x: int}", "{format: qualtrix}"))
    (problem,) = lab.json("check", "p.yaml", status=2)["error"]["problems"]
    assert (problem["code"], problem["remedy"]) == ("unknown-format", "Did you mean `qualtrics`?")
    assert '"surveymonkey"' in lab.audit("schema").stdout
