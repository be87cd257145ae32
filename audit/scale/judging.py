"""What the scale audit adds to a judgement: conditions on each prediction, the two levels, and its own report."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from audit.corrections.marks import mark
from audit.judge.engine import Engine
from audit.judge.section import Additions
from audit.protocol.base import Level
from audit.scale.checklist import Checklist
from audit.scale.composition import composition
from audit.scale.computed_checks import ComputedChecks, Rows, curves, worst
from audit.scale.curves import Reading, read_curve
from audit.scale.keys import Check, ScaleClaim
from audit.scale.noise import Point, reaches, stands_out
from audit.scale.path_table import PathTable
from audit.scale.report import CheckResult, Composition, PathStatus, ScaleReport
from audit.store.judgement import Outcome

# A label cannot hold a space, so these never collide with a protocol's own.
CURVE = "observed curve"
RANGE = "filed range"
# A size that is measured, and not set, seldom falls on the very end of a range.
_NEAR_ENOUGH = 1.25

_Noise = Mapping[tuple[Level, ...], tuple[float, float]]  # by a point's keys


class ScaleJudge:
    """`engine` has computed its endpoints, and `outcome` evaluates a criterion on them."""

    def __init__(self, engine: Engine, checklist: Checklist | None, outcome: Callable[[str], Outcome]) -> None:
        self.engine, self.checklist, self.outcome = engine, checklist, outcome
        self.protocol = engine.protocol
        self.table = PathTable(engine.protocol)
        self.audit = self.table.audit
        self.checks = ComputedChecks(self.table, engine)
        self.check_codes = checklist.of_kind("check") if checklist else {}
        self._checked = {name: self._check(name) for name in self.audit.predictions}
        self._sizes = {name: self.checks.sizes(own) for name, own in self.audit.predictions.items() if own.range}

    def prediction(self, name: str) -> Additions:
        claim, added = self.audit.predictions[name], Additions()
        if claim.level == 2 and self.table.obstacles:
            added.unidentified = f"The aggregate is not identified: {'; '.join(self.table.obstacles)}."
        for code, outcomes in self._checked[name].items():
            added.requires[f"check {code}"] = _joined(outcomes)
        for code in claim.codes:
            parallel = bool(self.checklist and self.checklist.codes[code].needs_ablation)
            paths = self.table.diagnosed(claim, code, parallel)
            for path in paths:
                label = f"{code} on {path}" if paths[1:] else code
                added.diagnostics[label] = self.outcome(self.table.paths[path].diagnostics[code])
        if untested := self._untested(name, claim):
            rule = " and ".join(f"{low:.12g} <= {key} <= {high:.12g}" for key, (low, high) in claim.range.items())
            added.criteria[RANGE] = Outcome(result="undetermined", rule=rule, explanation=untested)
        if claim.observed:
            self._curve(claim, claim.observed, added)
        return added

    def _untested(self, name: str, claim: ScaleClaim) -> str | None:
        """How the records fall short of the range, beyond what filing knew."""
        if not claim.range:
            return None
        sizes, inside = self._sizes[name]
        if not inside:
            return "no record lies in it"
        foreseen = claim.shortfall(self.table.planned_sizes(claim))
        if foreseen or "untested-range" in self.protocol.predictions[name].despite:
            return None
        if not claim.shortfall([min(sizes) / _NEAR_ENOUGH, max(sizes) * _NEAR_ENOUGH]):
            return None
        mark("range-not-reached")
        return f"it {claim.shortfall(sizes)}"

    def report(self) -> ScaleReport | None:
        table = self.table
        if not table.applies:
            return None
        if self.audit.only_checks:
            rows, notes = list[Composition](), list[str]()
        elif table.obstacles:
            rows, notes = [], [f"The aggregate is unidentified: {'; '.join(table.obstacles)}."]
        else:
            rows, notes = composition(table, self.engine.scope)
        for name, (sizes, inside) in self._sizes.items():
            if inside and (short := self.audit.predictions[name].shortfall(sizes)):
                notes.append(f"`{name}` {short}.")
        return ScaleReport(
            checklist=self.audit.checklist,
            identified=not (table.obstacles or self.audit.only_checks),
            notes=notes,
            paths={name: self._path(name) for name in table.paths},
            checks=self._check_results(),
            composition=rows,
        )

    def _check(self, name: str) -> dict[str, list[Outcome]]:
        found = {}
        for code, entry in self.check_codes.items():
            check = self.audit.checks.get(code)
            check = check if check and check.guards(name) else Check.model_validate({})
            outcomes = list(self.checks.outcomes(entry.check, check, name))
            outcomes += [self.outcome(check.holds)] if check.holds else []
            if code not in self.audit.checks:
                # Examined unasked, it speaks only when it finds something.
                outcomes = [outcome for outcome in outcomes if outcome.result == "fail"]
            if outcomes:
                found[code] = outcomes
        return found

    def _check_results(self) -> dict[str, CheckResult]:
        computed: dict[str, list[Outcome]] = defaultdict(list)
        for by_code in self._checked.values():
            for code, outcomes in by_code.items():
                computed[code] += outcomes
        results = {}
        for code, entry in self.check_codes.items():
            check = self.audit.checks.get(code)
            results[code] = result = CheckResult(name=entry.name, status="declared" if check else "not declared")
            if check:
                null_model = check.null_model and f"Null model: {check.null_model}"
                observable = check.observable and f"The observable is {check.observable}."
                result.statement = " ".join(filter(None, [check.statement, observable, null_model])) or None
            if computed[code]:
                outcome = _joined(computed[code])
                result.status, result.explanation = outcome.result, outcome.explanation
        return results

    def _path(self, name: str) -> PathStatus:
        path = self.table.paths[name]
        return PathStatus(
            active=name in self.table.active,
            codes=path.cited,
            q=path.q,
            q_source=path.q_source,
            gain=path.known_gain,
            gain_source=path.gain_source,
            linked=self.protocol.linked.get(("paths", name, "gain")),
            stable=path.stable,
            untested=self.table.untested[name],
            diagnostics={code: self.outcome(rule).result for code, rule in path.diagnostics.items()},
        )

    def _curve(self, claim: ScaleClaim, source: str, added: Additions) -> None:
        size = claim.size or self.table.size
        rows = self.checks.rows(source, claim)
        keys = (tuple(cell.values()) for cell, _ in self.engine.scope.series(source).items())
        noise = dict(zip(keys, reaches(source, self.engine.scope), strict=True))
        readings = {name: self._read(claim, curve, size, noise) for name, curve in curves(rows, size).items()}
        result = worst([reading.result for reading in readings.values()])
        worded = {name: f"{name}: {each.explanation}".removeprefix(": ") for name, each in readings.items()}
        added.criteria[CURVE] = Outcome(
            result=result,
            rule=f"{source} is {claim.curve} along {size}, to within {claim.tolerance:g}",
            observed={source: [{**cell, "value": value} for cell, value in rows]},
            explanation="; ".join(worded[name] for name in readings if readings[name].result == result)
            or "nothing was observed in the range",
        )
        if any(reading.unforeseen for reading in readings.values()):
            added.audit_failures.append(f"unforeseen non-monotonicity in `{source}`")

    def _read(self, claim: ScaleClaim, curve: Rows, size: str, noise: _Noise) -> Reading:
        known = [(cell, value) for cell, value in curve if value is not None and cell[size] is not None]
        signs = {float(cell[size]): self._switch(claim, cell) for cell, _ in known if claim.switch}
        if None in signs.values():
            return Reading("undetermined", "the switching condition has no single answer at some size")
        points = [(float(cell[size]), float(value)) for cell, value in known]
        reading = read_curve(claim, points, {at: bool(sign) for at, sign in signs.items()} if claim.switch else None)
        # A turn between points that were observed stands, whatever the missing ones are.
        if len(known) < len(curve) and not reading.unforeseen:
            return Reading("undetermined", "it is missing at some sizes in the range")
        noisy = [Point(*point, *noise[tuple(cell.values())]) for point, (cell, _) in zip(points, known, strict=True)]
        if reading.result == "pass" and not stands_out(claim, noisy):
            mark("curve-in-noise")
            reach = max(max(point.below, point.above) for point in noisy)
            return Reading(
                "undetermined", f"{reading.explanation}, but intervals of up to ±{reach:.2g} allow another shape"
            )
        return reading

    def _switch(self, claim: ScaleClaim, keys: Mapping[str, object]) -> bool | None:
        cells = self.table.covered(claim, [claim.switch])
        matching = [cell for cell in cells if all(keys.get(name, level) == level for name, level in cell.items())]
        answers = {self.table.value(claim.switch or "", cell) for cell in matching}
        return answers.pop() if len(answers) == 1 else None


def _joined(outcomes: list[Outcome]) -> Outcome:
    result = worst([outcome.result for outcome in outcomes])
    return Outcome(
        result=result,
        rule=" and ".join(dict.fromkeys(outcome.rule for outcome in outcomes)),
        observed={name: value for outcome in outcomes for name, value in outcome.observed.items()},
        explanation=" ".join(dict.fromkeys(each.explanation for each in outcomes if each.result == result)),
    )
