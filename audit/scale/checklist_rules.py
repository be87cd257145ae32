"""The checklist's rules, enforced at filing. Each follows from a code's data, so a lab's own list works alike."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from audit.expressions.syntax import names_in
from audit.protocol.base import Finding, Level, Place
from audit.scale.checklist import Checklist, Kind
from audit.scale.keys import Path, ScaleClaim
from audit.scale.path_table import PathTable

FALLING = ("decay", "transition")


class Rules:
    def __init__(self, table: PathTable, checklist: Checklist) -> None:
        self.table, self.protocol, self.checklist, self.codes = table, table.protocol, checklist, checklist.codes
        self.audit = table.audit

    def findings(self) -> Iterator[Finding]:
        for name, path in self.audit.paths.items():
            yield from self._path(name, path)
        for name, claim in self.audit.predictions.items():
            at = ("predictions", name)
            yield from self._support(at, claim)
            yield from self._citations(at, claim)
            yield from self._waivers(at, claim)
            yield from self._signs(at, claim)
            yield from self._neighbourhoods(at, claim)
        for code, check in self.audit.checks.items():
            if check.observable in ("extensive", "conjunction") and not check.null_model:
                problem = "this observable changes with the size whatever the mechanism does."
                remedy = "Normalise it, or give its `null_model`."
                yield self._broken(("checks", code, "observable"), code, problem, remedy)

    def _broken(self, at: Place, code: str, problem: str, remedy: str) -> Finding:
        problem = f"{code} ({self.codes[code].name}): {problem}"
        return Finding(at, "checklist-rule", problem, f"{remedy} See `audit checklist {code}`.")

    def _of_kind(self, codes: list[str], kind: Kind) -> list[str]:
        return [code for code in codes if self.codes[code].kind == kind]

    def _path(self, name: str, path: Path) -> Iterator[Finding]:
        for code in path.cited:
            rule = self.codes[code]
            at = ("paths", name, *(("input",) if code == path.input else ("codes", path.codes.index(code))))
            for other in (other for other in rule.needs if other not in path.cited):
                remedy = f"Cite {other} on this path too. {self.codes[other].diagnostic or ''}".strip()
                yield self._broken(at, code, f"it needs {other}, which `{name}` does not cite.", remedy)
            for other in (other for other in rule.waives if other in path.cited):
                yield self._broken(
                    at, code, f"it waives {other}, yet `{name}` cites both.", "Keep the one that applies."
                )
            if rule.needs_probe and not self._probed(name):
                yield self._unprobed(at, code)
            if rule.kind == "compensation" and code not in path.diagnostics:
                yield self._undiagnosed(at, code)
            if rule.needs_ablation and not self._ablated(name, code):
                remedy = "Give `ablation`, or an arm of the design in which the path is not `active`."
                yield self._broken(at, code, f"no ablation of `{name}` is registered.", remedy)
        for code, source in path.diagnostics.items():
            if not names_in(source):
                remedy = f"Compare a measured or computed quantity with a bound. {self.codes[code].diagnostic or ''}"
                at = ("paths", name, "diagnostics", code)
                yield self._broken(at, code, "this diagnostic is not quantitative.", remedy.strip())

    def _probed(self, name: str) -> bool:
        source = self.audit.paths[name].gain_source
        return source == "probe" or (source is None and ("paths", name, "gain") in self.protocol.linked)

    def _unprobed(self, at: Place, code: str) -> Finding:
        remedy = "Link the gain to a probe's run, or give the measured gain with `gain_source: probe`."
        return self._broken(at, code, "it needs a gain from a probe.", remedy)

    def _undiagnosed(self, at: Place, code: str) -> Finding:
        remedy = f"Give its path `diagnostics: {{{code}: CRITERION}}`. {self.codes[code].diagnostic or ''}"
        return self._broken(at, code, "it needs a quantitative diagnostic.", remedy.strip())

    def _ablated(self, name: str, code: str) -> bool:
        """Whether an ablation is described, or is an arm of this design."""
        path = self.audit.paths[name]
        if path.ablation or self.table.activity(name) == {True, False}:
            return True
        picked: set[str] = set()
        for node in self.table.references([path.diagnostics.get(code)]):
            endpoint = self.protocol.endpoints.get(node.value[0])
            picked.update(node.keys, [endpoint.compared[0]] if endpoint and endpoint.compared else ())
        levels = self.protocol.design.levels
        return any(len(levels.get(key, ())) > 1 for key in picked - {self.table.size})

    def _support(self, at: Place, claim: ScaleClaim) -> Iterator[Finding]:
        """A falling curve needs a code that can explain it."""
        reasons = [code for code, rule in self.codes.items() if rule.kind == "degradation" or rule.explains_decay]
        if claim.curve not in FALLING or not reasons or set(claim.codes) & set(reasons):
            return
        remedy = f"Cite the reason for the {claim.curve}, from {', '.join(reasons)}."
        corrections = self._of_kind(claim.codes, "correction")
        for code in corrections:
            problem = f"it only moves a turning scale, and never justifies a {claim.curve} alone."
            yield self._broken((*at, "codes", claim.codes.index(code)), code, problem, remedy)
        if not corrections and "codes" in claim.model_fields_set:
            problem = f"No code of `{at[-1]}` explains a {claim.curve}."
            yield Finding((*at, "codes"), "unexplained-curve", problem, remedy, warning=bool(claim.codes))

    def _citations(self, where: Place, claim: ScaleClaim) -> Iterator[Finding]:
        """What a prediction cites must be backed in the path table."""
        paths, own = self.audit.paths, self.table.paths_of(claim)
        cited = {*claim.codes, *(code for name in own for code in paths[name].cited)}
        for index, code in enumerate(claim.codes):
            at, rule = (*where, "codes", index), self.codes[code]
            if any(code in paths[name].cited for name in own):
                continue  # checked on the path
            for other in (other for other in rule.needs if other not in cited):
                problem = f"it needs {other}, which neither `{where[-1]}` nor its paths cite."
                yield self._broken(at, code, problem, f"Cite {other} too.")
            if rule.needs_probe and not any(map(self._probed, own)):
                yield self._unprobed(at, code)
            if rule.needs_ablation and not any(code in paths[name].cited for name in self.table.active):
                remedy = f"List {code} in that path's `codes`, with its diagnostic and its `ablation`."
                yield self._broken(at, code, "no active path in the table is identified as the parallel one.", remedy)
            elif rule.kind == "compensation" and not self.table.diagnosed(claim, code, rule.needs_ablation):
                yield self._undiagnosed(at, code)

    def _waivers(self, at: Place, claim: ScaleClaim) -> Iterator[Finding]:
        """A waiver lifts the codes that it names, and no others."""
        own = self.table.paths_of(claim)
        sole = claim.codes if len(own) < 2 else []
        for on_path in [self.audit.paths[name].cited for name in own] or [[]]:
            cited = list(dict.fromkeys([*on_path, *sole]))
            compensated = self._of_kind([*cited, *claim.codes], "compensation")
            for code, waived in ((code, self.codes[code].waives) for code in cited if self.codes[code].waives):
                for other in (other for other in waived if other in sole and other not in on_path):
                    problem = f"it waives {other}, yet `{at[-1]}` cites that."
                    finding = self._broken((*at, "codes"), code, problem, "Keep the one that applies.")
                    yield finding._replace(warning=code not in claim.codes)
                standing = [other for other in self._of_kind(cited, "degradation") if other not in waived]
                if claim.curve == "flat" and standing and not compensated:
                    problem = f"it waives {', '.join(waived)} only, so {standing[0]} still stands against a flat curve."
                    remedy = f"Predict a decay, cite a compensation, or drop {standing[0]} if it does not apply."
                    yield self._broken((*at, "curve"), code, problem, remedy)

    def _signs(self, at: Place, claim: ScaleClaim) -> Iterator[Finding]:
        foreseen = claim.curve == "non-monotone" or (claim.curve == "conditional" and (claim.switch or claim.turning))
        if claim.level != 2 or foreseen:
            return
        signs: dict[tuple[Level, ...], set[tuple[str, bool]]] = defaultdict(set)
        for cell in self.table.covered(claim, self.table.keys):
            along_one_curve = signs[tuple(level for key, level in cell.items() if key != claim.size)]
            for name in self.table.active:
                if self.table.is_active(name, cell) and (gain := self.table.gain(name, cell)):
                    along_one_curve.add((name, gain > 0))
        for found in signs.values():
            for (first, raises), (second, also_raises) in permutations(sorted(found), 2):
                if first != second and raises and not also_raises:
                    problem = f"`{first}` and `{second}` are opposite-signed paths, so the aggregate can switch."
                    remedy = (
                        "File `curve: conditional` with its switching condition (`switch` or `turning`), "
                        "or `curve: non-monotone` with `turning`."
                    )
                    yield Finding((*at, "curve"), "opposite-signs", problem, remedy)
                    return

    def _neighbourhoods(self, at: Place, claim: ScaleClaim) -> Iterator[Finding]:
        for code, check in self.audit.checks.items():
            if check.radius and check.horizon and check.guards(str(at[-1])):
                for size, bound in self.table.too_small(check, claim)[-1:]:
                    limit = "2rT has no value" if bound is None else f"that is below 2rT = {bound:g}"
                    problem = f"`{at[-1]}` covers {self.table.size} = {size:g}, and {limit}."
                    yield self._broken((*at, "range"), code, problem, "Narrow the range, or shorten the horizon.")
