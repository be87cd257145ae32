"""A closed list of codes. Its data, not the codes' names, say which rules filing enforces."""

from typing import Literal, Self

from pydantic import Field, model_validator

from audit.protocol.base import Flag, Label, Model, ProtocolId, Text

Kind = Literal["check", "input", "degradation", "correction", "compensation"]
Computation = Literal["comparable", "ignition", "neighbourhood", "endgame", "saturation"]


class Code(Model):
    kind: Kind = Field(
        description="`check`: screens the protocol; `input`: says what a path reads; `degradation`: explains a decay; "
        "`correction`: never explains one alone; `compensation`: needs a diagnostic."
    )
    name: Text = Field(description="A few words.")
    rule: Text = Field(description="What the code asserts.")
    diagnostic: Text | None = Field(None, description="How to tell whether it applies.")
    use: Text | None = Field(None, description="What a prediction may rest on it.")
    needs: list[Label] = Field([], description="Codes that must be cited with it.")
    waives: list[Label] = Field([], description="The only degradation codes that it rules out.")
    needs_probe: Flag = Field(False, description="Whether its path's gain must come from a probe.")
    needs_ablation: Flag = Field(False, description="Whether it names a path whose ablation must be registered.")
    explains_decay: Flag = Field(False, description="Whether it can explain a decay, as degradation codes do.")
    check: Computation | None = Field(None, description="For a check: the built-in computation, if there is one.")


class Checklist(Model):
    name: ProtocolId = Field(description="The list and its version, as in the file's name.")
    title: Text | None = Field(None, description="One line.")
    source: Text | None = Field(None, description="Where the list comes from.")
    codes: dict[Label, Code] = Field(min_length=1, description="Every code that a protocol may cite.")

    @model_validator(mode="after")
    def _closed(self) -> Self:
        for label, code in self.codes.items():
            for other in (*code.needs, *code.waives):
                if other not in self.codes:
                    raise ValueError(f"{label} refers to {other}, which is not in this list.")
            if code.check and code.kind != "check":
                raise ValueError(f"{label} has `check`, so its kind must be `check`.")
        return self

    def of_kind(self, kind: Kind) -> dict[str, Code]:
        return {label: code for label, code in self.codes.items() if code.kind == kind}
