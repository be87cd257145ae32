"""A protocol, put into sentences for a methods section and for registry forms."""

from audit.display.text import listed
from audit.protocol.model import Protocol
from audit.report.words import in_full
from audit.sources.contract import source_of
from audit.stopping.schedule import grouping_of, look_sizes, stop_condition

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


def conditions(protocol: Protocol, most: int = 10_000) -> str:
    """A factor with over `most` levels is given by its ends."""
    design = protocol.design
    ordered = {name: levels if isinstance(levels[0], str) else sorted(levels) for name, levels in design.levels.items()}
    factors = "; ".join(f"{name}: {listed(map(in_full, levels), most)}" for name, levels in ordered.items())
    said = [f"The design has {design.cell_count:,} cells ({factors})." if factors else "The design has no factors."]
    if items := design.items:
        how = f" where {items.where}" * bool(items.where) + f", drawn with seed {items.seed}" * bool(items.sample)
        said.append(f"Each cell gets the same {items.count:,} items, from {items.file}{how}.")
    said += [f"Constants are {in_full(protocol.constants)}."] if protocol.constants else []
    said += [f"A replicate keeps its seed across {in_full(design.paired)}."] if design.paired else []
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
    said = [f"The filed rule is {in_full(given)}."] if given else []
    if condition := stop_condition(protocol):
        said.append(f"It looks at sizes {listed(look_sizes(protocol))}, and stops once {condition}.")
    return " ".join(said if rule.sequential else ["The size is fixed, with no interim looks.", *said])


def variables(protocol: Protocol) -> str:
    kinds = {
        name: kind if isinstance(kind, str) else f"one of {in_full(kind)}" for name, kind in protocol.columns.items()
    }
    return f"Each record holds {in_full([f'{name} ({kind})' for name, kind in kinds.items()])}."


def derived(protocol: Protocol) -> str:
    return f"Derived columns are {in_full(protocol.derive)}." if protocol.derive else "No columns are derived."


def selection(protocol: Protocol) -> str:
    at_import = source_of(protocol.acquirer).selection
    return f"Rows are selected at import by {in_full(at_import)}." if at_import else ""


def rules_of_exclusion(protocol: Protocol) -> str:
    return f"Records are excluded, in turn, by the rules {in_full(protocol.exclude)}." if protocol.exclude else ""


def exclusions(protocol: Protocol) -> str:
    """Every way in which the plan leaves out a record that has all its values."""
    said = [selection(protocol), rules_of_exclusion(protocol)]
    for name, each in protocol.endpoints.items():
        if each.where:
            said.append(f"Endpoint {name} uses only the {'rows' if each.source else 'records'} where {each.where}.")
    return " ".join(filter(None, said)) or "No rule excludes a record."


def missing(protocol: Protocol) -> str:
    dropping = [name for name, each in protocol.endpoints.items() if protocol.drops(each)]
    if len(dropping) == len(protocol.endpoints):
        return "Missing values are left out and counted."
    exception = f", except in {in_full(dropping)}, where it is left out and counted" if dropping else ""
    return f"A missing value makes a result undetermined{exception}."
