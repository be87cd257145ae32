"""Text in a rule, set against a column of free text. A misspelling would quietly never match, so it has no answer."""

import re
from collections.abc import Collection
from difflib import get_close_matches

import numpy as np

from audit.corrections.marks import mark
from audit.tables.arrays import Array
from audit.tables.columns import Column, Faults, SeenLabels

_REMEDY = "list the column's values under `columns`"
_MOST_COMPARED = 1000


def doubts(column: Column, text: str, mentioned: Collection[str], may_be_absent: bool) -> Faults:
    """Why comparing the column with this text says nothing, for each data set. `mentioned` is the rule's other text.

    A rule that leaves rows out `may_be_absent`, since often nothing is to be left out.
    """
    if not isinstance(column.labels, SeenLabels):
        return {}
    codes = {str(label): code for code, label in enumerate(column.labels)}
    others = [label for label in codes if label != text and label not in mentioned]

    def occurs(label: str) -> Array:
        return np.asarray((column.data == codes.get(label, -1)).any(axis=1, keepdims=True))

    loose = _loosely(text)
    found = {_nearly(text, label): occurs(label) for label in others if _loosely(label) == loose}
    if (absent := ~occurs(text)).any():
        near = get_close_matches(text, others[:_MOST_COMPARED], cutoff=0.75)
        found |= {_nearly(text, label): absent & occurs(label) for label in near}
        if not (may_be_absent or found):
            found[f'no record has the text "{text}"; if that can be, {_REMEDY}'] = absent
    if any(mask.any() for mask in found.values()):
        mark("unmatched-text")
    return {cause: np.broadcast_to(mask, column.data.shape) for cause, mask in found.items()}


def _loosely(text: str) -> str:
    return re.sub(r"[\s_-]+", "", text.casefold()).strip(".!")


def _nearly(text: str, label: str) -> str:
    return f'"{text}" only loosely matches "{label}"; if they differ, {_REMEDY}'
