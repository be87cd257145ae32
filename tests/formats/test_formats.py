import csv
import gzip
import io
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.errors import InputError
from audit.formats import files, json_records
from tests.formats.reading import Reader
from tests.formats.samples import workbook

COLUMNS = "{group: [control, new drug], score: float, passed: bool, note: str}"
CLEAN = 'group,score,passed,note\ncontrol,1.5,true,Café\nnew drug,-1234.25,false,"a, b"\ncontrol,,true,\n'
ROWS = [("control", 1.5, True, "Café"), ("new drug", -1234.25, False, "a, b"), ("control", None, True, None)]
NAMES = ["group", "score", "passed", "note"]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
HEADER, BODY = CLEAN.split("\n", 1)
QUALTRICS = "Which group?,Score,Passed?,Notes\n" + ",".join(f'"{{""ImportId"":""QID{at}""}}"' for at in range(4))
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path, COLUMNS)


SAME = {
    "clean.csv": CLEAN,
    "mark.csv": "\ufeff" + CLEAN,
    "windows.CSV": CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "unended.csv": CLEAN.rstrip("\n"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "german.csv": "group;score;passed;note\ncontrol;1,5;WAHR;Café\nnew drug;-1.234,25;FALSCH;a, b\ncontrol;;WAHR;\n",
    "tabs.tsv": "".join("\t".join("" if x is None else str(x) for x in row) + "\n" for row in [NAMES, *ROWS]),
    "title.csv": 'Scores of the 5" screen study\nExported,today\n\n' + CLEAN,
    "empty-rows.csv": CLEAN.replace("Café\n", "Café\n\n,,,\n  \n") + ",,,\n\n",
    "typed.csv": ' Group , SCORE,Passed ,note\nControl , 1.5,Yes,Cafe\u0301\nNEW  DRUG, \u22121234.25,n, "a, b"\ncontrol,NA,1,\n',  # noqa: E501
    "r.csv": '"","group","score","passed","note"\n"1","control",1.5,TRUE,"Café"\n'
    '"2","new drug",-1234.25,FALSE,"a, b"\n"3","control",NA,TRUE,NA\n',
    "qualtrics.csv": f"{HEADER}\n{QUALTRICS}\n{BODY}",
    "concatenated.csv": CLEAN.replace("Café\n", f"Café\n{HEADER}\n"),
    "trailing.csv": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "lines.log": LINES.replace("\n", "\r\n\r\n"),
    "python.jsonl": LINES.replace("null", "NaN"),
    "one-key.jsonl": LINES.replace('"score"', '"Score "', 1),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"models": [{"name": "a"}], "results": RECORDS}),
    "columns.json": json.dumps({name: [record[name] for record in RECORDS] for name in NAMES}),
    "pandas.json": json.dumps({name: dict(enumerate(record[name] for record in RECORDS)) for name in NAMES}),
    "book.xlsx": workbook({"notes": [["About the score"]], "data": [["Title"], [], NAMES, ROWS[0], [], *ROWS[1:]]}),
}


@pytest.mark.parametrize("name", SAME)
def test_ordinary_files_give_the_records_of_a_clean_one(reader, name):
    assert reader.rows(SAME[name], name=name) == ROWS


REFUSED = {
    "short.csv": (CLEAN + "control,2", "ragged-row", 5),
    "long.csv": (CLEAN.replace("1.5", "1,5"), "ragged-row", 2),
    "shifted.csv": (CLEAN + "control,1,1,true,\n", "ragged-row", 5),
    "unclosed.csv": (CLEAN + 'control,2,true,"oops\ncontrol,3,true,x\n', "bad-quote", 5),
    "twice.csv": ("group,score,passed,note,score\ncontrol,1,true,x,2\n", "duplicate-column", 1),
    "absent.csv": (CLEAN.replace("score", "scores"), "missing-column", None),
    "prose.csv": ("Nothing to see here\n", "missing-column", None),
    "total.csv": ("id," + HEADER + "\n1,control,1,true,x\nTotal,,1,,\n", "total-row", 3),
    "latin.csv": (CLEAN.encode("cp1252"), "bad-encoding", 2),
    "empty.csv": ("", "empty-file", None),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-9], "bad-gzip", None),
    "cut.jsonl": (LINES[:-9], "bad-json", 3),
    "scalar.jsonl": (LINES + "3\n", "not-a-record", 4),
    "nested.jsonl": (LINES.replace('"a, b"', '["a"]'), "wrong-type", 2),
    "truth.jsonl": (LINES.replace("1.5", "true"), "wrong-type", 1),
    "twice.jsonl": (LINES.replace('"score": 1.5', '"score": 1.5, "score": 2'), "wrong-type", 1),
    "deep.json": ("[" * 100_000, "too-deep", 1),
    "two.json": (json.dumps({"pilot": RECORDS, "main": RECORDS}), "ambiguous-records", None),
    "text.xlsx": (CLEAN, "bad-workbook", None),
    "error.xlsx": (workbook({"data": [NAMES, ROWS[0], ["control", "#DIV/0!", True, "x"]]}), "wrong-type", 3),
    "formula.xlsx": (workbook({"data": [NAMES, ["control", "=1+1", True, "x"]]}), "wrong-type", 2),
    "two.xlsx": (workbook({"pilot": [NAMES, *ROWS], "main": [NAMES, *ROWS]}), "ambiguous-sheet", None),
    "stray.xlsx": (workbook({"data": [NAMES, *[[]] * 9000, {"XFD": 1}]}), "too-large", None),
    "spss.sav": ("$FL2", "bad-file", None),
    "pickled.pkl": (b"\x80\x04\x95\x00", "unknown-format", None),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_faulty_file_is_refused_with_its_place(reader, name):
    content, code, row = REFUSED[name]
    problem = reader.refusal(content, name=name)
    assert (problem.code, problem.line) == (code, row)
    assert problem.file.endswith(name)


def test_every_row_left_out_is_counted(reader):
    content = f"Title\n{HEADER}\n{QUALTRICS}\n\n{BODY}{HEADER}\n,,,\n"
    assert reader.intake(content).left_out == {
        "above the header": 1,
        "extra header": 2,
        "empty row": 2,
        "repeated header": 1,
    }


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_named_encoding(reader, encoding):
    assert reader.rows(CLEAN.encode(encoding), encoding=encoding) == ROWS


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding(reader, encoding):
    assert reader.refusal(CLEAN, encoding=encoding).code == "unknown-encoding"


def test_a_chosen_sheet(reader):
    book = workbook({"pilot": [NAMES, ROWS[0]], "main": [NAMES, *ROWS]})
    assert reader.rows(book, name="a.xlsx", sheet="main") == ROWS
    assert reader.refusal(book, name="a.xlsx", sheet="mian").remedy == "Did you mean `main`?"


def test_a_workbook_keeps_dates_ids_and_merged_labels(tmp_path):
    rows = [["site", "id", "at"], ["north", 7, datetime(2026, 3, 1, 9, 30)], [None, "007", datetime(2026, 3, 2)]]
    found = Reader(tmp_path, "{site: str, id: str, at: datetime}").rows(workbook({"a": rows}, "A2:A3"), name="a.xlsx")
    assert found == [("north", "7", "2026-03-01T09:30:00Z"), ("north", "007", "2026-03-02T00:00:00Z")]


@pytest.mark.parametrize("line", ['{"x": 1, "x": 2}', '{"x" : null, "id": "b", "x":2}', '{"x": 1, "\\u0078": 2}'])
def test_a_repeated_key_deep_in_a_large_file_is_refused(tmp_path, line):
    reader, plain = Reader(tmp_path, "{x: int}"), '{"id": "a", "x": 1}\n' * 10_000
    problem = reader.refusal(f"{plain}{line}\n{plain}", name="a.jsonl")
    assert (problem.line, "twice" in problem.problem) == (10_001, True)
    nested = '{"x": 2, "more": {"x": 3}}'
    assert reader.intake(f"{plain}{nested}\n{plain}", name="a.jsonl").records["x"].sum() == 20_002


def test_names_that_differ_in_case_are_different_columns(tmp_path):
    reader = Reader(tmp_path, "{N: int, n: int}")
    assert reader.rows("n,N\n1,2\n") == [(2, 1)]
    assert reader.refusal("n,x\n1,2\n").code == "missing-column"


def test_a_file_that_unpacks_past_the_limit(reader, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 5000)
    assert reader.refusal(gzip.compress(CLEAN.encode() * 99), name="a.csv.gz").code == "too-large"
    assert reader.rows(gzip.compress((HEADER + "\n" + BODY * 60).encode()), name="a.csv.gz") == ROWS * 60


cell_text = st.text('ab,;"\n\t |é', min_size=1, max_size=6).map(lambda text: f"x{text}y")


@SEEDED
@given(
    rows=st.lists(st.tuples(cell_text, st.floats(allow_nan=False, allow_infinity=False), cell_text), min_size=1),
    separator=st.sampled_from(",\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    above=st.sampled_from(["", "Title\r\n"]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quoting, above):
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows([("a", "b", "c"), *rows])
    reader = Reader(tmp_path_factory.getbasetemp(), "{a: str, b: float, c: str}")
    assert reader.rows(above + text.getvalue()) == rows


json_value = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e9, 1e9) | cell_text | st.just([1])


@SEEDED
@given(st.lists(st.dictionaries(st.sampled_from(["x", "y", "X", "z"]), json_value), min_size=1, max_size=4))
def test_both_readers_of_json_lines_agree(tmp_path_factory, records):
    reader = Reader(tmp_path_factory.getbasetemp(), "{x: float, y: bool}")
    records = [
        {name: value for name, value in record.items() if name != "X" or "x" not in record} for record in records
    ]
    lines = "".join(json.dumps(record) + "\n" for record in [{"x": 1, "y": True}, *records])

    def outcome(small, block):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(json_records, "_SMALL", small)
            patch.setattr(files, "CHUNK", block)
            try:
                return reader.rows(lines, name="a.jsonl")
            except InputError as error:
                return [(problem.code, problem.line) for problem in error.problems]

    assert outcome(0, 1 << 20) == outcome(0, 30) == outcome(1 << 20, 1 << 20)


@settings(SEEDED, max_examples=150)
@given(st.sampled_from(sorted(SAME)), st.integers(0, 10**6), st.integers(0, 40), st.binary(max_size=3))
def test_a_damaged_file_never_crashes(tmp_path_factory, name, at, cut, junk):
    content = SAME[name] if isinstance(SAME[name], bytes) else SAME[name].encode()
    at %= len(content)
    try:
        rows = Reader(tmp_path_factory.getbasetemp(), COLUMNS).rows(
            content[:at] + junk + content[at + cut :], name=name
        )
    except InputError:
        return
    assert {row[0] for row in rows} <= {"control", "new drug", None}
