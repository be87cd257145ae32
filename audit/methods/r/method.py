"""The keys of `r`."""

import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, WithJsonSchema

from audit.expressions.kinds import Type
from audit.methods.custom import Custom
from audit.methods.planning import Read, Setup
from audit.protocol.base import Finding, PinnedFunction, inside_study
from audit.tables.columns import Column, SeenLabels

NO_R = "The program `Rscript` was not found."
INSTALL_R = "Install R, and put `Rscript` on PATH."

_NAME = r"[^\W\d_][\w.]*"
_SOURCED = re.compile(r"""^[^#\n]*?\bsource\(\s*["']([^"'\n]+)["']\s*[,)]""", re.MULTILINE)


class RFunction(PinnedFunction):
    """`path.R:function`."""


def _function(value: object) -> RFunction:
    path, _, name = str(value).strip().rpartition(":")
    if not (isinstance(value, str) and path.lower().endswith(".r") and re.fullmatch(_NAME, name)):
        raise ValueError("Expected a file and a function, such as `analysis.R:fit`.")
    return RFunction(f"{inside_study(path)}:{name}")


class R(Custom):
    """Your own analysis in R. For each group the function gets a data frame and any `arguments`, and returns a named
    list, in which NA is missing. Columns with listed levels are factors. The seed is set, and the versions of R and of
    the packages that it loads are recorded."""

    function: Annotated[RFunction, PlainValidator(_function), WithJsonSchema({"type": "string"})] = Field(
        description="`path.R:function`, pinned. List files that it sources under `pins`."
    )
    results: list[Annotated[str, Field(pattern=r"^[^\W\d]\w*(\.[^\W\d]\w*)*$")]] = Field(
        [], description="The names that it returns. Default: those that the protocol uses."
    )

    @property
    def program(self) -> RFunction:
        return self.function

    def described(self, columns: Mapping[str, Column]) -> dict[str, Any]:
        listed = {name: own for name, own in columns.items() if own.labels and not isinstance(own.labels, SeenLabels)}
        kinds = {name: column.kind for name, column in columns.items()}
        return {"kinds": kinds, "levels": {name: column.labels for name, column in listed.items()}}

    def with_defaults(self, setup: Setup) -> Self:
        return self if self.results or not (used := setup.used()) else self.model_copy(update={"results": used})

    def check(self, setup: Setup) -> Iterator[Finding]:
        if setup.readable and not self.results:
            yield Finding((), "missing-key", "Nothing says what this function returns.", "List its `results`.")
        if not shutil.which("Rscript"):
            yield Finding(("function",), "no-r", NO_R, INSTALL_R, warning=True)

    def check_files(self, keys: Mapping[str, Type], read: Read) -> Iterator[Finding]:
        paths, defined = [self.function.path], False
        for path in paths:
            code = read(path).decode(errors="replace")
            defined |= bool(re.search(rf"""(?<![\w.]){re.escape(self.function.name)}[`"']?\s*(<<?-|=)""", code))
            for sourced in {PurePosixPath(each).as_posix() for each in _SOURCED.findall(code)} - set(paths):
                if read(sourced):
                    paths.append(sourced)
                else:
                    problem = f"`{path}` sources `{sourced}`, which is not pinned."
                    remedy = "List it under `pins`. Paths start at the study's folder."
                    yield Finding(("function",), "unpinned-code", problem, remedy)
                    return
        if not defined:
            problem = f"`{self.function.path}` has no function `{self.function.name}`."
            yield Finding(("function",), "missing-function", problem, "Define it there, or mend the name.")
