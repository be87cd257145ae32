"""Stored records as Python values. It does without polars, which takes longer to load than most runs take to read."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

# Some records, as the values of each column in turn.
Block = Iterable[Sequence[Any]]

_BYTES_AT_ONCE = 1 << 18
_RECORDS_AT_ONCE = 200  # at least, or a wide table would be cut into a great many short columns


def record_decoder(types: Mapping[str, Any]) -> msgspec.json.Decoder[Any]:
    """It gives these columns as a struct, with None for one that is absent. The others are not even decoded."""
    # A column may have any name, and an attribute may not.
    names = {f"column{place}": name for place, name in enumerate(types)}
    fields = [(field, types[name], None) for field, name in names.items()]
    return msgspec.json.Decoder(msgspec.defstruct("Record", fields, rename=names, gc=False))


def read_blocks(source: Path | bytes, types: Mapping[str, Any], *, may_be_cut: bool = False) -> Iterator[Block]:
    """Raises ValueError for a record of other types. The file of a killed run `may_be_cut` in its last line."""
    decoder = record_decoder(types)
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        while text := stream.read(_BYTES_AT_ONCE):
            text += b"".join(stream.readline() for _ in range(_RECORDS_AT_ONCE))
            if records := decoder.decode_lines(text.rpartition(b"\n")[0] if may_be_cut else text):
                yield zip(*map(msgspec.structs.astuple, records), strict=True)
