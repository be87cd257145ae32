"""The contract of a section: a part of the protocol with its own checks, conditions and report."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from audit.protocol.base import Finding
from audit.protocol.model import Protocol
from audit.protocol.parts import SectionKeys
from audit.store.judgement import Outcome, PredictionVerdict, Verdict

if TYPE_CHECKING:
    from audit.judge.engine import Engine


@dataclass
class Additions:
    """What a section adds to one prediction. Its labels hold a space, which a protocol's own cannot."""

    unidentified: str | None = None  # why nothing can be said of it
    requires: dict[str, Outcome] = field(default_factory=dict)
    diagnostics: dict[str, Outcome] = field(default_factory=dict)
    criteria: dict[str, Outcome] = field(default_factory=dict)
    audit_failures: list[str] = field(default_factory=list)

    def include(self, other: "Additions") -> None:
        self.unidentified = self.unidentified or other.unidentified
        self.requires |= other.requires
        self.diagnostics |= other.diagnostics
        self.criteria |= other.criteria
        self.audit_failures += other.audit_failures


@dataclass
class Assessment:
    predictions: dict[str, Additions] = field(default_factory=dict)
    report: Any = None  # JSON values, recorded with the verdicts


class Section(SectionKeys):
    def check(self, protocol: Protocol) -> Iterator[Finding]:
        """Mistakes in a draft."""
        yield from ()

    def assess(self, engine: "Engine", outcome: Callable[[str], Outcome]) -> Assessment:
        """`engine` has computed the endpoints of one data set, and `outcome` evaluates a criterion on them."""
        return Assessment()

    def levels(self, protocol: Protocol, verdicts: Mapping[str, PredictionVerdict]) -> dict[str, Verdict | None]:
        """A verdict for each level that its predictions stand at."""
        return {}


def sections_of(protocol: Protocol) -> dict[str, Section]:
    return {name: section for name, section in protocol.sections.items() if isinstance(section, Section)}
