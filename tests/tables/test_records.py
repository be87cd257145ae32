"""Reading stored records, against the standard library's JSON."""

import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.errors import InputError
from audit.tables import decoding, records
from tests.judge.helpers import protocol_of

COLUMNS = {"x": "float", "n": "int", "ok": "bool", "word": "str", "at": "datetime", "arm": ["b", "a"], "dose": [5, 1]}
VALUES = {
    "x": st.floats(allow_nan=False, allow_infinity=False),
    "n": st.integers(-(2**53), 2**53),
    "ok": st.booleans(),
    "word": st.text(max_size=3),
    "at": st.datetimes(datetime(1970, 1, 2), datetime(2100, 1, 1)).map(lambda time: time.isoformat() + "Z"),
    "arm": st.sampled_from(COLUMNS["arm"]),
    "dose": st.sampled_from(COLUMNS["dose"]),
}
ROWS = st.lists(st.fixed_dictionaries({}, optional={name: st.none() | each for name, each in VALUES.items()}))
PROTOCOL = protocol_of({"level": {"method": "mean", "of": "x"}}, columns=COLUMNS)


@given(ROWS)
@settings(max_examples=60, deadline=None, derandomize=True)
def test_every_value_comes_back_however_the_file_is_cut(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "_BYTES_AT_ONCE", 7)
        patch.setattr(decoding, "_RECORDS_AT_ONCE", 2)
        table = records.read_records("".join(json.dumps(row) + "\n" for row in rows).encode(), PROTOCOL)
    assert table.size == len(rows)
    for name in COLUMNS:
        assert table.keys[name].values() == [row.get(name) for row in rows]
    assert table.keys["arm"].labels == ("b", "a")
    assert table.keys["word"].labels == tuple(sorted({row.get("word") for row in rows} - {None}))


@pytest.mark.parametrize("line", [b'{"x": "high"}', b'{"at": "noon"}', b'{"x": 1', b"[1]", b'{"word": "\xff"}'])
def test_a_record_of_another_shape_is_an_error(line):
    with pytest.raises(InputError, match="do not match"):
        records.read_records(line + b"\n", PROTOCOL)
