"""All that a plug-in imports. docs/extending.md walks through one."""

from audit.caveats import Caveat
from audit.expressions.bounds import Range
from audit.expressions.results import (
    COUNT,
    DESCRIPTIVE,
    ERROR,
    ESTIMATE,
    HIGH,
    LOW,
    NOT_NEGATIVE,
    P_VALUE,
    SHARE,
    SIGNED_SHARE,
    SPREAD,
    STATISTIC,
    TEXT,
    Result,
)
from audit.formats.cells import Cells, TableError
from audit.formats.contract import Format
from audit.formats.files import DataFile
from audit.lazy import lazy_module, np, special
from audit.methods.contract import Input, Measured, Method, Names, Reducing
from audit.methods.planning import Plan, Setup
from audit.methods.samples import Batch, Data
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Name

__all__ = [
    "COUNT",
    "DESCRIPTIVE",
    "ERROR",
    "ESTIMATE",
    "HIGH",
    "LOW",
    "NOT_NEGATIVE",
    "P_VALUE",
    "SHARE",
    "SIGNED_SHARE",
    "SPREAD",
    "STATISTIC",
    "TEXT",
    "Batch",
    "Caveat",
    "Cells",
    "Data",
    "DataFile",
    "Expression",
    "Finding",
    "Format",
    "Input",
    "Measured",
    "Method",
    "Name",
    "Names",
    "Plan",
    "Range",
    "Reducing",
    "Result",
    "Setup",
    "TableError",
    "Traits",
    "lazy_module",
    "np",
    "special",
]
