"""What a file format declares. It is registered under the entry point group `audit.formats`."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from audit.errors import install
from audit.formats.cells import Cells, Column, TableError
from audit.formats.files import DataFile

if TYPE_CHECKING:
    import polars as pl

Table: TypeAlias = "Mapping[str, Column] | pl.DataFrame | Cells"


class Format:
    """Give `suffixes`, a `signature` if the files have one, and `read`.

    Every installed format is asked about every file, so import a heavy library inside `read`.
    """

    # How its files' names end, in lower case: (".sav", ".zsav").
    suffixes: ClassVar[tuple[str, ...]] = ()
    # What its files start with, or several choices. For any other test, override `recognises`.
    signature: ClassVar[bytes | tuple[bytes, ...]] = ()
    # Goes up by one with each fix that changes what is read. An import records it.
    revision: ClassVar[int] = 1
    # What `audit import` calls it, if not by its registered name.
    title: ClassVar[str] = ""
    # A general format, such as JSON, gives way to one that recognises a tool's own use of it.
    general: ClassVar[bool] = False
    # Patterns for its files' names, and for others that its tool writes beside them and a folder's import skips.
    beside: ClassVar[tuple[str, str] | None] = None

    def recognises(self, file: DataFile) -> bool:
        """Whether the content is of this format, whatever the file is called."""
        if not self.signature:
            return False
        return file.start.startswith(self.signature) or file.opening[:256].encode().startswith(self.signature)

    def read(self, file: DataFile) -> Table:
        """Columns by name, of text or of typed values, with None for a missing one.

        Raise ValueError for a damaged file, or TableError to give a code, a remedy and the row.
        """
        raise NotImplementedError

    def batches(self, file: DataFile) -> Iterator[Table]:
        """The same rows, some at a time. Override it if the format can be read in bounded memory."""
        yield self.read(file)


def library(module: str, extra: str) -> ModuleType:
    """Import a library that only an extra installs."""
    try:
        return import_module(module)
    except ImportError:
        problem = f"Reading this file needs the package `{module}`."
        raise TableError("missing-extra", problem, install(extra)) from None
