"""Whether a run's records are of the filed items, each as often as planned. It needs no items file."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby

import msgspec

from audit.items.keys import ITEM
from audit.items.values import LabelDigest
from audit.protocol.model import Protocol


def item_problem(protocol: Protocol, lines: Iterable[bytes]) -> str | None:
    design = protocol.design
    if not (design.items and design.items.found):
        return None
    columns, digest, count = list(design.item_columns), LabelDigest(), 0
    # A trial may give several records. An imported record is a trial, unless `stopping.records` plans another total.
    trial = design.names if protocol.imported else [*design.names, "replicate"]
    planned = design.cell_count * (1 if protocol.imported else design.replicates or 1)
    each = (design.replicates or 1) if protocol.imported and not protocol.stopping.records else None
    for label, own in groupby(map(msgspec.json.decode, lines), lambda record: [record.get(name) for name in columns]):
        trials = Counter(tuple(record.get(name) for name in trial) for record in own)
        if len(trials) != planned or (each and set(trials.values()) != {each}):
            return f"The item `{label[columns.index(ITEM)]}` does not have its planned records in every cell."
        digest.add(label)
        count += 1
    if count != design.item_count:
        return f"There are records of {count:,} items, and {design.item_count:,} were filed."
    return None if str(digest) == design.items.found.labels else "The items are not those that were filed."
