"""`imputed`: an earlier endpoint, computed again on completed records and pooled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from audit.caveats import Caveat
from audit.expressions.kinds import Shape, Type
from audit.expressions.results import DESCRIPTIVE, SHARE, Result, beside
from audit.lazy import np
from audit.methods.contract import Method, Names
from audit.methods.imputation.chained import completed
from audit.methods.numerics.inference import Estimate, Side, critical, student, tail
from audit.methods.planning import Read, Setup
from audit.methods.samples import Rerun, Results, Sample, Setting
from audit.methods.traits import Traits
from audit.protocol.base import Finding, Name, Place
from audit.tables.arrays import Array, floats
from audit.tables.columns import Column, Table, numeric

POOLED = ("value", "se", "df", "low", "high", "p")
MOST_LEVELS = 500


def _pooled_estimates(results: Mapping[str, Result]) -> list[str]:
    return [name for name, own in results.items() if own.role == "estimate" and beside(name, "se") in results]


class Imputed(Method):
    """An earlier endpoint, pooled by Rubin's rules over multiple imputations by chained equations. Each estimate that
    has an `se` keeps its keys, its `value`, `se`, `df`, `low`, `high` and `p`, and that endpoint's `confidence` and
    `side`. `incomplete` is the share of records that lack a value to `impute`. The earlier endpoint needs
    `missing: drop`, and its [rule for loss](explanation/units.md#missing-values) still applies."""

    tolerance = 1e-5

    source: Name = Field(alias="from", description="The analysis of the complete records.")
    impute: Names = Field(min_length=1, description="The recorded columns to fill, by predictive mean matching.")
    using: Names = Field([], description="More columns that predict them. List all that the analysis reads.")
    above: float = Field(0, ge=0, lt=1, description="Imputes only if `incomplete` is over this share.")
    imputations: int = Field(20, ge=2, le=1000, description="How many completed data sets are pooled.")

    treats_units = "cluster"

    @property
    def traits(self) -> Traits:
        return Traits(relays=True, spans_groups=True)

    @property
    def redrawn_columns(self) -> dict[Place, str]:
        return {("impute", index): name for index, name in enumerate(self.impute)}

    @property
    def record_columns(self) -> dict[Place, str]:
        return {("using", index): name for index, name in enumerate(self.using)}

    def keys_over(self, source_keys: Sequence[str]) -> list[str]:
        return list(source_keys)

    def expected_rows(self, source: Table, read: Read) -> list[Table]:
        return []

    def results_over(self, source: Mapping[str, Result]) -> Mapping[str, Result]:
        names = [*(beside(name, part) for name in _pooled_estimates(source) for part in POOLED), "n"]
        return {name: source[name] for name in names if name in source} | {"incomplete": DESCRIPTIVE.within(SHARE)}

    def shape(self, keys: dict[str, Type], setup: Setup) -> Shape:
        return Shape(keys, dict.fromkeys(self.results_over(setup.source_results), Type("number")))

    def check(self, setup: Setup) -> Iterator[Finding]:
        if not _pooled_estimates(setup.source_results):
            problem = f"`{self.source}` has no estimate with an `se` to pool."
            yield Finding(("from",), "bad-value", problem, "Use `mean`, `difference` or `regression`.")
        for key in ("by", "where", "confidence", "side"):
            if getattr(self, key) != type(self).model_fields[key].default:
                yield Finding((key,), "bad-value", f"`{key}` belongs to the analysis.", f"Give it in `{self.source}`.")

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        source, rerun, declared = sample.source, sample.rerun, self.results_over(sample.source.declared)
        rows = sample.aligned(source, floats(np.arange(source.size))[None])[0].astype(np.intp)
        own = {name: numeric(source.results[name]).take(rows) for name in declared if name != "incomplete"}
        if rerun is None:
            return _withheld(own, declared, "imputations cannot be made again in a bootstrap")
        gaps = np.isnan([rerun.records.keys[name].fixed[rerun.included] for name in self.impute]).any(axis=0)
        share = gaps.mean() if gaps.size else np.nan
        own["incomplete"] = Column(np.full((1, len(rows)), share))
        if not share > self.above:
            sample.caveats.extend([Caveat.of("not-imputed", share=f"{share:.1%}")] if share > 0 else [])
            return own
        if cause := self._obstacle(rerun):
            return _withheld(own, declared, cause)
        sample.caveats.append(Caveat.of("imputed", share=f"{share:.1%}", imputations=self.imputations))
        if len(np.unique(rerun.nesting[0])) < rerun.records.size:
            sample.caveats.append(Caveat("imputed-as-independent"))
        tables = [table for table, _ in rerun.sources(self._filled(rerun, setting))]

        def drawn(name: str) -> Array:
            return np.concatenate([sample.aligned(table, numeric(table.results[name]).data) for table in tables])

        pooled, analysis = {"n": drawn("n").min(axis=0)} if "n" in own else {}, rerun.analysis
        for name in _pooled_estimates(declared):
            complete = drawn(beside(name, "df") if beside(name, "df") in own else "n") - (beside(name, "df") not in own)
            values = drawn(name)
            found = rubin(values, drawn(beside(name, "se")), complete, *analysis)
            if all(beside(name, end) in own for end in ("low", "high")):
                down, up = values - drawn(beside(name, "low")), drawn(beside(name, "high")) - values
                found = _no_narrower(found, down.mean(axis=0), up.mean(axis=0), *analysis)
            pooled |= {beside(name, part): getattr(found, part).clip(*declared[name].range) for part in ("low", "high")}
            pooled |= {beside(name, part): getattr(found, part) for part in ("value", "se", "df", "p")}
        return own | {
            name: replace(column, data=pooled[name][None]).spoiled(column.faults)
            for name, column in own.items()
            if name in pooled
        }

    def _obstacle(self, rerun: Rerun) -> str | None:
        for name in (*self.impute, *self.using):
            column = rerun.records.keys[name]
            seen = np.unique(column.fixed[rerun.included & ~np.isnan(column.fixed)])
            if column.faults or not len(seen) or np.isinf(seen).any():
                return f"`{name}` has no values to impute from, or one that is broken"
            if column.labels and len(seen) > MOST_LEVELS:
                return f"`{name}` has too many levels to impute from"
        return None

    def _filled(self, rerun: Rerun, setting: Setting) -> dict[str, Column]:
        """Each column to impute, as (imputations, records). Gaps in the others are filled only on the way."""
        columns = {name: rerun.records.keys[name] for name in (*self.impute, *self.using)}
        values, stream = [column.fixed[rerun.included] for column in columns.values()], setting.stream(0)
        is_text = [column.labels is not None for column in columns.values()]
        found = np.array([[column.fixed for column in columns.values()]] * self.imputations)
        for each in found:
            each[:, rerun.included] = completed(values, is_text, stream)
        return {
            name: replace(column, data=found[:, index])
            for index, (name, column) in enumerate(columns.items())
            if name in self.impute
        }


def _withheld(own: Mapping[str, Column], declared: Mapping[str, Result], cause: str) -> Results:
    return {
        name: column if declared[name].role == "count" else column.spoiled({cause: np.ones(column.data.shape, bool)})
        for name, column in own.items()
    }


def _no_narrower(pooled: Estimate, down: Array, up: Array, confidence: float, side: Side) -> Estimate:
    """Rubin's rules see only `se`. The analysis's own reach also allows for few events, few clusters or a floor."""
    toward_zero = {"greater": down, "less": up}.get(side, np.where(pooled.value > 0, down, up))
    se = np.maximum(pooled.se, toward_zero / critical(pooled.df, tail(confidence, side)))
    p = np.maximum(pooled.p, student(pooled.value, se, pooled.df, pooled.n, confidence, side, 0).p)
    low, high = np.minimum(pooled.low, pooled.value - down), np.maximum(pooled.high, pooled.value + up)
    return pooled._replace(low=low, high=high, p=p)


def rubin(values: Array, errors: Array, complete_df: Array, confidence: float, side: Side) -> Estimate:
    """Over the first axis, with Barnard and Rubin's degrees of freedom."""
    count, complete = len(values), np.nan_to_num(complete_df, nan=1e12, posinf=1e12).mean(axis=0)
    between = (1 + 1 / count) * values.var(axis=0, ddof=1)
    total = np.square(errors).mean(axis=0) + between
    lost = between / total
    observed = (complete + 1) / (complete + 3) * complete * (1 - lost)
    df = 1 / (lost**2 / (count - 1) + 1 / observed)
    return student(values.mean(axis=0), np.sqrt(total), df, df * np.nan, confidence, side, 0)
