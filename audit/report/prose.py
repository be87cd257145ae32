"""A protocol and its run, put into sentences for a methods section and for registry forms."""

from typing import Any

import msgspec

from audit.display.text import listed, shown
from audit.methods.contract import Method
from audit.protocol.model import Protocol
from audit.sources.contract import source_of
from audit.steps.verdicts import Verdicts
from audit.stopping.schedule import grouping_of, look_sizes, stop_condition
from audit.store.ledger import Ledger

FOREKNOWLEDGE = {
    "none": "No data existed at filing.",
    "related": "No data existed at filing, but pilots or earlier studies were known.",
    "unseen": "The data existed at filing, and the researchers state that they had not read them.",
    "seen": "The data existed at filing, and had been seen.",
}
STANDINGS = {
    "prospective": "the tool acquired the data after the filing",
    "declared": "the data were imported or read from a file, so their order is the researchers' word",
    "retrospective": "the data were known, or in the repository, before the filing",
    "post-hoc": "the records repeat those of an earlier run or tryout",
}


def settings(values: dict[str, Any]) -> str:
    def written(value: Any) -> str:
        if isinstance(value, dict):
            return f"({settings(value)})"
        text = listed(value) if isinstance(value, list) else shown(value)
        return text if len(text) <= 120 else f"{text[:117]}..."

    return "; ".join(f"{name}: {written(value)}" for name, value in values.items())


def conditions(protocol: Protocol) -> str:
    design = protocol.design
    ordered = {name: levels if isinstance(levels[0], str) else sorted(levels) for name, levels in design.levels.items()}
    factors = "; ".join(f"{name}: {listed(levels)}" for name, levels in ordered.items())
    said = [f"The design has {design.cell_count:,} cells ({factors})." if factors else "The design has no factors."]
    if items := design.items:
        how = f" where {items.where}" * bool(items.where) + f", drawn with seed {items.seed}" * bool(items.sample)
        said.append(f"Each cell gets the same {items.count:,} items, from {items.file}{how}.")
    said += [f"Constants are {settings(protocol.constants)}."] if protocol.constants else []
    said += [f"A replicate keeps its seed across {listed(design.paired)}."] if design.paired else []
    return " ".join(said)


def sample_size(protocol: Protocol) -> str:
    design, rule = protocol.design, protocol.stopping
    said = []
    if design.replicates or design.items or not protocol.imported:
        most = "at most " if rule.sequential else ""
        said.append(f"Each cell has {most}{design.trials_per_cell:,} trials, {most}{design.trial_count:,} in all.")
    if bounds := rule.record_range:
        said.append(f"There must be {' to '.join(f'{end:,}' for end in dict.fromkeys(bounds))} records.")
    for name, units in rule.units.items():
        size, per = " to ".join(f"{end:,}" for end in dict.fromkeys(units.bounds)), grouping_of(protocol, name)
        each = f" for each {' and '.join(per)}" if per else ""
        said.append(f"There must be {size} units of {name}{each}{', after exclusions' * units.after_exclusions}.")
    return " ".join(said)


def stopping(protocol: Protocol) -> str:
    rule = protocol.stopping
    given = rule.model_dump(exclude_defaults=True, exclude={"records", "units"})
    said = [f"The filed rule is {settings(given)}."] if given else []
    if condition := stop_condition(protocol):
        said.append(f"It looks at sizes {listed(look_sizes(protocol))}, and stops once {condition}.")
    return " ".join(said if rule.sequential else ["The size is fixed, with no interim looks.", *said])


def variables(protocol: Protocol) -> str:
    kinds = {
        name: kind if isinstance(kind, str) else f"one of {listed(kind)}" for name, kind in protocol.columns.items()
    }
    return f"Each record holds {listed((f'{name} ({kind})' for name, kind in kinds.items()), 100)}."


def derived(protocol: Protocol) -> str:
    return f"Derived columns are {settings(protocol.derive)}." if protocol.derive else "No columns are derived."


def exclusions(protocol: Protocol) -> str:
    said = (
        f"Records are excluded by the rules {settings(protocol.exclude)}."
        if protocol.exclude
        else "No records are excluded."
    )
    at_import = source_of(protocol).selection
    return f"{said} Rows are selected at import by {settings(at_import)}." if at_import else said


def missing(protocol: Protocol) -> str:
    dropping = [name for name, each in protocol.endpoints.items() if protocol.drops(each)]
    if len(dropping) == len(protocol.endpoints):
        return "Missing values are left out and counted."
    exception = f", except in {listed(dropping, 100)}, where it is left out and counted" if dropping else ""
    return f"A missing value makes a result undetermined{exception}."


def analysis(name: str, endpoint: Method) -> str:
    """The method in the words of its own reference, and every setting that was filed."""
    given = endpoint.model_dump(by_alias=True, exclude_defaults=True, exclude={"method"})
    reference = " ".join((type(endpoint).__doc__ or endpoint.method).split())
    what = reference.replace("`of`", "the measure").replace("`", '"').split(". ")[0].rstrip(".")
    return f"{name}: {what[0].lower()}{what[1:]} ({settings(given)})."


def methods(ledger: Ledger, protocol: Protocol, verdicts: Verdicts) -> str:
    """One paragraph on what actually ran."""
    run = ledger.run(verdicts.run)
    environment = msgspec.json.decode(ledger.read_object(run.start.environment))
    installed = {"Python": environment["python"], **environment["packages"]}
    versions = [f"{name} {installed[name]}" for name in ("Python", "numpy", "scipy") if name in installed]
    calls = verdicts.calls
    outcomes = listed(
        (f"{name} ({', '.join([each.verdict, *each.marks])})" for name, each in verdicts.predictions.items()), 100
    )
    sentences = [
        f"Protocol {protocol.id} (SHA-256 {run.filed.entry.document}) was filed on {run.filed.entry.time[:10]}, and "
        f"run {run.name} began on {run.start.time[:10]}, by the authors' clock.",
        f"It amends {protocol.amends.id}: {shown(protocol.amends.reason).rstrip('.')}." if protocol.amends else "",
        f"Its standing is {verdicts.standing}: {STANDINGS[verdicts.standing]}.",
        conditions(protocol),
        source_of(protocol).describe(protocol),
        sample_size(protocol),
        stopping(protocol),
        f"The run gave {verdicts.records:,} records"
        + (f" after {len(verdicts.looks)} looks." if verdicts.looks else "."),
        f"Of {calls['calls']:,} calls, {calls['strict']:,} replies were read strictly, {calls['rescued']:,} were "
        f"rescued and {calls['invalid']:,} were invalid ({'; '.join(verdicts.labels)})."
        if calls
        else "",
        exclusions(protocol),
        missing(protocol),
        *verdicts.caveats(),
        "The endpoints are as follows.",
        *(analysis(name, endpoint) for name, endpoint in protocol.endpoints.items()),
        *verdicts.remarks(),
        f"The filed predictions are {outcomes}." if verdicts.predictions else "",
        f"It ran under audit {environment['audit']} with {listed(versions)}.",
    ]
    return shown(" ".join(filter(None, sentences)))
