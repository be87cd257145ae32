"""Making a study, empty or from one of the examples."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from audit.display.table import Tabular
from audit.errors import InputError, suggest
from audit.protocol.bundled import BUNDLED
from audit.store import layout, scaffold
from audit.store.entries import to_json
from audit.store.git import Repository

Template = Literal["simulation", "probe", "import", "scale"]
SCHEMA = "protocols/protocol.schema.json"
_EDITOR = ".vscode/settings.json"


class Drafted(Tabular):
    files: list[str]  # the protocol first


class Started(Tabular, kw_only=True):
    study: str
    new_repository: bool
    protocols: list[str]  # copied from the example, unfiled


def examples() -> dict[str, list[Path]]:
    """Each example's protocols, which protocols/examples.toml lists by pattern."""
    import tomllib

    listed = tomllib.loads((BUNDLED / "protocols" / "examples.toml").read_text(encoding="utf-8"))
    return {
        name: sorted({file for pattern in patterns for file in (BUNDLED / "protocols").glob(f"{pattern}.yaml")})
        for name, patterns in listed.items()
    }


def example_files(protocols: Iterable[Path]) -> dict[str, bytes]:
    """Bundled protocols, with the files that they pin and the counts that they import."""
    from audit.protocol.model import Protocol
    from audit.protocol.parsing import parse
    from audit.protocol.pins import Pins

    files = {}
    for file in protocols:
        content = files[f"protocols/{file.name}"] = file.read_bytes()
        files.update(Pins(BUNDLED, parse(Protocol, content, file.name)).files)
        if counts := layout.read_file(BUNDLED, f"protocols/data/{file.stem}.csv"):
            files[f"protocols/data/{file.stem}.csv"] = counts
    return files


def start_study(root: Path, example: str | None = None) -> Started:
    known = examples() if example else {}
    if example and example not in known:
        raise InputError("unknown-example", f"There is no example `{example}`.", suggest(example, known))
    files = example_files(known[example]) if example else {}
    if clashes := [path for path, content in files.items() if layout.read_file(root, path) not in (None, content)]:
        raise InputError("file-exists", f"The example would overwrite {clashes[0]}.", "Put it in a new folder.")
    root.mkdir(parents=True, exist_ok=True)
    new_repository = not Repository.find(root)
    if new_repository:
        Repository.create(root)
    manifest = layout.read_file(root, layout.HASHES) or b""
    write_files(root, {**files, **scaffold.attribute_files(root), layout.HASHES: manifest})
    _write_schema(root)
    if not (root / _EDITOR).exists():
        write_files(root, {_EDITOR: to_json({"yaml.schemas": {f"./{SCHEMA}": "protocols/*.yaml"}})})
    protocols = [f"protocols/{file.name}" for file in known.get(example or "", [])]
    return Started(study=str(root), new_repository=new_repository, protocols=protocols)


def new_protocol(root: Path, name: str, template: Template) -> Drafted:
    from pydantic import TypeAdapter, ValidationError

    from audit.protocol.base import ProtocolId

    try:
        TypeAdapter(ProtocolId).validate_python(name)
    except ValidationError:
        raise InputError("bad-value", f"`{name}` cannot be an id.", "Use letters, digits, `-` and `_`.") from None
    stem, folder = name.replace("-", "_"), Path(__file__).parent.parent / "templates" / template
    text = (folder / "protocol.yaml").read_text(encoding="utf-8").replace("@ID@", name).replace("@NAME@", stem)
    files = {layout.protocol_path(name): text.encode()}
    others = (file for file in sorted(folder.iterdir()) if file.suffix != ".yaml")
    files |= {f"{stem}_{file.name.removesuffix('.txt')}": file.read_bytes() for file in others}
    if taken := [path for path in files if (root / path).exists()]:
        raise InputError("file-exists", f"{taken[0]} exists already.", "Choose another id.")
    write_files(root, files)
    _write_schema(root)
    return Drafted(list(files))


def _write_schema(root: Path) -> None:
    from audit.protocol.schema import protocol_schema

    write_files(root, {SCHEMA: to_json(protocol_schema())})


def write_files(root: Path, files: dict[str, bytes]) -> None:
    for path, content in files.items():
        if layout.read_file(root, path) != content:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
