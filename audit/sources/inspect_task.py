"""A task of the Inspect framework. A trial is one evaluation, and gives a record for each sample and epoch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, JsonValue, PlainValidator, WithJsonSchema

from audit.protocol.base import ColumnType, Finding, Model, PinnedFunction, Text, inside_study, written_out
from audit.protocol.model import Protocol
from audit.runner.executor import Summary, TrialCode
from audit.sources.pinned import PinnedTrials

# Each would change what a trial is, or where its log goes.
_OURS = ("tasks", "model", "model_base_url", "model_args", "task_args", "seed", "display", "log_dir", "log_format")


def _task(value: object) -> PinnedFunction:
    path, _, name = str(value).strip().replace(".py:", ".py@").rpartition("@")
    if not (isinstance(value, str) and path.endswith(".py") and name.isidentifier()):
        raise ValueError("Expected a file and a task, such as `task.py@arithmetic`.")
    return PinnedFunction(f"{inside_study(path)}:{name}")


class InspectModel(Model):
    name: Text = Field(description="As Inspect names it, such as `openai/gpt-4o`.")
    base_url: Text | None = Field(None, description="Where it is served, if not at its provider.")
    base_url_env: Text | None = Field(None, description="An environment variable that overrules `base_url`.")
    args: dict[str, JsonValue] = Field({}, description="Inspect's `model_args`.")


def _named(keys: Any) -> Any:
    return {"name": keys} if isinstance(keys, str) else keys


_Model = Annotated[InspectModel, BeforeValidator(_named, json_schema_input_type=InspectModel | str)]


class InspectSource(PinnedTrials):
    inspect: Annotated[PinnedFunction, PlainValidator(_task), WithJsonSchema({"type": "string"})] = Field(
        description="`task.py@name`. It gets the constants, and the factors besides `model`, as arguments."
    )
    model: _Model | None = Field(None, description="The one model. Without this or `models`, the factor's levels.")
    models: dict[Text, _Model] = Field({}, description="A model for each level of the factor `model`.")
    options: dict[str, JsonValue] = Field({}, description="For Inspect's `eval`, such as `epochs` or `temperature`.")

    needs = ("inspect", ("inspect_ai",))
    default_unit = "item"

    @property
    def added_columns(self) -> dict[str, ColumnType]:
        return {"item": "str", "epoch": "int", "tokens_in": "int", "tokens_out": "int"}

    @property
    def sparse_columns(self) -> list[str]:
        return ["tokens_in", "tokens_out"]

    def code(self, protocol: Protocol) -> TrialCode:
        models = written_out({"": self.model} if self.model else self.models)
        settings = {"task": f"{self.inspect.path}@{self.inspect.name}", "models": models, "options": self.options}
        return self.running(harness=("inspect_task", settings), read="{out}/*.eval")

    def _names(self, protocol: Protocol) -> list[str]:
        filed = [self.model] if self.model else self.models.values()
        return [model.name for model in filed] or list(map(str, _levels(protocol)))

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        yield from super().check(protocol)
        levels = set(map(str, _levels(protocol)))
        if (self.model and (self.models or len(levels) > 1)) or (self.models and levels != set(self.models)):
            problem = "Give one `model`, or under `models` one for each level of the factor `model`."
            yield Finding(("acquire",), "models-mismatch", problem, "")
        elif not (names := self._names(protocol)) or not all("/" in name for name in names):
            remedy = "Give `model: PROVIDER/NAME`, or a factor `model` with such levels."
            yield Finding(("acquire",), "models-mismatch", "Inspect needs each model's provider and name.", remedy)
        for name in self.options.keys() & set(_OURS):
            yield Finding(("acquire", "options", name), "bad-value", f"The run sets `{name}` itself.", "Remove it.")
        blocks = (model.args for model in filter(None, [self.model, *self.models.values()]))
        if any(key.lower() in ("api_key", "token") for args in blocks for key in args):
            remedy = "Inspect takes keys from the environment."
            yield Finding(("acquire",), "secret", "`args` holds a key, and protocols go into git.", remedy)

    def summary(self, protocol: Protocol, folder: Path) -> Summary:
        return Summary(["scripted"] * any(name.startswith("mockllm/") for name in self._names(protocol)), None)

    def describe(self, protocol: Protocol) -> str:
        task, models = f"{self.inspect.path}@{self.inspect.name}", ", ".join(self._names(protocol))
        return f"Each trial evaluates the Inspect task {task} with its own seed ({models}). Each sample is a record."

    @property
    def identity(self) -> Any:
        return [self.inspect, self.model, self.models]

    @property
    def study_type(self) -> str:
        return "Experiment on a language model."


def _levels(protocol: Protocol) -> list[Any]:
    constant = [protocol.constants["model"]] if "model" in protocol.constants else []
    return protocol.design.levels.get("model", constant)
