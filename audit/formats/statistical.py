"""SPSS, Stata and SAS. User-defined missing values are missing, and value labels come with the codes."""

import io
from typing import Any

from audit.formats.cells import Cells, TableError
from audit.formats.contract import Format
from audit.formats.files import DataFile


class _Package(Format):
    def reader(self, file: DataFile) -> str:
        """The name of pyreadstat's function."""
        raise NotImplementedError

    def labels(self, file: DataFile, about: Any) -> dict[str, dict[Any, str]]:
        return dict(about.variable_value_labels)

    def read(self, file: DataFile) -> Cells:
        import pyreadstat

        name = self.reader(file)
        stated = {} if file.notation.encoding == "utf-8" or name == "read_por" else {"encoding": file.notation.encoding}
        try:
            columns, about = getattr(pyreadstat, name)(io.BytesIO(file.data), output_format="dict", **stated)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
            problem = f"This is not a readable {self.title} file ({error})."
            raise TableError("bad-file", problem, "Export it again, or name its text's `--encoding`.") from None
        values = {name: list(columns[name]) for name in file.wanted.among(list(columns))}
        return Cells(values, labels=self.labels(file, about), header=list(columns), typed=True)


class Spss(_Package):
    title, suffixes, signature = "SPSS", (".sav", ".zsav", ".por"), (b"$FL2", b"$FL3")

    def reader(self, file: DataFile) -> str:
        return "read_por" if file.suffix == ".por" else "read_sav"


class Stata(_Package):
    title, suffixes, signature = "Stata", (".dta",), b"<stata_dta>"

    def reader(self, file: DataFile) -> str:
        return "read_dta"


class Sas(_Package):
    title, suffixes = "SAS", (".sas7bdat", ".xpt")
    signature = (b"HEADER RECORD*******LIB", bytes(12) + b"\xc2\xea\x81\x60\xb3\x14\x11\xcf")

    def reader(self, file: DataFile) -> str:
        return "read_xport" if file.start.startswith(b"HEADER") else "read_sas7bdat"

    def labels(self, file: DataFile, about: Any) -> dict[str, dict[Any, str]]:
        """SAS keeps them in a catalogue, which is looked for beside the data."""
        import pyreadstat

        beside = (file.path.with_suffix(".sas7bcat"), file.path.with_name("formats.sas7bcat"))
        if not (catalogue := next((path for path in beside if path.is_file()), None)):
            return {}
        sets = pyreadstat.read_sas7bcat(str(catalogue), output_format="dict")[1].value_labels
        formats = {name: (shown or "").rstrip("0123456789.") for name, shown in about.original_variable_types.items()}
        formats |= {name: shown for name, shown in about.variable_to_label.items() if shown in sets}
        return {name: sets[shown] for name, shown in formats.items() if shown in sets}
