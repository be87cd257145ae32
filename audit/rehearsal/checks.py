"""Checks scenarios against the protocol that they are to rehearse."""

import re
from collections.abc import Iterator

from audit.errors import suggest
from audit.expressions.kinds import Type, type_of_levels
from audit.protocol.base import ColumnType, Finding, Level, Place, walk
from audit.protocol.model import Protocol
from audit.protocol.typecheck import Analysis
from audit.rehearsal.keys import Draw, Rehearsal, Scenario
from audit.stopping.schedule import counted_unit, grouping_of

# Every scenario can use these: a trial's number in its cell, and a record's in its trial.
COUNTERS = ("replicate", "record")


def choices(draw: Draw, declared: ColumnType | None) -> list[Level]:
    """A choice's values. YAML keys are text, so numbers and truth values are read back from their spelling."""

    def meant(text: str) -> Level:
        if declared == "str" or (isinstance(declared, list) and text in declared):
            return text
        try:
            return text == "true" if text in ("true", "false") else float(text)
        except ValueError:
            return text

    return [meant(text) for text in draw.choice or ()]


def scenario_findings(protocol: Protocol, rehearsal: Rehearsal, at: Place) -> Iterator[Finding]:
    unit = counted_unit(protocol)
    for name, scenario in rehearsal.scenarios.items():
        here = (*at, "scenarios", name)
        for index, prediction in enumerate(scenario.refutes or ()):
            if prediction not in protocol.predictions:
                problem, remedy = f"There is no prediction `{prediction}`.", suggest(prediction, protocol.predictions)
                yield Finding((*here, "refutes", index), "unknown-prediction", problem, remedy)
        for index, factor in enumerate(scenario.within):
            if factor not in protocol.design.names or not unit:
                problem = f"`{factor}` is no factor." if unit else "Only `stopping.units` has units."
                yield Finding((*here, "within", index), "bad-scenario", problem, "Remove it.")
        if unit and (scenario.function or not set(grouping_of(protocol, unit)) <= set(protocol.design.names)):
            problem = "Units are rehearsed with `columns`, and dealt only to the design's factors."
            yield Finding(here, "bad-scenario", problem, "Give `columns`, and list `per` under `design.factors`.")
        if scenario.records > 1 and ((protocol.imported and not unit) or scenario.function):
            problem = "A function decides this itself." if scenario.function else "Each imported record is a trial."
            yield Finding((*here, "records"), "bad-scenario", problem, "Remove it.")
        if scenario.function and scenario.function == protocol.acquire.own:
            remedy = "Write a stand-in for it, or file and run a pilot."
            yield Finding((*here, "function"), "bad-scenario", "This is the real acquisition.", remedy)
        if scenario.function and protocol.design.items:
            remedy = "Draw its `columns`, with `per: [item]` for what an item's trials share."
            yield Finding((*here, "function"), "bad-scenario", "A rehearsal never reads the items.", remedy)
        if scenario.columns:
            yield from _column_findings(protocol, scenario, (*here, "columns"))


def _column_findings(protocol: Protocol, scenario: Scenario, at: Place) -> Iterator[Finding]:
    analysis = Analysis(protocol)
    declared = dict(analysis.columns)
    counters = [*COUNTERS, *(["item"] if protocol.design.items else [])]
    known = analysis.columns = {**dict.fromkeys(counters, Type("integer")), **analysis.factors}
    if (unit := counted_unit(protocol)) in declared:
        known[unit] = declared[unit]
    for name, draw in scenario.columns.items():
        here = (*at, name)
        if name in analysis.factors or name in protocol.constants or name in protocol.derive:
            yield Finding(here, "bad-scenario", f"The protocol itself sets `{name}`.", "Draw only its `columns`.")
            continue
        for place, source in draw.parameters:
            yield from analysis.check_row((*here, *place), source, "anything" if draw.value else "number")
        if draw.missing:
            yield from analysis.check_row((*here, "missing"), draw.missing)
        for index, other in enumerate(draw.per):
            if other not in known:
                problem = f"There is no factor or earlier column `{other}`."
                yield Finding((*here, "per", index), "unknown-column", problem, suggest(other, known))
        if draw.choice:
            drawn = type_of_levels(choices(draw, None))
        else:
            drawn = Type({"value": "unknown", "bernoulli": "truth"}.get(draw.distribution, "number"))
        known[name] = declared.get(name, drawn)
    used = [protocol.derive, protocol.exclude, protocol.endpoints, protocol.stopping]
    words = {word for _, value in walk(used) if isinstance(value, str) for word in re.findall(r"\w+", value)}
    for name in [*protocol.columns, *protocol.design.item_columns]:
        if name in words and name in protocol.record_columns and name not in known:
            remedy = f"Say how it is drawn, as in `{name}: {{normal: {{mean: 0, sd: 1}}}}`."
            if protocol.imported and name in protocol.unit:
                remedy = f"Give the size as `stopping: {{units: {{{name}: N}}}}`, and the rehearsal numbers them."
            yield Finding(at, "bad-scenario", f"The analysis uses `{name}`, which this scenario lacks.", remedy)
