"""Whether a protocol's scale keys are complete, well typed, and name things that exist."""

from collections.abc import Iterator

from audit.errors import suggest
from audit.expressions.kinds import NUMERIC
from audit.expressions.syntax import ExpressionError
from audit.protocol.base import Finding, Place
from audit.protocol.typecheck import Analysis
from audit.scale.checklist import Checklist, Computation
from audit.scale.keys import Check, Path, ScaleClaim
from audit.scale.path_table import PathTable

_CHECK_KEYS: dict[Computation, tuple[str, ...]] = {
    "comparable": ("of", "observable", "null_model"),
    "ignition": ("of",),
    "neighbourhood": ("radius", "horizon"),
    "endgame": ("final",),
    "saturation": ("of", "floor", "ceiling"),
}
_EXAMPLES = {
    "level": "`level: 1` for one path's exposure, or `level: 2` for the aggregate effect",
    "curve": "its shape, such as `curve: decay`",
    "range": "the sizes that it covers, such as `range: {N: [10, 1000]}`",
    "codes": "the codes that it rests on; `audit checklist` lists them",
    "weakest_assumption": "the assumption most likely to fail",
}


class KeyChecks:
    def __init__(self, table: PathTable, checklist: Checklist | None) -> None:
        self.table, self.checklist, self.protocol = table, checklist, table.protocol
        self.audit = table.audit
        self.analysis = Analysis(table.protocol)

    def findings(self) -> Iterator[Finding]:
        for name, path in self.audit.paths.items():
            yield from self._path(("paths", name), path)
        if self.audit.interaction_term:
            yield from self._cell(("interactions",), self.audit.interaction_term, "number")
        yield from self._series(("effect",), self.audit.effect)
        for code, check in self.audit.checks.items():
            yield from self._check(("checks", code), code, check)
        for name, prediction in self.audit.predictions.items():
            yield from self._prediction(("predictions", name), prediction)

    def _cell(self, at: Place, source: str | None, want: str) -> Iterator[Finding]:
        try:
            written_out = self.table.inlined(source) if source else None
        except ExpressionError:
            written_out = source
        for finding in self.analysis.check_cell(at, written_out, want) if written_out else ():
            yield finding if written_out == source else finding._replace(offset=0)

    def _series(self, at: Place, source: str | None) -> Iterator[Finding]:
        yield from self.analysis.check_series(at, source)[1] if source else ()

    def _code(self, at: Place, code: str, kind: str | None = None) -> Iterator[Finding]:
        if not self.checklist:
            yield Finding(at, "no-checklist", f"`{code}` is cited, and no checklist.", "Add `checklist: scale-v1`.")
            return
        known = [label for label, entry in self.checklist.codes.items() if kind in (None, entry.kind)]
        if code not in known:
            among = f"one of the {kind} codes of" if kind else "in the closed list"
            problem = f"{code} is not {among} {self.checklist.name}."
            yield Finding(at, "unknown-code", problem, f"Choose from: {', '.join(known) or 'none'}.")

    def _path(self, at: Place, path: Path) -> Iterator[Finding]:
        yield from self.analysis.check_cell((*at, "active"), path.active, "truth")
        yield from self.analysis.check_cell((*at, "q"), path.q)
        if path.known_gain:
            yield from self.analysis.check_cell((*at, "gain"), path.known_gain)
        yield from self._series((*at, "measured"), path.measured)
        if path.input:
            yield from self._code((*at, "input"), path.input, "input")
        for index, code in enumerate(path.codes):
            yield from self._code((*at, "codes", index), code)
        for code in path.diagnostics:
            yield from self._code((*at, "diagnostics", code), code)

    def _check(self, at: Place, code: str, check: Check) -> Iterator[Finding]:
        unknown = list(self._code(at, code, "check"))
        yield from unknown
        if unknown or not self.checklist:
            return
        computation = self.checklist.codes[code].check
        allowed = ("statement", "holds", *(_CHECK_KEYS[computation] if computation else ()))
        given = [key for key, value in check if value is not None and key != "predictions"]
        for key in (key for key in given if key not in allowed):
            yield Finding((*at, key), "unknown-key", f"{code} does not take `{key}`.", suggest(key, allowed))
        lacking = None if given else "a statement"
        if computation == "neighbourhood" and (check.radius is None) != (check.horizon is None):
            lacking = "both `radius` and `horizon`"
        if computation == "saturation" and (check.of is None) != (check.floor is None and check.ceiling is None):
            lacking = "`of` together with a `floor` or a `ceiling`"
        if lacking:
            yield Finding(at, "missing-key", f"{code} needs {lacking}.", "Add it.")
        if check.final:
            yield from self.analysis.check_row((*at, "final"), check.final, "truth")
        yield from self._series((*at, "of"), check.of)
        yield from self._cell((*at, "radius"), check.radius, "number")
        yield from self._cell((*at, "horizon"), check.horizon, "number")
        if check.radius and self.analysis.check_cell(at, self.table.size):
            problem = f"{code} compares `{self.table.size}` with 2rT, and that is not a numeric factor or constant."
            yield Finding(at, "unknown-name", problem, "Give the check as a statement.")
        for index, name in enumerate(check.predictions):
            if name not in self.audit.predictions:
                remedy = suggest(name, self.audit.predictions)
                yield Finding((*at, "predictions", index), "unknown-prediction", f"`{name}` is no prediction.", remedy)

    def _prediction(self, at: Place, claim: ScaleClaim) -> Iterator[Finding]:
        for key, example in _EXAMPLES.items() if self.checklist and not self.audit.only_checks else ():
            if key not in claim.model_fields_set or getattr(claim, key) in (None, {}):
                yield Finding(at, "missing-key", f"Under a checklist, `{at[-1]}` needs `{key}`.", f"Give {example}.")
        if claim.path and claim.path not in self.audit.paths:
            remedy = suggest(claim.path, self.audit.paths)
            yield Finding((*at, "path"), "unknown-path", f"There is no path `{claim.path}`.", remedy)
        if self.checklist and claim.level == 1 and not claim.path:
            yield Finding(at, "missing-key", f"`{at[-1]}` is at Level 1, so it is about one path.", "Name its `path`.")
        for index, code in enumerate(claim.codes):
            yield from self._code((*at, "codes", index), code)
        yield from self._cell((*at, "where"), claim.where, "truth")
        yield from self._cell((*at, "switch"), claim.switch, "truth")
        yield from self._regions(at, claim)
        yield from self._observed(at, claim)

    def _regions(self, at: Place, claim: ScaleClaim) -> Iterator[Finding]:
        known = [name for name, kind in self.analysis.columns.items() if kind.kind in NUMERIC]
        known += [name for name, value in self.protocol.constants.items() if isinstance(value, int | float)]
        for key in claim.range:
            if key not in known:
                problem = f"`{key}` is not a numeric factor, column or constant."
                yield Finding((*at, "range", key), "unknown-name", problem, suggest(key, known))
        if claim.curve in ("transition", "non-monotone") and not claim.turning:
            problem = f"A {claim.curve} curve needs its turning region, filed in advance."
            yield Finding((*at, "curve"), "no-turning-region", problem, "Give it, as in `turning: {N: [20, 40]}`.")
        for key, (low, high) in claim.turning.items():
            if key not in claim.range:
                problem = f"`turning` is in `{key}`, which `range` does not give."
                yield Finding((*at, "turning", key), "unknown-name", problem, suggest(key, claim.range))
            elif high < claim.range[key][0] or low > claim.range[key][1]:
                yield Finding((*at, "turning", key), "bad-value", "`turning` lies outside `range`.", "Move one.")

    def _observed(self, at: Place, claim: ScaleClaim) -> Iterator[Finding]:
        if not claim.observed:
            if claim.tolerance is not None:
                yield Finding((*at, "tolerance"), "missing-key", "`tolerance` needs `observed`.", "Name the series.")
            return
        kind, found = self.analysis.check_series((*at, "observed"), claim.observed)
        yield from found
        needs = {"`tolerance`": claim.tolerance is not None, "`curve`": claim.curve, "`range`": claim.range}
        needs["`switch` or `turning`"] = claim.curve != "conditional" or bool(claim.switch or claim.turning)
        needs[f"`turning` in `{claim.size}`"] = not (claim.turning and claim.size) or claim.size in claim.turning
        for key in (key for key, given in needs.items() if not given):
            yield Finding((*at, "observed"), "missing-key", f"An observed curve is judged with {key}.", "Add it.")
        if kind and claim.size and claim.size not in kind.keys:
            problem = f"`{claim.observed}` is not a series along `{claim.size}`."
            yield Finding((*at, "observed"), "wrong-type", problem, f"Put `{claim.size}` in its endpoint's `by`.")
