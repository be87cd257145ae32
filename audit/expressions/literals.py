"""Text in a rule, set against a column of free text. A misspelling would quietly never match, so it has no answer."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches

import numpy as np

from audit.corrections.marks import mark
from audit.protocol.base import Level
from audit.tables.arrays import Array
from audit.tables.columns import Column, Faults, SeenLabels

_REMEDY = "list the column's values under `columns`"
_MOST_COMPARED = 1000


class _PartlySeen(tuple[Level, ...]):
    """The labels of a choice among free text and other text. The protocol spells out those in `written`."""

    written: frozenset[Level]


def _written(labels: tuple[Level, ...] | None) -> frozenset[Level]:
    if isinstance(labels, _PartlySeen):
        return labels.written
    return frozenset(() if isinstance(labels, SeenLabels) else labels or ())


def _is_free(column: Column) -> bool:
    return isinstance(column.labels, SeenLabels | _PartlySeen)


def labels_of_choice(labels: tuple[Level, ...] | None, branches: Sequence[Column]) -> tuple[Level, ...] | None:
    """What comes of free text is still free."""
    if labels is None or isinstance(labels, SeenLabels) or not any(map(_is_free, branches)):
        return labels
    found = _PartlySeen(labels)
    found.written = frozenset().union(*(_written(branch.labels) for branch in branches))
    return found


def doubts(column: Column, text: str, mentioned: Collection[str], *, may_be_absent: bool, of_rows: bool) -> Faults:
    """Why comparing the column with this text says nothing, for each data set.

    Args:
        mentioned: The rule's other text.
        may_be_absent: For a rule that leaves rows out, since often nothing is to be left out.
        of_rows: False for a result, such as a winner's name. Any record that has the text then vouches for it.
    """
    written = _written(column.labels) if _is_free(column) else {text}
    if text in written:
        return {}
    codes = {str(label): code for code, label in enumerate(column.labels or ())}
    others = [label for label in codes if label != text and label not in mentioned and label not in written]

    def occurs(*labels: str) -> Array:
        known = [codes[label] for label in labels if label in codes]
        return np.reshape(np.isin(column.data, known).any(axis=1) if of_rows else bool(known), (-1, 1))

    loose = _loosely(text)
    found = {_nearly(text, f'"{label}"'): occurs(label) for label in others if _loosely(label) == loose}
    if (absent := ~occurs(text)).any() and not found:
        if near := get_close_matches(text, others[:_MOST_COMPARED], cutoff=0.75):
            # The cause goes into the ledger, and a record's own text may name a person.
            found[_nearly(text, "other text in the records")] = absent & occurs(*near)
        elif not may_be_absent:
            found[f'no record has the text "{text}"; if that can be, {_REMEDY}'] = absent
    if any(mask.any() for mask in found.values()):
        mark("unmatched-text")
    return {cause: np.broadcast_to(mask, column.data.shape) for cause, mask in found.items()}


def _loosely(text: str) -> str:
    return re.sub(r"[\s_-]+", "", text.casefold()).strip(".!")


def _nearly(text: str, other: str) -> str:
    return f'"{text}" only loosely matches {other}; if they differ, {_REMEDY}'
