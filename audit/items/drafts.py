"""A draft's items: what filing writes down about them, and what it checks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from audit.errors import InputError
from audit.items.keys import ITEM, Found, Items
from audit.protocol.base import ColumnType, Finding, written_out
from audit.protocol.model import Protocol
from audit.sources.contract import source_of
from audit.store import layout
from audit.store.git import Repository

HERE = ("design", "items")


def settle_items(root: Path, written: Protocol, document: dict[str, Any]) -> Iterator[Finding]:
    """Writes into the document what the file holds, and the defaults that follow from having items."""
    if not (keys := written.design.items) or written.acquire.reused_run:
        return
    from audit.items.survey import survey

    if not (file := layout.plain_file(root, keys.file)):
        problem = f"The study has no file `{keys.file}`."
        yield Finding((*HERE, "file"), "missing-file", problem, "Paths start at the study's folder.")
        return
    if private := [name for name, kind in _declared(keys, written).items() if kind == "id"]:
        problem = f"`{private[0]}` comes from the items, and is recorded as it is."
        yield Finding(("columns", private[0]), "bad-value", problem, "Give it another type, or do not keep it.")
        return
    try:
        found = survey(file, _seeded(keys, written), _declared(keys, written), written.constants)
    except InputError as error:
        for each in error.problems or [error]:
            said = each.problem if keys.file in each.problem else f"{keys.file}: {each.problem}"
            yield Finding(HERE, each.code, said.replace(str(file), keys.file), each.remedy)
        return
    write_found(document, written, found)


def _seeded(keys: Items, written: Protocol) -> Items:
    fixed = written.design.seed if isinstance(written.design.seed, int) else 0
    return keys.model_copy(update={"seed": fixed}) if keys.seed is None else keys


def _declared(keys: Items, written: Protocol) -> dict[str, ColumnType]:
    return {name: written.columns[name] for name in (ITEM, *keys.keep) if name in written.columns}


def write_found(document: dict[str, Any], written: Protocol, found: Found | None) -> None:
    """`verify` does this again without the file, so whatever the document itself says overrules `found`."""
    if not (keys := written.design.items) or written.acquire.reused_run:
        return
    declared = _declared(keys, written)
    if found:
        columns = {name: found.columns.get(name, "str") for name in (ITEM, *keys.keep)} | declared
        found = found.model_copy(update={"count": keys.sample or found.count, "columns": columns})
    document["design"]["items"] = written_out(_seeded(keys, written).model_copy(update={"found": found}))
    # These are the file's to fill, and no trial's.
    for name in declared:
        del document["columns"][name]
    document.setdefault("unit", ITEM)


def item_findings(protocol: Protocol) -> Iterator[Finding]:
    if not (keys := protocol.design.items) or protocol.origin:
        return
    for name in keys.columns:
        if name in (*protocol.design.names, *protocol.constants, "replicate", "seed"):
            problem = f"The items give the column `{name}`, and the design has that name already."
            yield Finding(HERE, "name-taken", problem, "Rename the factor or constant, or do not keep the field.")
    if protocol.stopping.sequential:
        problem = "A sequential rule adds replicates, and the units here are the items."
        yield Finding(("stopping",), "bad-stopping-rule", problem, "Fix the number of items, with `sample`.")


def privacy_findings(root: Path, protocol: Protocol) -> Iterator[Finding]:
    """A test set that has reached a public repository is soon in training data."""
    if not (keys := protocol.design.items) or protocol.origin:
        return
    if not protocol.hashed and "records" not in protocol.model_fields_set:
        shown = "the items' text" if source_of(protocol).shows_items else ", ".join(f"`{name}`" for name in keys.keep)
        if shown:
            problem = f"A run will commit {shown} from {keys.file} to git, and pushing would publish that."
            remedy = "For a private test set give `records: hashed`. For a public one, `records: stored`."
            yield Finding(HERE, "items-published", problem, remedy, warning=True)
    elif protocol.hashed and (repository := Repository.find(root)):
        if repository.committed_paths(keys.file):
            problem = f"The records stay out of git, but {keys.file} is committed there."
            remedy = "If it is private, take it out of the history before you push."
            yield Finding((*HERE, "file"), "items-in-git", problem, remedy, warning=True)
        elif repository.git("ls-files", "--cached", "--others", "--exclude-standard", "--", keys.file).text:
            problem = f"The records stay out of git, but `git add` would put {keys.file} there."
            yield Finding((*HERE, "file"), "items-in-git", problem, "Add it to .gitignore.", warning=True)
