"""Checks of a stopping rule, and of what a protocol may do with data that the rule has stopped."""

from collections.abc import Iterator
from itertools import pairwise

from audit.errors import suggest
from audit.expressions.syntax import names_in, parse
from audit.methods.contract import Method
from audit.protocol.base import Finding, Place
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.model import Protocol
from audit.protocol.typecheck import Analysis
from audit.stopping.inference_checks import peeking_findings, plain_findings
from audit.stopping.keys import RULES, Anytime, Watch
from audit.stopping.schedule import counted_in, is_watched, largest_size, look_sizes, stop_condition
from audit.stopping.unit_checks import size_findings

MOST_LOOKS = 1000
MOST_TEST_LOOKS = 25


def _bad(key: str | Place, problem: str, remedy: str) -> Finding:
    return Finding(("stopping", *((key,) if isinstance(key, str) else key)), "bad-stopping-rule", problem, remedy)


def stopping_findings(protocol: Protocol) -> Iterator[Finding]:
    rule = protocol.stopping
    if rule.record_range and rule.record_range[0] > rule.record_range[1]:
        yield Finding(("stopping", "records"), "bad-range", "The least is above the most.", "Write `[least, most]`.")
        return
    if protocol.id in rule.after:
        yield _bad(("after", protocol.id), "A protocol cannot wait for itself.", "Name an earlier stage.")
    if rule.unadjusted and not protocol.acquirer.stopping.adjusts:
        yield _bad("unadjusted", "Only `test` and `anytime` adjust anything.", "Remove it.")
    for key in ("looks", "every", "least"):
        if getattr(rule, key) and not (rule.watch or rule.abort):
            yield _bad(key, "There is nothing to look for.", "Add `test`, `anytime`, `precision` or `abort`.")
    yield from _record_findings(protocol)
    if mistakes := list(size_findings(protocol)):
        yield from mistakes
        return
    if not rule.sequential:
        if protocol.acquirer.stopping.adjusts and not Analysis(protocol).findings:
            yield from list(_exemption_findings(protocol)) or plain_findings(protocol)
        return
    yield from _schedule_findings(protocol)
    analysis = Analysis(protocol)
    for label, condition in rule.abort.items():
        findings = analysis.check_criterion(("stopping", "abort", label), condition)
        yield from findings or (() if analysis.findings else _custom_findings(protocol, ("abort", label), condition))
    if rule.valid and rule.valid.where:
        yield from analysis.check_row(("stopping", "valid", "where"), rule.valid.where, "truth")
    if rule.watch and not analysis.findings:
        findings = list(_watch_findings(protocol, analysis, rule.watch))
        yield from findings or (plain_findings(protocol) if rule.adjusts else peeking_findings(protocol))


def _record_findings(protocol: Protocol) -> Iterator[Finding]:
    """Every trial gives a record at least, so some totals rule out every run."""
    rule = protocol.stopping
    if not rule.record_range or protocol.imported or protocol.acquire.reused_run:
        return
    fewest = protocol.design.cell_count * (1 if rule.valid else look_sizes(protocol)[0 if rule.watch else -1])
    fewest *= protocol.design.item_count
    if rule.record_range[1] < fewest:
        problem = f"The run makes at least {fewest:,} records, so it would end outside its rule whatever they show."
        remedy = "`records` checks a total and stops nothing. Lower `design.replicates` instead."
        yield Finding(("stopping", "records"), "cannot-pass", problem, remedy, warning=True)


def _schedule_findings(protocol: Protocol) -> Iterator[Finding]:
    rule, most = protocol.stopping, largest_size(protocol)
    given = [key for key in RULES if getattr(rule, key)]
    limit = f"{most:,} {counted_in(protocol)}"
    if len(given) > 1:
        yield _bad(given[1], f"`{given[0]}` and `{given[1]}` are two rules for one run.", "Keep one.")
    elif protocol.acquire.reused_run:
        yield _bad((), "Reused records have already stopped.", "Remove the rule.")
    elif most == 1:
        yield _bad((), "The rule needs to know how far it may go.", "Set `design.replicates` to the most.")
    elif rule.looks and (rule.every or (rule.least and isinstance(rule.looks, list))):
        yield _bad("looks", "The looks are placed in two ways.", "Give a list, or else a number or `every`.")
    elif isinstance(rule.looks, list) and (rule.looks[-1] > most or any(a >= b for a, b in pairwise(rule.looks))):
        yield _bad("looks", f"Looks must rise, up to {limit}.", "Give the running total at each.")
    elif (rule.least or 0) > most:
        yield _bad("least", f"The most is {limit}.", "Lower it, or raise the most.")
    elif rule.valid and rule.valid.per_cell > most and protocol.imported:
        yield _bad("valid", f"The most is {limit}.", "Raise the most, to leave room for invalid records.")
    elif rule.precision and not (rule.least or isinstance(rule.looks, list) or isinstance(rule.records, list)):
        yield _bad("precision", "A few records can look precise by chance.", "Add `least`, such as 30.")
    elif len(sizes := look_sizes(protocol)) > (allowed := MOST_TEST_LOOKS if rule.test else MOST_LOOKS):
        remedy = f"The limit is {allowed:,}." + (" `anytime` allows more." if rule.test else "")
        yield _bad("every" if rule.every else "looks", f"This makes {len(sizes):,} looks.", remedy)
    elif rule.test and min(b - a for a, b in pairwise([0, *sizes])) * 1000 < most:
        yield _bad((), f"Two of the looks at {sizes} are within 0.1% of the run.", "Space them further apart.")


def _watch_findings(protocol: Protocol, analysis: Analysis, watch: Watch) -> Iterator[Finding]:
    rule = protocol.stopping
    key = next(key for key in RULES if getattr(rule, key) is watch)
    at = (key, "endpoint")
    if findings := analysis.check_series(("stopping", *at), watch.endpoint)[1]:
        yield from findings
        return
    if parse(watch.endpoint).op != "name" or watch.name not in protocol.endpoints:
        yield _bad(at, "This is not an endpoint.", "Name one, such as `gap` or `fit.dose`.")
        return
    endpoint = protocol.endpoints[watch.name]
    findings = list(_anytime_findings(protocol, watch, endpoint)) if isinstance(watch, Anytime) else []
    if findings := findings or list(_custom_findings(protocol, at, watch.endpoint)):
        yield from findings
    elif getattr(watch, "width", None) and endpoint.side != "both":
        yield _bad(at, "A one-sided interval has no width.", "Remove the endpoint's `side`.")
    elif analysis.check_criterion((), stop_condition(protocol) or ""):
        if rule.test and rule.test.against is None:
            yield _bad(at, f"`{watch.endpoint}` has no p-value.", "Give `against`, the value to exclude.")
        else:
            yield _bad(at, f"`{watch.endpoint}` has no interval.", "Name an estimate, or give it a `bootstrap`.")
    yield from _exemption_findings(protocol)


def _exemption_findings(protocol: Protocol) -> Iterator[Finding]:
    watched = [endpoints_behind(protocol, name) for name in protocol.endpoints if is_watched(protocol, name)]
    for index, name in enumerate(protocol.stopping.unadjusted):
        if name not in protocol.endpoints:
            yield _bad(("unadjusted", index), f"There is no endpoint `{name}`.", suggest(name, protocol.endpoints))
        elif any(name in chain for chain in watched):
            yield _bad(("unadjusted", index), f"The rule watches `{name}`.", "Remove it from this list.")


def _custom_findings(protocol: Protocol, at: Place, source: str) -> Iterator[Finding]:
    used = [endpoints_behind(protocol, name) for name in names_in(source) if name in protocol.endpoints]
    for name in sorted(set().union(*used)):
        if protocol.endpoints[name].traits.runs_study_code:
            problem = f"`verify` repeats every look without running your code, and this one needs `{name}`."
            yield _bad(at, problem, "Use built-in methods here.")


def _anytime_findings(protocol: Protocol, watch: Anytime, endpoint: Method) -> Iterator[Finding]:
    least, most = watch.bounds or (0, 1)
    if not endpoint.traits.averages or endpoint.bootstrap or len(endpoints_behind(protocol, watch.name)) > 1:
        problem = "`anytime` watches a `rate` or `mean` of the records alone, without a bootstrap."
        yield _bad(("anytime", "endpoint"), problem, "For anything else, use `test`.")
    elif endpoint.unit and set(endpoint.unit) <= set(protocol.design.names):
        problem = f"Each look would revise the same units of `{watch.name}`, and not add new ones."
        yield _bad(("anytime", "endpoint"), problem, "Use `test`.")
    elif (endpoint.inputs["of"].want == "binary") == bool(watch.bounds) or least >= most:
        yield _bad("anytime", "A mean needs `bounds: [least, greatest]`, and a rate takes none.", "Correct them.")
    elif watch.against is None and watch.width is None:
        yield _bad("anytime", "Nothing says when to stop.", "Give `against`, `width` or both.")
    elif watch.against is not None and not least < watch.against < most:
        yield _bad(("anytime", "against"), f"This is not between {least:g} and {most:g}.", "Correct it.")
