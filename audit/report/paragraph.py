"""The methods paragraph: what was filed, and what then ran."""

from collections.abc import Iterator

import msgspec

from audit.display.text import counted, listed, shown
from audit.methods.contract import Method
from audit.protocol.model import Protocol
from audit.report import prose
from audit.report.flow import Step, flow_if_here
from audit.report.words import analysis, in_full, words_for
from audit.sources.contract import source_of
from audit.steps.verdicts import Verdicts
from audit.store.judgement import EndpointTable
from audit.store.ledger import Ledger, Run


def methods(ledger: Ledger, protocol: Protocol, verdicts: Verdicts) -> str:
    run, calls = ledger.run(verdicts.run), verdicts.calls
    steps = flow_if_here(run, protocol)
    used = {step.name: step for step in steps if step.stage == "endpoint"}
    outcomes = [f"{name} ({', '.join([each.verdict, *each.marks])})" for name, each in verdicts.predictions.items()]
    sentences = [
        f"Protocol {protocol.id} (SHA-256 {run.filed.entry.document}) was filed on {run.filed.entry.time[:10]}, and "
        f"run {run.name} began on {run.start.time[:10]}, by the authors' clock.",
        f"It amends {protocol.amends.id}: {shown(protocol.amends.reason).rstrip('.')}." if protocol.amends else "",
        f"Its standing is {verdicts.standing}: {prose.STANDINGS[verdicts.standing]}.",
        f"It is marked: {'; '.join(verdicts.labels)}." if verdicts.labels and not calls else "",
        prose.conditions(protocol, most=12),
        source_of(protocol).describe(protocol),
        prose.sample_size(protocol),
        prose.stopping(protocol),
        *_records(protocol, verdicts, steps),
        f"Of {calls['calls']:,} calls, {calls['strict']:,} replies were read strictly, {calls['rescued']:,} were "
        f"rescued and {calls['invalid']:,} were invalid ({'; '.join(verdicts.labels)})."
        if calls
        else "",
        prose.derived(protocol) if protocol.derive else "",
        prose.missing(protocol),
        *verdicts.caveats(counts=not steps),
        *(
            f"{analysis(name, endpoint, table)} {_sizes(protocol, endpoint, table, used.get(name))}"
            for name, endpoint in protocol.endpoints.items()
            for table in [verdicts.endpoints[name]]
        ),
        *(f"For {remark}".replace("`", "") for remark in verdicts.remarks()),
        f"The filed predictions are {in_full(outcomes)}." if outcomes else "",
        _software(run, protocol),
    ]
    return shown(" ".join(filter(None, sentences)))


def _amount(step: Step, which: str) -> str:
    """Records and units, `lost` or `left`."""
    units = (
        f"{counted(count, 'unit')} of {name}" for name, own in step.units.items() if (count := getattr(own, which))
    )
    return listed([counted(getattr(step.records, which), "record"), *units])


def _records(protocol: Protocol, verdicts: Verdicts, steps: list[Step]) -> Iterator[str]:
    yield prose.selection(protocol)
    if at_import := [
        f"{step.records.lost:,} ({step.name.replace('`', '')})" for step in steps if step.stage == "import"
    ]:
        yield f"Rows left out of the files were {in_full(at_import)}."
    whole = next(
        (_amount(step, "left") for step in steps if step.stage == "records"), counted(verdicts.records, "record")
    )
    yield f"The run gave {whole}" + (f" after {counted(len(verdicts.looks), 'look')}." if verdicts.looks else ".")
    if rules := [step for step in steps if step.stage == "exclude"]:
        each = (f"{_amount(step, 'lost')} as {step.name} ({protocol.exclude[step.name]})" for step in rules)
        yield f"The filed rules excluded, in turn, {'; '.join(each)}. That left {_amount(rules[-1], 'left')}."
    else:
        yield prose.rules_of_exclusion(protocol)


def _sizes(protocol: Protocol, endpoint: Method, table: EndpointTable, step: Step | None) -> str:
    said = []
    if step and step.records.lost:
        said.append(f"It leaves out {_amount(step, 'lost')}, and rests on {_amount(step, 'left')}.")
    sizes = sorted({row["n"] for row in table.rows if type(row.get("n")) is int})
    n = " to ".join(f"{size:,}" for size in dict.fromkeys([*sizes[:1], *sizes[-1:]]))
    size = f"n = {n}{' rows' * bool(endpoint.coefficients)}{' in each group' * bool(endpoint.by)}" if sizes else ""
    default = [] if endpoint.source or endpoint.gathered else ["record" if protocol.imported else "trial"]
    if (unit := endpoint.unit or default) and not (endpoint.traits.has_random_effects and not endpoint.unit):
        said.append(f"The unit of analysis is the {' by '.join(unit)}{f'; {size}' * bool(size)}.")
    elif size:
        said.append(f"It has {size}.")
    return " ".join(said)


def _software(run: Run, protocol: Protocol) -> str:
    assert run.last_judged is not None
    ran, judged = (
        msgspec.json.decode(run.ledger.read_object(each.environment)) for each in (run.start, run.last_judged)
    )
    needed = (name for each in protocol.endpoints.values() for name in words_for(each.method).get("software", ()))
    installed = {"Python": judged["python"], **judged["packages"]}
    versions = [
        f"{name} {installed[name]}"
        for name in dict.fromkeys(("Python", "numpy", "scipy", *needed, "R"))
        if name in installed
    ]
    earlier = f" The records were acquired under audit {ran['audit']}." * (ran["audit"] != judged["audit"])
    return f"The analysis ran under audit {judged['audit']}, in an environment with {listed(versions)}.{earlier}"
