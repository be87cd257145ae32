from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.reading import Reader


def table(cells, separator):
    return f"x{separator}other\n" + "".join(f'"{cell}"{separator}1\n' for cell in cells)


READ = [
    ("float", ",", ["1e-3", "+2", ".5", "1.234", "NaN", "\uff11"], [0.001, 2, 0.5, 1.234, None, 1]),
    ("float", ",", ["1,234.5", "2,345", "0.5"], [1234.5, 2345, 0.5]),
    ("float", ",", ["1,5", "2,345"], [1.5, 2.345]),
    ("float", ";", ["1,234", "7"], [1.234, 7]),
    ("float", ";", ["1.234", "0.5"], [1.234, 0.5]),
    ("float", ";", ["1\u00a0234,5", "1.234.567", "1.234", "1,5E-3"], [1234.5, 1234567, 1234, 0.0015]),
    ("int", ",", ["12.0", "007", "1e3", "9007199254740991"], [12, 7, 1000, 2**53 - 1]),
    ("bool", ",", ["TRUE", "f", "Yes", "0", "1.0", "NA"], [True, False, True, False, True, None]),
    ("str", ",", ["007", "1.10", "NA", "null", " a b "], ["007", "1.10", "NA", "null", "a b"]),
    ("[8, 40]", ",", ["8.0", "4e1"], [8, 40]),
    ("[0, 0.3]", ",", ["0", "0.30000000000000004"], [0, 0.3]),
    ("[NA, EU]", ",", ["NA", "eu"], ["NA", "EU"]),
    ("[a, A]", ",", ["a", "A"], ["a", "A"]),
    ("[true, false]", ",", ["yes", "0"], [True, False]),
    ("datetime", ",", ["2026-03-01T12:00:00+02:00", "2026-03-01"], ["2026-03-01T10:00:00Z", "2026-03-01T00:00:00Z"]),
    ("datetime", ",", ["13/03/2026", "01/02/2026 1:05 pm"], ["2026-03-13T00:00:00Z", "2026-02-01T13:05:00Z"]),
    ("datetime", ",", ["3/13/2026", "1/2/2026 12:05 AM"], ["2026-03-13T00:00:00Z", "2026-01-02T00:05:00Z"]),
    ("datetime", ",", ["1 Feb 2026", "February 1st, 2026", "01.02.2026", "2026/2/1"], ["2026-02-01T00:00:00Z"] * 4),
    ("datetime", ",", ["2026-03-01 10:00:00.25"], ["2026-03-01T10:00:00.250000Z"]),
]


@pytest.mark.parametrize(("declared", "separator", "cells", "values"), READ)
def test_values_are_read_by_their_declared_type(tmp_path, declared, separator, cells, values):
    assert Reader(tmp_path, f"{{x: {declared}}}").rows(table(cells, separator)) == [(value,) for value in values]


REFUSED = [
    ("float", ",", ["2", "1,234"], "ambiguous-number"),
    ("float", ",", ["0.5", "1,234"], "ambiguous-number"),
    ("float", ";", ["2", "1.234"], "ambiguous-number"),
    ("float", ";", ["0,5", "1.234"], "ambiguous-number"),
    ("int", ";", ["2", "1,000"], "ambiguous-number"),
    ("int", "\t", ["2", "1.000"], "ambiguous-number"),
    ("float", ";", ["0,5", "1,5", "2.5"], "wrong-type"),
    *(("float", ",", ["1.5", cell], "wrong-type") for cell in ("inf", "1e999", "12%", "n/a", "1,2,3", "1 2", "0x1")),
    *(("int", ",", ["1", cell], "wrong-type") for cell in ("1.5", "9007199254740993", "true")),
    ("bool", ",", ["1", "2"], "wrong-type"),
    ("[8, 40]", ",", ["8", "9"], "unknown-level"),
    ("[8, 40]", ",", ["8", "8.5"], "unknown-level"),
    ("[give, keep]", ",", ["give", "gave"], "unknown-level"),
    ("[ab, AB]", ",", ["ab", "Ab"], "unknown-level"),
    ("datetime", ",", ["01/01/2026", "01/02/2026"], "ambiguous-date"),
    ("datetime", ",", ["13/01/2026", "01/14/2026"], "wrong-type"),
    *(
        ("datetime", ",", ["2026-01-01", cell], "wrong-type")
        for cell in ("2026-02-30 10:00:00", "45366", "1/2/26", "2026-01-01 10:00 EST", "1 Smarch 2026")
    ),
]


@pytest.mark.parametrize(("declared", "separator", "cells", "code"), REFUSED)
def test_the_last_cell_is_refused_with_its_row_column_and_text(tmp_path, declared, separator, cells, code):
    problem = Reader(tmp_path, f"{{x: {declared}}}").refusal(table(cells, separator))
    assert (problem.code, problem.line) == (code, len(cells) + 1)
    assert f"column `x`: `{cells[-1]}`" in problem.problem


def test_options_settle_what_is_ambiguous(tmp_path):
    numbers, dates = Reader(tmp_path, "{x: float}"), Reader(tmp_path, "{x: datetime}")
    assert numbers.rows(table(["1.234"], ";"), decimal=",") == numbers.rows(table(["1,234"], ","), decimal=".")
    assert numbers.rows(table(["1.234"], ";"), decimal=",") == [(1234,)]
    assert numbers.rows(table(["1.234"], ";"), decimal=".") == [(1.234,)]
    assert dates.rows(table(["01/02/2026"], ","), dates="day-first") == [("2026-02-01T00:00:00Z",)]
    assert dates.rows(table(["01/02/2026"], ","), dates="month-first") == [("2026-01-02T00:00:00Z",)]


def test_namibia_is_not_missing(tmp_path):
    def reader(external="{}"):
        return Reader(tmp_path, "{country: str, x: int}", external)

    assert reader().rows('"country","x"\n"NA",NA\nNA,2\n') == [("NA", None), (None, 2)]
    assert reader().refusal("country,x\nNA,NA\n").code == "ambiguous-missing"
    assert reader("{missing_values: []}").rows("country,x\nNA,NA\n") == [("NA", None)]
    assert reader("{missing_values: [NA, -99]}").rows("country,x\nNA,-99\n") == [(None, None)]


def test_free_text_takes_the_spelling_that_the_protocol_compares_it_with(tmp_path):
    rest = 'stopping: {records: 3}\nexclude: {practice: panel == "core"}'
    found = Reader(tmp_path, "{panel: str, id: str}", rest=rest).rows("panel,id\nCore ,aB\ncore,Ab\nOther,ab\n")
    assert found == [("core", "aB"), ("core", "Ab"), ("Other", "ab")]


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(
    st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d %b %Y %H:%M:%S", "%A, %B %d, %Y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S UTC"]),
)
def test_dates_that_strftime_writes_are_read_back(tmp_path_factory, moment, form):
    reader = Reader(tmp_path_factory.getbasetemp(), "{x: datetime}")
    assert reader.rows(table([moment.strftime(form)], ",")) == [(moment.isoformat() + "Z",)]
