"""What a trial returns is recorded as what it means, or refused."""

import json

import numpy as np
import pandas as pd
import pytest

from audit.runner.custom_endpoints import CustomEndpoints
from audit.runner.private_copy import copy_of
from audit.runner.record import RecordEncoder, RecordMismatchError

MOMENT = "2026-03-04T05:06:07.123456"


def recorded(kind, value):
    return json.loads(RecordEncoder({"x": kind}).lines({}, {"x": value}))["x"]


@pytest.mark.parametrize("kind", ["float", "int", "bool", "datetime", [0, 1]])
@pytest.mark.parametrize(
    "value",
    [
        np.ma.masked,
        np.ma.masked_all(3).mean(),
        np.ma.array([781.0], mask=True),
        np.ma.array(7, mask=True),
        np.ma.array([[1.5]], mask=True, dtype=np.longdouble),
        np.longdouble("nan"),
        np.datetime64("NaT", "ns"),
        pd.NA,
        pd.NaT,
    ],
    ids=repr,
)
def test_missing(kind, value):
    assert recorded(kind, value) is None


@pytest.mark.parametrize(
    ("kind", "value", "wanted"),
    [
        ("float", np.ma.array([781.0], mask=False), 781),
        ("float", np.longdouble(1.5), 1.5),
        ("float", np.array([1.5], np.longdouble), 1.5),
        ("float", pd.Series([np.longdouble(1.5)]), 1.5),
        ("int", np.uint64(7), 7),
        ("bool", np.True_, True),
        ("datetime", np.datetime64(MOMENT + "789", "ns"), MOMENT + "Z"),
        ("datetime", np.array([MOMENT], "datetime64[ns]"), MOMENT + "Z"),
        ("datetime", np.datetime64("2026-03-04"), "2026-03-04T00:00:00Z"),
    ],
)
def test_present(kind, value, wanted):
    assert recorded(kind, value) == wanted


@pytest.mark.parametrize(
    "value", [np.timedelta64(5, "ns"), np.datetime64(MOMENT, "ns"), np.clongdouble(1j), np.zeros(2), [np.zeros(2)]]
)
def test_what_is_no_number_is_refused(value):
    with pytest.raises(RecordMismatchError):
        recorded("float", value)


def test_a_custom_endpoints_values_are_read_alike(tmp_path):
    code = "import numpy as np\ndef fit(columns, seed):\n    return {'a': np.longdouble(1.5), 'b': np.ma.masked}\n"
    with CustomEndpoints(tmp_path, lambda: copy_of(tmp_path, {"fit.py": code.encode()})) as call:
        assert call("fit.py:fit", [{"columns": {}, "seed": 1}]) == [{"a": 1.5, "b": None}]
