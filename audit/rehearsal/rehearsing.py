"""`audit rehearse`: what a draft would say in imagined worlds. Nothing is acquired, and nothing recorded."""

import math
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from audit.errors import InputError
from audit.judge.context import Context
from audit.methods.numerics.rates import binomial
from audit.protocol.model import Protocol
from audit.protocol.parsing import invalid, salvage
from audit.protocol.yaml_reader import LARGEST_DOCUMENT, Document
from audit.rehearsal.checks import scenario_findings
from audit.rehearsal.keys import MOST_RUNS, Rehearsal, Scenario
from audit.rehearsal.playing import CAPPED, Billing, Outcomes
from audit.rehearsal.sharing import Company
from audit.rehearsal.sizes import least_enough, resized, size_of
from audit.rehearsal.summary import Average, RehearsalSummary, RehearsedPrediction, RehearsedScenario
from audit.rehearsal.worlds import BLOCK, World, record_count, trial_count
from audit.runner.custom_endpoints import CustomEndpoints
from audit.runner.private_copy import copy_of
from audit.runner.sitting import Observer
from audit.sources.contract import source_of
from audit.steps.drafting import Draft, draft_job, read_draft
from audit.stopping.schedule import counted_in
from audit.store.judgement import WORST_FIRST
from audit.store.layout import sha256
from audit.tables.arrays import Array

MOST_RECORDS = 200_000  # in one simulated run
BATCH_RECORDS = 1 << 19
FARTHEST_SEARCH = 64  # times the draft's size
TOLERATED = 0.05  # how often a false prediction may hold


def rehearse(
    root: Path,
    path: Path,
    scenarios: Path | None,
    runs: int | None,
    power: float | None,
    seed: int,
    observer: Observer | None = None,
) -> RehearsalSummary:
    if (runs is not None and not 1 <= runs <= MOST_RUNS) or (power is not None and not 0 < power < 1):
        raise InputError("bad-option", f"Runs go from 1 to {MOST_RUNS:,}, and power from 0 to 1.", "Correct them.")
    draft = read_draft(root, path)
    protocol, plan = draft.protocol, _plan(draft, path, scenarios)
    runs, power = runs or plan.runs, power or plan.power
    tally = _Tally(observer or Observer(), runs, len(plan.scenarios))
    with (
        CustomEndpoints(root, partial(copy_of, root, draft.pins, draft.inputs)) as custom,
        Company(Context(call=custom, read=draft.pins.__getitem__), tally.advance) as company,
    ):
        stage = _Stage(root, company, tally, _prices(root, draft), runs, seed)
        found = {name: _scenario(stage, protocol, name, own, power) for name, own in plan.scenarios.items()}
    return RehearsalSummary(
        protocol=protocol.id,
        document=sha256(draft.content),
        runs=runs,
        seed=seed,
        size=size_of(protocol),
        counted_in="items" if protocol.design.items else counted_in(protocol),
        power=power,
        scenarios=found,
        flags=[
            f"`{name}` holds in {prediction.verdicts['held'].value:.1%} of the runs of `{world}`, where it is false."
            for world, scenario in found.items()
            for name, prediction in scenario.predictions.items()
            if prediction.refuted and _too_often(prediction.verdicts["held"].value, runs)
        ],
    )


def _plan(draft: Draft, path: Path, scenarios: Path | None) -> Rehearsal:
    if draft.protocol.acquire.reused_run:
        raise InputError("bad-scenario", "These records exist already.", "Rehearse a protocol that acquires its own.")
    if scenarios is None:
        if draft.protocol.rehearsal is None:
            remedy = "Add `rehearsal: {scenarios: ...}`, or give `--scenarios FILE`."
            raise InputError("no-scenarios", f"{path.name} has no scenarios.", remedy)
        return draft.protocol.rehearsal
    if not scenarios.is_file():
        raise InputError("missing-file", f"There is no file {scenarios}.", "Give the path of a YAML file of scenarios.")
    with scenarios.open("rb") as stream:
        document = Document(stream.read(LARGEST_DOCUMENT + 1), scenarios.name)
    plan = salvage(Rehearsal, document)
    findings = scenario_findings(draft.protocol, plan, ()) if plan else ()
    if (problems := [*document.problems, *map(document.locate, findings)]) or plan is None:
        raise invalid(document.file, problems)
    return plan


def _prices(root: Path, draft: Draft) -> Array | None:
    with draft_job(root, draft) as job:
        prices = source_of(draft.protocol).call_prices(job)
    return None if prices is None else np.array(prices)


@dataclass
class _Tally:
    observer: Observer
    runs: int
    plays: int  # each scenario is one, and so is each size that a search for power tries
    done: int = 0

    def advance(self, runs: int) -> None:
        self.done += runs
        self.observer.progress(self.done, self.runs * self.plays)


@dataclass(frozen=True)
class _Stage:
    root: Path
    company: Company
    tally: _Tally
    prices: Array | None
    runs: int
    seed: int

    def play(self, protocol: Protocol, name: str, scenario: Scenario) -> Outcomes:
        records = record_count(protocol, scenario)
        if records > MOST_RECORDS:
            problem = f"One run has {records:,} records, and a rehearsal can take {MOST_RECORDS:,}."
            raise InputError("too-large", problem, "Rehearse a smaller design.")
        step = max(1, BATCH_RECORDS // records // BLOCK) * BLOCK
        chunks = [range(start, min(start + step, self.runs)) for start in range(0, self.runs, step)]
        billing = Billing(self.prices, source_of(protocol).call_columns(list(scenario.columns)))
        if not scenario.function:
            drawn = map(World(protocol, name, scenario, self.seed).records, chunks)
            return self.company.play(protocol, drawn, self.runs, billing)
        from audit.rehearsal.stand_ins import function_batches

        batches = function_batches(self.root, protocol, scenario.function, self.seed, chunks)
        return self.company.play(protocol, batches, self.runs, billing)


def _average(values: Array) -> Average:
    values = np.sort(values)  # so that rounding does not depend on how the runs were shared out
    return Average(float(values.mean()), float(values.std() / math.sqrt(len(values))))


def _too_often(share: float, runs: int) -> bool:
    """Beyond doubt, so that a test at exactly the tolerated rate is not flagged by chance."""
    counts = np.array([share, 1 - share]) * runs
    return bool(binomial(np.array([1.0, 0.0]), counts, side="greater", null=TOLERATED).p < 0.001)


def _scenario(
    stage: _Stage, protocol: Protocol, name: str, scenario: Scenario, power: float | None
) -> RehearsedScenario:
    size = size_of(protocol)

    @cache
    def outcomes(at: int) -> Outcomes:
        stage.tally.plays += at != size
        return stage.play(protocol if at == size else resized(protocol, at), name, scenario)

    def shares(group: str, prediction: str) -> dict[str, dict[str, Average]]:
        truths = {key[2]: own for key, own in found.items() if key[:2] == (group, prediction)}
        return {
            label: {"pass": _average(own == 1), "fail": _average(own == 0), "undetermined": _average(np.isnan(own))}
            for label, own in truths.items()
        }

    def enough(prediction: str, at: int) -> bool:
        return bool((outcomes(at)["verdict", prediction] == "held").mean() >= (power or 0))

    found, predictions = outcomes(size), {}
    refuted = (protocol.predictions if name == "null" else ()) if scenario.refutes is None else scenario.refutes
    farthest = int(size * min(FARTHEST_SEARCH, MOST_RECORDS / (trial_count(protocol) * scenario.records + size)))
    for own in protocol.predictions:
        predictions[own] = RehearsedPrediction(
            verdicts={verdict: _average(found["verdict", own] == verdict) for verdict in reversed(WORST_FIRST)},
            criteria=shares("criteria", own),
            requires=shares("requires", own),
            inconclusive_if=shares("inconclusive_if", own),
            refuted=own in refuted,
            needed=least_enough(partial(enough, own), size, farthest) if power and own not in refuted else None,
        )
    stops = found["stop",]
    shown = sorted(set(stops)) if protocol.stopping.sequential or CAPPED in stops else []
    return RehearsedScenario(
        world=scenario.model_dump(mode="json", exclude_defaults=True),
        predictions=predictions,
        trials=_average(found["trials",]),
        calls=_average(found["calls",]) if ("calls",) in found else None,
        cost=_average(found["cost",]) if ("cost",) in found else None,
        stops={stop: _average(stops == stop) for stop in shown},
    )
