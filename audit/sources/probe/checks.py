"""Mistakes in a probe's keys that show only beside the rest of the protocol."""

from collections.abc import Iterator, Mapping

from audit.errors import suggest
from audit.protocol.base import Finding, Place
from audit.protocol.model import Protocol
from audit.sources.probe.keys import HERE, OWN_COLUMNS, Probe, probe_of
from audit.sources.probe.model_keys import LanguageModel
from audit.sources.probe.reading.matching import pattern_problem
from audit.sources.probe.score_keys import Score


def probe_findings(protocol: Protocol) -> Iterator[Finding]:
    probe = probe_of(protocol)
    yield from _answer_findings(probe, protocol)
    yield from _name_findings(probe, protocol)
    yield from score_findings(probe.score, (*HERE, "score"), probe, protocol)
    for level, model in probe.roster.items():
        at = (*HERE, "models", level) if level else (*HERE, "model")
        yield from _model_findings(model, at, protocol, bool(probe.answer))
        yield from _temperature_findings(model, at, protocol)
    for name, score in probe.score.items():
        if score.judge:
            yield from _model_findings(score.judge, (*HERE, "score", name, "judge"), protocol, bool(score.answer))
        if score.judge and isinstance(score.judge.temperature, str):
            problem = "A judge treats every reply alike, so its temperature is a number."
            yield Finding((*HERE, "score", name, "judge", "temperature"), "bad-temperature", problem, "Give one.")
    yield from _cap_findings(probe, protocol)


def _cap_findings(probe: Probe, protocol: Protocol) -> Iterator[Finding]:
    most_calls, most_cost = protocol.stopping.max_calls, protocol.stopping.max_cost
    trials = protocol.design.trial_count
    calls, least = trials * probe.calls_per_trial, round(probe.least_cost(trials), 12)
    if problem := cap_below_one_call(protocol, 0):
        yield Finding(("stopping", "max_cost"), "cap-below-call", problem, "Raise it, or lower `max_tokens`.")
    elif not probe.trial and most_cost and most_cost < least:
        problem = f"The design's {calls} calls cost at least {least:g}, so this cap will end the run outside its rule."
        yield Finding(("stopping", "max_cost"), "cap-below-design", problem, "Raise it.", warning=True)
    if not probe.trial and most_calls and most_calls < calls:
        problem = f"The design needs {calls} calls, so this cap will end the run outside its rule."
        yield Finding(("stopping", "max_calls"), "cap-below-design", problem, "Raise it.", warning=True)
    if probe.trial and not most_calls and any(model.provider != "scripted" for model in probe.roster.values()):
        problem = "Nothing bounds how many calls this closed loop makes."
        yield Finding((*HERE, "trial"), "no-cap", problem, "Set `stopping.max_calls`.", warning=True)


def cap_below_one_call(protocol: Protocol, prompt_bytes: int) -> str | None:
    """Says so if `max_cost` leaves no room for some call that the run needs, whose prompt is at least this long."""
    probe, cap = probe_of(protocol), protocol.stopping.max_cost
    costs = [model.worst_cost(prompt_bytes) for model in probe.roster.values()]
    worst = min(costs) if probe.trial else max([*costs, *(judge.worst_cost(0) for judge in probe.judges.values())])
    if not cap or round(worst, 12) <= cap:
        return None
    return f"One call may cost {worst:g}, which is above `max_cost` ({cap:g}), so it would never be sent."


def _answer_findings(probe: Probe, protocol: Protocol) -> Iterator[Finding]:
    legal = {key: probe.legal(key, protocol.columns) for key in probe.fields}
    for key, kind in legal.items():
        if kind in (None, "datetime"):
            where = "`allowed`" if probe.trial and len(legal) == 1 else f"`columns.{key}`"
            remedy = f"Set {where} to a list, `int`, `float` or `bool`."
            yield Finding(
                (*HERE, "answer"), "bad-answer", f"Nothing says which choices or numbers `{key}` can be.", remedy
            )
            return
    numbers = {key for key, kind in legal.items() if kind in ("int", "float")}
    bounded = set(probe.range) if isinstance(probe.range, dict) else numbers
    reversed_ = any((bounds := probe.bounds(key)) and bounds[0] > bounds[1] for key in bounded)
    if probe.range and (not bounded or not bounded <= numbers or reversed_):
        problem = "`range` bounds an answer of type `int` or `float`."
        yield Finding((*HERE, "range"), "bad-range", problem, "Write `[least, greatest]`, or remove it.")
    filled = [*legal, *probe.score]
    for name in () if probe.trial else protocol.columns:
        if name not in filled and name not in probe.account_columns(protocol):
            problem = f"Nothing fills `{name}`: a call gives only `{'`, `'.join(filled)}`."
            yield Finding(("columns", name), "unfilled-column", problem, "Remove it, or compute it under `derive`.")


def score_findings(scores: Mapping[str, Score], at: Place, probe: Probe, protocol: Protocol) -> Iterator[Finding]:
    given = [*protocol.design.names, *protocol.constants, *(protocol.columns if protocol.origin else ())]
    if (items := protocol.design.items) and items.found and protocol.origin:
        # The records and the journal are all that a reuse has of the items.
        given += [*items.columns, *filter(None, (each.target for each in probe.score.values()))]
    elif items and items.found:
        given += items.found.fields
    for name, score in scores.items():
        kind, wanted = protocol.columns.get(name), "bool" if score.match else "float" if score.pairwise else None
        if name in probe.fields:
            yield Finding((*at, name), "bad-score", f"`answer` already fills `{name}`.", "Give the score another name.")
        elif kind in (None, "datetime") or (wanted and kind != wanted):
            remedy = f"Write `{name}: {wanted or 'TYPE'}` under `columns`."
            yield Finding((*at, name), "bad-score", f"`{name}` has no column of a type that it can fill.", remedy)
        elif score.range and (kind not in ("int", "float") or score.range[0] > score.range[1]):
            problem = "`range` bounds a score of type `int` or `float`."
            yield Finding((*at, name, "range"), "bad-range", problem, "Write `[least, greatest]`, or remove it.")
        if score.extract and (mistake := pattern_problem(score.extract)):
            yield Finding((*at, name, "extract"), "bad-pattern", mistake, "Write one such as `Answer: (.*)`.")
        if score.of and score.of not in probe.fields:
            problem = f"The reply has no field `{score.of}`."
            yield Finding((*at, name, "of"), "unknown-name", problem, suggest(score.of, probe.fields))
        if score.target and score.target not in given:
            problem = f"`{score.target}` is no factor, constant or field of an item."
            yield Finding((*at, name, "target"), "unknown-name", problem, suggest(score.target, given))
        if score.pairwise and not _fully_crossed(protocol, probe):
            problem = "A pairwise judge needs two or more models, each under all the same conditions."
            yield Finding((*at, name, "pairwise"), "bad-score", problem, "Cross `model` with the other factors.")


def rescoring_findings(scores: Mapping[str, Score], protocol: Protocol) -> Iterator[Finding]:
    at = ("acquire", "score")
    if protocol.acquirer.acquire.name != "probe" or (probe := probe_of(protocol.acquirer)).trial:
        yield Finding(at, "bad-score", "Only a probe with one call per trial has replies to score.", "Remove `score`.")
        return
    yield from score_findings(scores, at, probe, protocol)
    for name, score in scores.items():
        if score.judge:
            yield Finding((*at, name), "bad-score", "A reuse makes no calls, so it has no judge.", "File a new probe.")
        if name in probe.columns:
            yield Finding((*at, name), "reserved-name", f"A probe uses the name `{name}` itself.", "Rename it.")


def _fully_crossed(protocol: Protocol, probe: Probe) -> bool:
    cells = protocol.design.cells
    conditions = {tuple(level for name, level in cell.items() if name != "model") for cell in cells}
    return len(probe.models) > 1 and len(cells) == len(conditions) * len(probe.models)


def _name_findings(probe: Probe, protocol: Protocol) -> Iterator[Finding]:
    design = protocol.design
    given: dict[Place, list[str]] = {("design", "factors"): design.names, ("design", "constants"): [*design.constants]}
    for at, names in {**given, ("columns",): list(protocol.columns)}.items():
        taken = {*OWN_COLUMNS, *(["draw"] if at in given else [])}
        if probe.trial and at in given and not (probe.models and at[-1] == "factors"):
            taken.add("model")
        for name in sorted(taken.intersection(names)):
            yield Finding((*at, name), "reserved-name", f"A probe uses the name `{name}` itself.", "Rename it.")
    for name in probe.models.keys() & probe.judges.keys():
        yield Finding((*HERE, "models", name), "reserved-name", f"A probe uses the name `{name}` itself.", "Rename it.")
    levels = {str(level) for level in design.levels.get("model", ())}
    if probe.models and not (levels <= set(probe.models) if probe.trial else levels == set(probe.models)):
        problem = "The names under `models` must be the levels of the factor `model`."
        remedy = f"Write `model: [{', '.join(probe.models)}]` under `design.factors`."
        yield Finding((*HERE, "models"), "models-mismatch", problem, remedy)
    if not probe.models and len(levels) > 1:
        problem = "`model` is a factor, and one model would answer at every level."
        yield Finding((*HERE, "model"), "models-mismatch", problem, "Give each level its block under `models`.")


def _model_findings(model: LanguageModel, at: Place, protocol: Protocol, wants_json: bool) -> Iterator[Finding]:
    if model.structured and not wants_json:
        problem = "`structured` asks for a JSON reply, and no `answer` gives its keys."
        yield Finding((*at, "structured"), "bad-value", problem, "Remove it, or give `answer`.")
    if protocol.stopping.max_cost and not model.priced:
        problem = "`max_cost` cannot be kept without this model's prices."
        yield Finding(at, "no-prices", problem, "Add `prices: {input: ..., output: ...}`, per million tokens.")


def _temperature_findings(model: LanguageModel, at: Place, protocol: Protocol) -> Iterator[Finding]:
    if isinstance(name := model.temperature, str):
        known = {**{key: [value] for key, value in protocol.constants.items()}, **protocol.design.levels}
        if name not in known:
            problem = f"`{name}` is no factor or constant."
            yield Finding((*at, "temperature"), "unknown-name", problem, suggest(name, known))
        elif not all(type(value) in (int, float) and value >= 0 for value in known[name]):
            problem = f"`{name}` holds something other than temperatures."
            yield Finding((*at, "temperature"), "bad-temperature", problem, "Use numbers from 0 up.")
    elif len(protocol.design.levels.get("temperature", ())) > 1 and model.served:
        problem = "`temperature` is a factor, and this model is not told of it."
        yield Finding(at, "unused-factor", problem, "Write `temperature: temperature` in its block.", warning=True)
