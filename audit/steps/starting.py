"""Making a study, empty or from one of the examples."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from audit.display.table import Tabular
from audit.errors import InputError, suggest
from audit.options import require_choice
from audit.steps.examples import example_files, examples
from audit.store import layout, scaffold
from audit.store.entries import to_json
from audit.store.git import Repository

if TYPE_CHECKING:
    from audit.formats.cells import Notation

Template = Literal["simulation", "probe", "evaluation", "script", "import", "scale"]
SCHEMA = "protocols/protocol.schema.json"
_EDITOR = ".vscode/settings.json"


class Drafted(Tabular):
    files: list[str]  # the protocol first


class Started(Tabular, kw_only=True):
    study: str
    new_repository: bool
    protocols: list[str]  # copied from the example, unfiled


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


def new_protocol(root: Path, name: str, template: Template, like: "tuple[Path, Notation] | None" = None) -> Drafted:
    from pydantic import TypeAdapter, ValidationError

    from audit.protocol.base import ProtocolId

    require_choice("template", template, Template)
    try:
        TypeAdapter(ProtocolId).validate_python(name)
    except ValidationError:
        raise InputError("bad-value", f"`{name}` cannot be an id.", "Use letters, digits, `-` and `_`.") from None
    stem, folder = name.replace("-", "_"), Path(__file__).parent.parent / "templates" / template
    text = (folder / "protocol.yaml").read_text(encoding="utf-8").replace("@ID@", name).replace("@NAME@", stem)
    files = {layout.protocol_path(name): text.encode()}
    others = (file for file in sorted(folder.rglob("*.*")) if file.suffix != ".yaml")
    files |= {
        f"{stem}_{file.relative_to(folder).as_posix().removesuffix('.txt')}": file.read_bytes() for file in others
    }
    if (folder / "private").is_dir():
        files[f"{stem}_private/.gitignore"] = b"*\n"
    if like:
        from audit.sources.external.like import draft_like

        files = {layout.protocol_path(name): draft_like(name, *like).encode()}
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


def scratch_repository(root: Path) -> None:
    """Its own repository, even inside another, with nobody's name, key or hooks."""
    repository = Repository.create(root)
    settings = {"user.name": "audit demo", "user.email": "demo@example.invalid", "commit.gpgsign": "false"}
    for key, value in {**settings, "core.hooksPath": ".git/hooks"}.items():
        repository.git("config", key, value)
