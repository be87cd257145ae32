"""A section from outside `audit`."""

from pydantic import Field

from audit.extend import Additions, Assessment, Expression, Name, Section


class Controls(Section):
    controls: dict[Name, Expression] = Field({}, description="Conditions that every prediction requires.")

    @property
    def conditions(self):
        return {("controls", name): rule for name, rule in self.controls.items()}

    def assess(self, engine, outcome):
        found = {f"control {name}": outcome(rule) for name, rule in self.controls.items()}
        added = {prediction: Additions(requires=found) for prediction in engine.protocol.predictions}
        return Assessment(added, report={name: each.result for name, each in found.items()})
