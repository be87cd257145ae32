"""An import whose design has items. Each row names its item, and takes the kept fields from the filed file."""

from pathlib import Path

import polars as pl

from audit.errors import InputError
from audit.items.keys import ITEM
from audit.items.shelf import Shelf
from audit.protocol.model import Protocol
from audit.runner.private_copy import private_copy
from audit.sources.external.records import Intake
from audit.store.ledger import Run

_PLACE = "#place"


def with_items(intake: Intake, protocol: Protocol, copy: Path) -> Intake:
    """The rows of the design's items, in the items' order. `copy` is a private copy, with the file."""
    if not (keys := protocol.design.items):
        return intake
    shelf, records = Shelf(keys, protocol.constants, copy), intake.records
    labels = pl.DataFrame((shelf[at][0] for at in range(keys.count)), infer_schema_length=None).with_row_index(_PLACE)
    joined = records.join(labels.cast({ITEM: records[ITEM].dtype}), on=ITEM, maintain_order="left")
    joined = joined.sort(_PLACE, maintain_order=True)
    if joined.is_empty():
        problem = f"No row's `{ITEM}` is one of the items filed from {keys.file}."
        raise InputError("no-records", problem, "Nothing was recorded. Check `id` under `design.items`.")
    others = {"not a filed item": records.height - joined.height} if joined.height < records.height else {}
    order = [name for name in dict.fromkeys([*protocol.record_columns, *records.columns]) if name in joined]
    return intake._replace(records=joined.select(order), left_out=intake.left_out | others)


def with_filed_items(intake: Intake, protocol: Protocol, run: Run) -> Intake:
    if not protocol.design.items:
        return intake
    with private_copy(run.ledger, run.filed) as copy:
        return with_items(intake, protocol, copy)
