"""All that a plug-in imports. docs/how-to/write-a-plug-in.md walks through one."""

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
from audit.judge.section import Additions, Assessment, Section
from audit.lazy import lazy_module, np, special
from audit.methods.contract import Input, Measured, Method, Names, Reducing
from audit.methods.planning import Plan, Setup
from audit.methods.samples import Batch, Data
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Model, Name
from audit.runner.executor import Executor, Finished, Job
from audit.sources.contract import Source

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
    "Additions",
    "Assessment",
    "Batch",
    "Caveat",
    "Cells",
    "Data",
    "DataFile",
    "Executor",
    "Expression",
    "Finding",
    "Finished",
    "Format",
    "Input",
    "Job",
    "Measured",
    "Method",
    "Model",
    "Name",
    "Names",
    "Plan",
    "Range",
    "Reducing",
    "Result",
    "Section",
    "Setup",
    "Source",
    "TableError",
    "Traits",
    "lazy_module",
    "np",
    "special",
]
