"""Anchors for whatever the page speaks of, and users' text with links in it."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from markupsafe import Markup, escape

from audit.store.ledger import Ledger


def anchor(kind: str, *names: str | None) -> str:
    """Different names give different anchors, in letters that a URL leaves alone."""
    parts = (quote(name, safe="").replace("~", "%7E").replace("%", "~") for name in names if name)
    return f"{kind}-{'/'.join(parts)}"


def with_code(text: object) -> Markup:
    """Messages put names in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


class Links:
    """A link is made only to what is on the page."""

    def __init__(self, ledger: Ledger, codes: Mapping[str, Mapping[str, str]]) -> None:
        """`codes` has, for each protocol, the anchor of each code of its checklist."""
        self._codes = codes
        # A name such as `R3` or `pilot-2` is hardly ever another word.
        self._unmistakable = {
            name for name in (*ledger.filings, *ledger.runs) if not (name.isalpha() or name.isdigit())
        }
        self._filings = {name: ledger.in_force(name).entry for name in ledger.filings}
        self._filings |= {name: run.filed.entry for name, run in ledger.runs.items()}

    def _target(self, run: str | None, prediction: str | None = None) -> str | None:
        filing = self._filings.get(run or "")
        return anchor("run", run, prediction if prediction in filing.predictions else None) if filing else None

    def to(self, run: str, prediction: str | None = None, text: str | None = None) -> Markup:
        return _link(text or prediction or run, self._target(run, prediction))

    def within(self, text: object, run: str | None, others: Iterable[str | None] = (), *, own: bool = False) -> Markup:
        """Links first mentions: of runs, of the `others`, of codes, and if `own`, of `run` and its predictions."""
        filing = self._filings.get(run or "")
        targets: dict[str, str | None] = dict(self._codes.get(filing.protocol, {}) if filing else {})
        if own and filing and run:
            targets |= {name: self._target(run, name) for name in filing.predictions} | {run: self._target(run)}
        targets |= {name: self._target(name) for name in others if name}
        # Splitting on a group keeps every character, and a full stop that ends a word is no part of it.
        pieces = re.split(r"(\w(?:[\w.-]*[\w-])?)", str(text))
        targets = {name: self._target(name) for name in self._unmistakable.intersection(pieces) - {run}} | targets
        return Markup().join(_link(piece, targets.pop(piece)) if piece in targets else piece for piece in pieces)


def _link(text: str, target: str | None) -> Markup:
    return Markup('<a href="#{}">{}</a>').format(target, text) if target else escape(text)
