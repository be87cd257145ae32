"""Damaged input to the parsers that a stranger's files reach gives their own errors, and no other."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.errors import InputError
from audit.store.entries import Note, decode_entry, to_json
from audit.verify.checkpoint import checkpoint_text, find_checkpoints
from audit.verify.timestamp import Timestamp

HEAD = "ab" * 32
quick = settings(derandomize=True, max_examples=200, deadline=None)
splices = st.tuples(st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4))


def spliced(data, place, length, new):
    at = int(place * len(data))
    return data[:at] + new + data[at + length :]


@quick
@given(splices)
def test_a_damaged_checkpoint_never_names_other_heads_as_intact(splice):
    with suppress(InputError):
        for pasted in find_checkpoints(spliced(checkpoint_text([HEAD]).encode(), *splice).decode("utf-8", "ignore")):
            assert pasted.heads == [HEAD] or not pasted.intact


@quick
@given(splices)
def test_an_entry_that_can_be_read_can_be_written_again(splice):
    data = spliced(to_json(Note(format=1, about=HEAD, type="remark", text="é")), *splice)
    try:
        entry = decode_entry(data)
    except (ValueError, InputError):
        return
    assert decode_entry(to_json(entry)) == entry


def test_a_timestamp_cut_anywhere_is_refused(authority):
    reply = authority.stamp(b"message")
    for size in range(len(reply)):
        with pytest.raises(ValueError, match=r"ASN\.1"):
            Timestamp(reply[:size])
