"""From endpoints to verdicts."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from audit.caveats import Caveat
from audit.judge.context import Context
from audit.judge.engine import Engine
from audit.judge.explaining import outcome_of
from audit.judge.section import Additions, sections_of
from audit.protocol.model import CONDITIONS, Prediction, Protocol
from audit.stopping.adjustment import adjustment
from audit.store.judgement import EndpointTable, Judgement, Outcome, PredictionVerdict, Verdict
from audit.tables.arrays import Array
from audit.tables.columns import Table

# For each group of conditions and each label, the truth in every data set: 1, 0 or NaN.
Truths = Mapping[str, Mapping[str, Array]]
TRUTH = {"pass": 1.0, "fail": 0.0, "undetermined": np.nan}


class Ruling(NamedTuple):
    """A row of the verdict table."""

    verdict: Verdict
    reason: str  # `{}` stands for the labels
    applies: Mapping[str, Any]  # for each label, in which data sets


def rulings(
    truths: Truths, held: Mapping[str, Any], outside_rule: str | None, unidentified: str | None
) -> list[Ruling]:
    """The verdict table: the first row that applies decides. `held` covers the predictions under `after`."""

    def unless(group: str, wanted: float) -> dict[str, Array]:
        return {label: truth != wanted for label, truth in truths.get(group, {}).items()}

    criteria = truths["criteria"].items()
    return [
        Ruling("unidentified", "{}", {unidentified: True} if unidentified else {}),
        Ruling("invalid", "A required condition did not pass: {}.", unless("requires", 1)),
        Ruling("invalid", "A diagnostic did not pass: {}.", unless("diagnostics", 1)),
        Ruling(
            "inconclusive",
            "The run ended outside its stopping rule: {}.",
            {outside_rule.rstrip("."): True} if outside_rule else {},
        ),
        Ruling(
            "inconclusive", "An earlier prediction did not hold: {}.", {k: np.logical_not(v) for k, v in held.items()}
        ),
        Ruling("inconclusive", "A condition under `inconclusive_if` did not fail: {}.", unless("inconclusive_if", 0)),
        Ruling("failed", "Failed: {}.", {label: truth == 0 for label, truth in criteria}),
        Ruling("inconclusive", "Undetermined: {}.", {label: np.isnan(truth) for label, truth in criteria}),
        Ruling("held", "Every criterion passes.", {"": True}),
    ]


def judge(protocol: Protocol, records: Table, context: Context) -> Judgement:
    engine = Engine(protocol, records, context, adjustment(protocol, context.looks))
    tables = engine.compute()
    sections = sections_of(protocol)
    assessed = {name: own.assess(engine, lambda rule: outcome_of(rule, engine.scope)) for name, own in sections.items()}
    verdicts: dict[str, PredictionVerdict] = {}
    for name, prediction in protocol.predictions.items():
        outcomes = {
            group: {label: outcome_of(rule, engine.scope) for label, rule in getattr(prediction, group).items()}
            for group in CONDITIONS
        }
        added = Additions()
        for assessment in assessed.values():
            added.include(assessment.predictions.get(name, Additions()))
        outcomes["requires"] |= added.requires
        outcomes["criteria"] |= added.criteria
        outcomes["diagnostics"] = added.diagnostics
        held = {other: verdicts[other].verdict == "held" for other in prediction.after}
        verdicts[name] = _verdict(prediction, outcomes, held, context.outside_rule, added.unidentified)
        verdicts[name].audit_failures = added.audit_failures
        verdicts[name].caveats = [*verdicts[name].caveats, *context.caveats]
        verdicts[name].level = protocol.level_of(name)
    levels: dict[str, Verdict | None] = {"1": None, "2": None}
    for section in sections.values():
        levels |= section.levels(protocol, verdicts)
    reports = {name: assessment.report for name, assessment in assessed.items()}
    return Judgement(
        predictions=verdicts,
        levels=levels,
        endpoints={name: _stored(name, protocol.endpoints[name].method, table) for name, table in tables.items()},
        excluded=engine.excluded,
        scale=reports.pop("scale", None),
        sections=reports,
    )


def _verdict(
    prediction: Prediction,
    outcomes: Mapping[str, dict[str, Outcome]],
    held: Mapping[str, bool],
    outside_rule: str | None,
    unidentified: str | None,
) -> PredictionVerdict:
    truths = {group: {k: np.array(TRUTH[v.result]) for k, v in found.items()} for group, found in outcomes.items()}
    ruling = next(row for row in rulings(truths, held, outside_rule, unidentified) if any(row.applies.values()))
    readings = (label for label, outcome in outcomes["alternatives"].items() if outcome.result == "pass")
    return PredictionVerdict(
        claim=prediction.claim,
        verdict=ruling.verdict,
        alternative=next(readings, None) if ruling.verdict == "failed" else None,
        explanation=ruling.reason.format(", ".join(label for label, applies in ruling.applies.items() if applies)),
        criteria=outcomes["criteria"],
        requires=outcomes["requires"],
        inconclusive_if=outcomes["inconclusive_if"],
        alternatives=outcomes["alternatives"],
        diagnostics=outcomes["diagnostics"],
    )


class Decisions(NamedTuple):
    """One prediction in each data set of a batch."""

    verdicts: Array  # of text
    truths: Truths


def decide(engine: Engine, outside_rule: Array | bool = False) -> dict[str, Decisions]:
    """The verdicts of a whole batch at once, by the protocol's own conditions, without those of a scale audit."""
    engine.compute()
    batch, found = (engine.records.batch,), dict[str, Decisions]()
    for name, prediction in engine.protocol.predictions.items():
        truths = {
            group: {
                label: np.broadcast_to(engine.scope.series(rule).column.data[:, 0], batch)
                for label, rule in getattr(prediction, group).items()
            }
            for group in CONDITIONS
        }
        held = {other: found[other].verdicts == "held" for other in prediction.after}
        rows = rulings(truths, {**held, "": np.logical_not(outside_rule)}, None, None)
        applies = [reduce(np.logical_or, row.applies.values(), np.zeros(batch, bool)) for row in rows]
        found[name] = Decisions(np.select(applies, [row.verdict for row in rows], ""), truths)
    return found


def _stored(name: str, method: str, table: Table) -> EndpointTable:
    """A result that shares its name with a `by` column is stored under the name that a criterion would use."""
    results = {f"{name}.{result}" if result in table.keys else result: c for result, c in table.results.items()}
    columns = {key: column.values() for key, column in {**table.keys, **results}.items()}
    causes = dict.fromkeys(cause for column in results.values() for cause in column.faults)
    return EndpointTable(
        method=method,
        by=list(table.keys),
        rows=[dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        dropped=table.dropped,
        caveats=[*table.caveats, *(Caveat.of("undetermined", cause=cause) for cause in causes)],
    )
