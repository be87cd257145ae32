"""Every value of a study by name, for LaTeX, Quarto and R Markdown, so that no number is typed twice."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any, Literal

from audit.display.table import latex_text, markdown_text
from audit.display.text import shown
from audit.options import require_choice
from audit.report import apa, tables
from audit.report.flow import flow_if_here
from audit.steps.verdicts import Verdicts
from audit.store.ledger import Ledger

Language = Literal["latex", "quarto", "rmarkdown"]
# A name's parts are text, or the keys of a row.
Keys = tuple[tuple[str, Any], ...]
Name = tuple[str | Keys, ...]


def named_values(ledger: Ledger, verdicts: Verdicts) -> Iterator[tuple[Name, Any]]:
    run, own = verdicts.run, ledger.run(verdicts.run)
    yield (run, "standing"), ", ".join(verdicts.qualifiers)
    yield (run, "records"), verdicts.records
    for name, prediction in verdicts.predictions.items():
        yield (run, name, "verdict"), prediction.qualified
        yield (run, name, "recorded"), prediction.recorded
    protocol = tables.protocol_if_installed(ledger, verdicts)
    for name, table in verdicts.endpoints.items():
        for row in table.rows:
            keys: list[Keys] = [tuple((key, row[key]) for key in table.by)] if table.by else []
            for result in (key for key in row if key not in table.by):
                yield (run, name, *keys, result), row[result]
        for each in apa.term_rows(table) if protocol else ():
            assert protocol is not None
            keys = [tuple(each.keys.items())] if table.by else []
            line = apa.result_line(protocol.endpoints[name], each.results)
            yield (run, name, *keys, f"{each.term}.apa" if each.term else "apa"), line
    stages = {
        "import": "left-out",
        "erasure": "erased",
        "records": "collected",
        "exclude": "excluded",
        "endpoint": "used",
    }
    for step in (protocol and flow_if_here(own, protocol)) or ():
        place = (run, stages[step.stage], *filter(None, [step.name]))
        for what, amount in {"records": step.records, **step.units}.items():
            if (value := amount.left if step.stage in ("records", "endpoint") else amount.lost) is not None:
                yield (*place, what), value


def macros(ledger: Ledger, run: str | None, language: Language) -> str:
    require_choice("format", language, Language)
    runs = tables.adjudicated(ledger, run)
    values = {name: value for verdicts in runs for name, value in named_values(ledger, verdicts)}
    comment, write = {"latex": ("%", _latex), "quarto": ("#", _quarto), "rmarkdown": ("#", _r)}[language]
    return "\n".join([*(f"{comment} {shown(tables.qualified(verdicts))}" for verdicts in runs), *write(values), ""])


def _path(name: Name) -> list[str]:
    return [part if isinstance(part, str) else ",".join(f"{key}={level}" for key, level in part) for part in name]


def _latex(values: dict[Name, Any]) -> Iterator[str]:
    yield (
        r"\providecommand{\audit}[1]{\ifcsname audit:#1\endcsname\csname audit:#1\endcsname"
        r"\else\PackageError{audit}{No value named #1}{}\fi}"
    )
    for name, value in values.items():
        # A name's characters must be safe inside \csname, and no two names may merge.
        safe = (re.sub(r"[^A-Za-z0-9.,=_ -]|(?<= ) ", lambda found: f"+{ord(found[0]):x}+", x) for x in _path(name))
        yield f"\\expandafter\\def\\csname audit:{'/'.join(safe)}\\endcsname{{{_latex_value(value)}}}"


def _latex_value(value: Any) -> str:
    if type(value) not in (int, float):
        return "--" if value is None else latex_text(shown(value))
    number, _, power = shown(value).partition("e")
    return f"\\ensuremath{{{number}\\times10^{{{int(power)}}}}}" if power else f"\\ensuremath{{{number}}}"


def _markdown_value(value: Any) -> str:
    """Pandoc would also read `@` as a citation, `^` as a superscript, and braces as a shortcode."""
    return "--" if value is None else re.sub(r"[@^{}]", r"\\\g<0>", markdown_text(shown(value)))


def _r(values: dict[Name, Any]) -> Iterator[str]:
    # JSON's quoting is also R's.
    yield "audit <- local({\n  values <- new.env()"
    for name, value in values.items():
        key, text = (json.dumps(each, ensure_ascii=False) for each in ("/".join(_path(name)), _markdown_value(value)))
        yield f"  values[[{key}]] <- {text}"
    yield '  function(name) if (is.null(values[[name]])) stop("No value named ", name) else values[[name]]\n})'


def _quarto(values: dict[Name, Any]) -> Iterator[str]:
    """A dot in a variable's name steps into the tree, so each key of a row, and each term, is a level of it."""
    tree: dict[str, Any] = {}
    branches: dict[tuple[str, ...], dict[str, Any]] = {(): tree}

    def free(branch: dict[str, Any], part: str) -> str:
        # Quarto misreads an underscore at the edge of a word.
        key = re.sub(r"(?:(?!-)[\W_])+", "_", part).replace("-_", "-").replace("_-", "-").strip("_") or "blank"
        return next(own for n in count(1) if (own := f"{key}_{n}" if n > 1 else key) not in branch)

    for (*place, last), value in values.items():
        parts = [x for part in place for x in ([part] if isinstance(part, str) else [f"{k}-{v}" for k, v in part])]
        term, _, leaf = str(last).rpartition(".")
        path = (*parts, *filter(None, [term]))
        for depth in range(1, len(path) + 1):
            if path[:depth] not in branches:
                above = branches[path[: depth - 1]]
                branches[path[:depth]] = above[free(above, path[depth - 1])] = {}
        branches[path][free(branches[path], leaf)] = _markdown_value(value)
    yield json.dumps(tree, ensure_ascii=False, indent=2)
