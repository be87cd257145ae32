"""From endpoints to verdicts."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from audit.caveats import Caveat
from audit.judge.context import Context
from audit.judge.early_stop import cut_short
from audit.judge.engine import Engine
from audit.judge.explaining import outcome_of
from audit.judge.firmness import add_firmness
from audit.judge.loss_rule import Loss, loss_of
from audit.judge.section import Additions, sections_of
from audit.privacy.personal import mark_personal
from audit.protocol.model import CONDITIONS, Prediction, Protocol
from audit.stopping.adjustment import adjustment
from audit.stopping.looks import MET
from audit.store.judgement import EndpointTable, Judgement, Outcome, PredictionVerdict, Verdict
from audit.tables.arrays import Array
from audit.tables.columns import Table

# For each group of conditions and each label, the truth in every data set: 1, 0 or NaN.
Truths = Mapping[str, Mapping[str, Array]]
TRUTH = {"pass": 1.0, "fail": 0.0, "undetermined": np.nan}
_STOPPED = "The early stop left too little power for: {}."


class Ruling(NamedTuple):
    """A row of the verdict table."""

    verdict: Verdict
    reason: str  # `{}` stands for the labels
    applies: Mapping[str, Any]  # for each label, in which data sets


class Doubts(NamedTuple):
    """What the records and the stop hold against a prediction, whatever its conditions say."""

    loss: Loss
    cut_short: Mapping[str, Array]  # for each criterion, where a failure may be the early stop's doing
    look: int

    @classmethod
    def of(cls, engine: Engine, prediction: Prediction, look: int, stops: Array | str) -> "Doubts":
        return cls(loss_of(engine, prediction), cut_short(engine, prediction, look, stops == MET), look)


def rulings(
    truths: Truths, held: Mapping[str, Any], doubts: Doubts, outside_rule: str | None, unidentified: str | None
) -> list[Ruling]:
    """The verdict table: the first row that applies decides. `held` covers the predictions under `after`."""

    def unless(group: str, wanted: float) -> dict[str, Array]:
        return {label: truth != wanted for label, truth in truths.get(group, {}).items()}

    criteria = truths["criteria"].items()
    unsettled = {label: (truth == 0) & doubts.cut_short.get(label, False) for label, truth in criteria}
    losses: dict[str, Array] = {}
    for caveat, applies in doubts.loss.reasons.items():
        endpoint = caveat.facts["endpoint"]
        losses[endpoint] = losses.get(endpoint, False) | applies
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
        Ruling("inconclusive", "The missing records could change the answer: {}.", losses),
        Ruling("failed", "Failed: {}.", {label: (truth == 0) & ~unsettled[label] for label, truth in criteria}),
        Ruling("inconclusive", _STOPPED, unsettled),
        Ruling("inconclusive", "Undetermined: {}.", {label: np.isnan(truth) for label, truth in criteria}),
        Ruling("held", "Every criterion passes.", {"": True}),
    ]


def judge(protocol: Protocol, records: Table, context: Context, *, firmly: bool = False) -> Judgement:
    """`firmly` adds how firmly each criterion on bare estimates stands."""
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
        stop = context.looks[-1].get("decision", "") if context.looks else ""
        doubts = Doubts.of(engine, prediction, len(context.looks), stop)
        verdicts[name] = _verdict(prediction, outcomes, held, doubts, context.outside_rule, added.unidentified)
        verdicts[name].audit_failures = added.audit_failures
        verdicts[name].caveats = [*verdicts[name].caveats, *context.caveats]
        verdicts[name].level = protocol.level_of(name)
    levels: dict[str, Verdict | None] = {"1": None, "2": None}
    for section in sections.values():
        levels |= section.levels(protocol, verdicts)
    reports = {name: assessment.report for name, assessment in assessed.items()}
    judgement = Judgement(
        predictions=verdicts,
        levels=levels,
        endpoints={name: _stored(name, protocol.endpoints[name].method, table) for name, table in tables.items()},
        excluded=engine.excluded,
        scale=reports.pop("scale", None),
        sections=reports,
    )
    mark_personal(engine, judgement)
    if firmly:
        add_firmness(engine, judgement)
    return judgement


def _verdict(
    prediction: Prediction,
    outcomes: Mapping[str, dict[str, Outcome]],
    held: Mapping[str, bool],
    doubts: Doubts,
    outside_rule: str | None,
    unidentified: str | None,
) -> PredictionVerdict:
    truths = {group: {k: np.array(TRUTH[v.result]) for k, v in found.items()} for group, found in outcomes.items()}
    ruling = next(row for row in rulings(truths, held, doubts, outside_rule, unidentified) if any(row.applies.values()))
    readings = (label for label, outcome in outcomes["alternatives"].items() if outcome.result == "pass")
    labels = [label for label, applies in ruling.applies.items() if applies]
    caveats = [*doubts.loss.counts, *(caveat for caveat, applies in doubts.loss.reasons.items() if applies.any())]
    if ruling.reason == _STOPPED:
        caveats.append(Caveat.of("stopped-early", look=doubts.look, criteria=labels))
    return PredictionVerdict(
        claim=prediction.claim,
        verdict=ruling.verdict,
        alternative=next(readings, None) if ruling.verdict == "failed" else None,
        explanation=ruling.reason.format(", ".join(labels)),
        caveats=caveats,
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


def decide(
    engine: Engine, outside_rule: Array | bool = False, look: int = 0, stops: Array | str = ""
) -> dict[str, Decisions]:
    """The verdicts of a whole batch at once, by the protocol's own conditions, without those of a scale audit.

    `stops` has what `look`, at which they all ended, decided for each.
    """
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
        doubts = Doubts.of(engine, prediction, look, stops)
        rows = rulings(truths, {**held, "": np.logical_not(outside_rule)}, doubts, None, None)
        applies = [reduce(np.logical_or, row.applies.values(), np.zeros(batch, bool)) for row in rows]
        found[name] = Decisions(np.select(applies, [row.verdict for row in rows], ""), truths)
    return found


def _any_of(names: list[str]) -> str:
    *first, last = names if len(names) < 7 else [*names[:5], f"{len(names) - 5} other results"]
    return f"{', '.join(first)} or {last}" if first else last


def _stored(name: str, method: str, table: Table) -> EndpointTable:
    """A result that shares its name with a `by` column is stored under the name that a criterion would use."""
    results = {f"{name}.{result}" if result in table.keys else result: c for result, c in table.results.items()}
    columns = {key: column.values() for key, column in {**table.keys, **results}.items()}
    causes: dict[str, list[str]] = {}
    for result, column in results.items():
        for cause in column.faults:
            causes.setdefault(cause, []).append(f"`{result}`")
    return EndpointTable(
        method=method,
        by=list(table.keys),
        rows=[dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        dropped=table.dropped,
        caveats=[
            *table.caveats,
            *(Caveat.of("undetermined", cause=cause, results=_any_of(own)) for cause, own in causes.items()),
        ],
    )
