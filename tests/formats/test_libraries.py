"""Formats that libraries read. The files are written by other programs: R, pandas, XlsxWriter, xlwt and odfpy."""

import io
import re
import shutil
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
import xlwt

from audit import Study
from audit.testing import check_format
from tests.formats.reading import Reader, protocol_text

COLUMNS = "{name: str, score: float, n: int, ok: bool, at: datetime}"
VALUES = {"name": ["007", "Zoë", "NA"], "score": [0.1, None, -2.5], "n": [1, 2, 3], "ok": [True, False, True]}
VALUES["at"] = [datetime(2026, 3, day, 9, 30) for day in (1, 2, 3)]
ROWS = [(*row[:-1], f"{row[-1].isoformat()}Z") for row in zip(*VALUES.values(), strict=True)]


def write_xls(path, rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for top, row in enumerate(rows):
        for left, cell in enumerate(row):
            if cell == "#DIV/0!":
                sheet.row(top).set_cell_error(left, cell)
            else:
                sheet.write(top, left, cell, xlwt.easyxf(num_format_str="yyyy-mm-dd" if left == 4 else "General"))
    book.save(path)


WRITERS = {
    "a.parquet": ("parquet", lambda path: pd.DataFrame(VALUES).to_parquet(path)),
    "a.feather": ("arrow", lambda path: pd.DataFrame(VALUES).to_feather(path)),
    "a.arrows": ("arrow", lambda path: pl.DataFrame(VALUES).write_ipc_stream(path)),
    "a.dta": ("stata", lambda path: pd.DataFrame(VALUES).to_stata(path, version=118)),
    "a.ods": ("ods", lambda path: pd.DataFrame(VALUES).to_excel(path, engine="odf", index=False)),
    "a.xlsx": ("xlsx", lambda path: pd.DataFrame(VALUES).to_excel(path, index=False)),
    "a.xls": ("xls", lambda path: write_xls(path, [VALUES, *zip(*VALUES.values(), strict=True)])),
    "a.csv": ("csv", lambda path: pl.DataFrame(VALUES).write_csv(path)),
    "a.json": ("json", lambda path: pl.DataFrame(VALUES).write_json(path)),
    "a.jsonl": ("jsonl", lambda path: pl.DataFrame(VALUES).write_ndjson(path)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_records(tmp_path, name):
    format, write = WRITERS[name]
    write(path := tmp_path / name)
    reader = Reader(tmp_path, COLUMNS)
    assert reader.rows(path.read_bytes(), name=name) == ROWS
    assert reader.intake(path.read_bytes(), name=name).formats == {format: 1}
    if format not in ("csv", "json"):
        assert reader.rows(path.read_bytes(), name="download") == ROWS
    check_format(format, path, {name: VALUES[name] for name in ("name", "score", "n")})


R = """
library(haven)
agree <- c(Disagree = 1, Agree = 2, Refused = 9)
d <- data.frame(name = c("007", "Zo\\u00eb", "NA"), score = c(0.1, NA, -2.5), n = 1:3, ok = c(TRUE, FALSE, TRUE),
                at = as.POSIXct(paste0("2026-03-0", 1:3, " 09:30:00"), tz = "UTC"))
write_xpt(d, "a.xpt")
attr(d$n, "format.sas") <- "RANK"
suppressWarnings(write_sas(d, "a.sas7bdat"))
d$arm <- factor(c("new", NA, "old"), levels = c("old", "new"))
d$day <- as.Date(c("2026-03-01", NA, "1960-01-02"))
d$q <- labelled(c(2, 1, tagged_na("a")), agree)
d$smokes <- labelled(c(1, 2, 2), c(Yes = 1, No = 2))
write_dta(d, "a.dta")
d$q <- labelled_spss(c(2, 1, 9), agree, na_values = 9)
write_sav(d, "a.sav")
write_sav(d, "a.zsav", compress = "zsav")
saveRDS(d, "a.rds")
saveRDS(tibble::as_tibble(d), "xz.rds", compress = "xz")
save(d, agree, file = "a.RData")
saveRDS(1:3, "vector.rds")
gaps <- data.frame(s = c(NA, "NA"), i = c(NA, 2L), b = c(NA, TRUE), z = scale(1:2) * 0, row.names = c("x", "y"))
saveRDS(gaps, "na.rds")
"""


@pytest.fixture(scope="module")
def from_r(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(haven)"], capture_output=True).returncode
    ):
        pytest.skip("R with haven is not installed")
    (folder / "write.R").write_text(R, encoding="utf-8")
    subprocess.run(["Rscript", "write.R"], cwd=folder, check=True)
    return folder


LABELLED = {"a.sav": "spss", "a.zsav": "spss", "a.dta": "stata", "a.rds": "rds", "xz.rds": "rds", "a.RData": "rds"}


@pytest.mark.parametrize(("name", "format"), [*LABELLED.items(), ("a.xpt", "sas"), ("a.sas7bdat", "sas")])
def test_what_r_writes(tmp_path, from_r, name, format):
    assert Reader(tmp_path, COLUMNS).rows((from_r / name).read_bytes(), name=name) == ROWS
    check_format(format, from_r / name, {"score": VALUES["score"]})


@pytest.mark.parametrize("name", LABELLED)
@pytest.mark.parametrize(
    ("columns", "external", "values"),
    [
        ("{q: int}", "{}", [2, 1, None]),
        ("{q: [1, 2]}", "{}", [2, 1, None]),
        ("{q: str}", "{}", ["Agree", "Disagree", None]),
        ("{q: [disagree, agree]}", "{}", ["agree", "disagree", None]),
        ("{q: int}", "{recode: {q: {Agree: 5, Disagree: -5}}}", [5, -5, None]),
        ("{q: [a, b]}", "{recode: {q: {1: a, 2: b}}}", ["b", "a", None]),
        ("{smokes: bool}", "{}", [True, False, False]),
        ("{arm: [old, new]}", "{}", ["new", None, "old"]),
        ("{day: datetime}", "{}", ["2026-03-01T00:00:00Z", None, "1960-01-02T00:00:00Z"]),
    ],
)
def test_the_declared_type_chooses_codes_or_labels(tmp_path, from_r, name, columns, external, values):
    assert Reader(tmp_path, columns, external).rows((from_r / name).read_bytes(), name=name) == [(x,) for x in values]


def test_sas_labels_come_from_a_catalogue_beside_the_data(tmp_path, from_r, monkeypatch):
    """Only SAS writes catalogues, so what pyreadstat finds in this one is given."""
    about = SimpleNamespace(value_labels={"RANK": {1.0: "first", 2.0: "second"}})
    monkeypatch.setattr("pyreadstat.read_sas7bcat", lambda *path, **options: ({}, about))
    reader, data = Reader(tmp_path, "{n: str}"), (from_r / "a.sas7bdat").read_bytes()
    assert reader.rows(data, name="a.sas7bdat") == [("1",), ("2",), ("3",)]
    (tmp_path / "formats.sas7bcat").touch()
    assert reader.rows(data, name="a.sas7bdat") == [("first",), ("second",), ("3",)]


def test_each_of_rs_missing_values(tmp_path, from_r):
    reader = Reader(tmp_path, "{s: str, i: int, b: bool, z: float}")
    assert reader.rows((from_r / "na.rds").read_bytes(), name="a.rds") == [(None, None, None, 0), ("NA", 2, True, 0)]
    assert reader.refusal((from_r / "vector.rds").read_bytes(), name="a.rds").code == "not-a-table"


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    problem = Reader(tmp_path, "{x: int}").refusal(b"X\n\0\0\0\3", name="a.rds")
    assert problem.code == "missing-extra"
    assert "prereg-audit[r]" in problem.remedy


def test_reading_csv_loads_no_other_formats_library(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    script = (
        "import pathlib, sys; from audit.formats.reading import read_columns; read_columns(pathlib.Path('a.csv'));"
        "print(sorted({'numpy', 'pandas', 'pyreadstat', 'python_calamine', 'rdata', 'xlrd'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "[]"


def with_formula(*result, array=False):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "w", "x"])
        sheet.write_row(1, 0, ["a", 1, 0])
        sheet.write_row(2, 0, ["b", 2])
        if array:
            sheet.write_array_formula("B3:C3", "{=B2:C2}")
        else:
            sheet.write_formula("C3", "=B3*2", None, *result)
    return stream.getvalue()


def edited(data, part, pattern, new):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in old.namelist():
            content, count = re.subn(pattern, new, old.read(name)) if part in name else (old.read(name), 1)
            assert count
            archive.writestr(name, content)
    return stream.getvalue()


def test_a_formula_that_was_never_computed_is_not_zero(tmp_path):
    reader = Reader(tmp_path, "{x: float}")
    for book in (with_formula(), with_formula(array=True)):
        problem = reader.refusal(book, name="a.xlsx")
        assert (problem.line, "formula" in problem.problem) == (3, True)
    assert reader.rows(with_formula(4), name="a.xlsx") == [(0,), (4,)]
    assert (
        reader.rows(edited(with_formula(), "workbook.xml", rb'fullCalcOnLoad="1"|$', b""), name="a.xlsx") == [(0,)] * 2
    )
    assert Reader(tmp_path, "{w: int}").rows(with_formula(), name="a.xlsx") == [(1,), (2,)]


def test_an_error_is_not_a_missing_value(tmp_path):
    write_xls(old := tmp_path / "old.xls", [["id", "x"], ["a", 1], ["b", "#DIV/0!"]])
    pd.DataFrame({"id": ["a", "b"], "x": [1, 77]}).to_excel(free := tmp_path / "free.ods", engine="odf", index=False)
    error = (
        b'<table:table-cell table:formula="of:=1/0" office:value-type="string" office:string-value=""><text:p>#DIV/0!'
    )
    books = {
        "a.xlsx": edited(with_formula("#DIV/0!"), "sheet1.xml", rb' r="\w+"', b""),
        "a.xls": old.read_bytes(),
        "a.ods": edited(free.read_bytes(), "content.xml", rb"<table:table-cell[^>]*><text:p>77", error),
    }
    for name, book in books.items():
        problem = Reader(tmp_path, "{x: float}").refusal(book, name=name)
        assert (problem.line, "spreadsheet error" in problem.problem) == (3, True)


def test_cells_merged_downwards_in_an_ods_file(tmp_path):
    frame = pd.DataFrame({"site": ["n", "n", "s"], "id": [1, 2, 3], "x": [4, 5, 6]}).set_index(["site", "id"])
    frame.to_excel(path := tmp_path / "a.ods", engine="odf")
    assert Reader(tmp_path, "{site: str, x: int}").rows(path) == [("n", 4), ("n", 5), ("s", 6)]


FRAMES = {
    "polars": lambda: pl.DataFrame(VALUES),
    "lazy": lambda: pl.LazyFrame(VALUES).with_columns(
        pl.col("score").cast(pl.Float32), pl.col("name").cast(pl.Categorical)
    ),
    "pandas": lambda: pd.DataFrame(VALUES),
    "nullable": lambda: pd.DataFrame(VALUES).convert_dtypes().astype({"name": "category"}).set_index("n"),
    "zoned": lambda: pd.DataFrame(VALUES | {"at": pd.DatetimeIndex(VALUES["at"], tz=UTC).tz_convert("Asia/Tokyo")}),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_data_frame(tmp_path, kind):
    assert Reader(tmp_path, COLUMNS).rows(FRAMES[kind]()) == ROWS


def test_a_study_imports_a_frame_and_knows_it_again(lab):
    lab.audit("file", lab.write("survey.yaml", protocol_text(COLUMNS)))
    assert Study(lab.root).import_("survey", pd.DataFrame(VALUES)).standing == "declared"
    lab.audit("file", lab.write("b.yaml", protocol_text("{n: int}").replace("id: survey", "id: later")))
    assert Study(lab.root).import_("later", pd.DataFrame(VALUES)).standing == "post-hoc"
    lab.audit("verify")
