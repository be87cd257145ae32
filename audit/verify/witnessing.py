"""Commitments to the whole ledger that someone else can hold: checkpoints and timestamps."""

from pathlib import Path

from msgspec import Struct

from audit.errors import InputError
from audit.store.entries import Witness
from audit.store.layout import object_path
from audit.store.ledger import Ledger
from audit.verify.checkpoint import checkpoint_text


class Checkpoint(Struct, kw_only=True):
    text: str
    heads: list[str]
    entries: int


class Witnessed(Struct, kw_only=True):
    time: str  # by the authority's clock
    checkpoint: Checkpoint  # what was stamped
    token: str  # the path of the authority's reply
    unsupported: str | None = None  # its algorithm, if `verify` cannot check who signed it


def checkpoint(root: Path) -> Checkpoint:
    from audit.store.git import Repository
    from audit.store.writer import writing

    repository = Repository.find(root)
    if repository is None:
        return _checkpoint_of(Ledger.read(root).sound())
    # A step that is not committed yet may still be undone, and the ledger would then never extend the checkpoint.
    with writing(root, repository=repository) as writer:
        return _checkpoint_of(writer.ledger)


def witness(root: Path, url: str) -> Witnessed:
    from audit.store.writer import writing
    from audit.verify.timestamp import Timestamp, request_timestamp

    with writing(root) as writer:
        ledger = writer.ledger
        # The same command may have died after it got its timestamp.
        entry = ledger.entries[writer.recovered[-1]] if writer.recovered else None
        if not isinstance(entry, Witness):
            stamp = request_timestamp(url, _checkpoint_of(ledger).text.encode("ascii"))
            entry = Witness(token=writer.add_object(stamp.reply))
            writer.append(entry)
            writer.commit("witness the ledger")
        stamp = Timestamp(ledger.read_object(entry.token))
    stamped = Checkpoint(text=checkpoint_text(entry.parents), heads=entry.parents, entries=len(ledger.entries) - 1)
    token = object_path(entry.token)
    return Witnessed(time=stamp.time, checkpoint=stamped, token=token, unsupported=stamp.unsupported())


def _checkpoint_of(ledger: Ledger) -> Checkpoint:
    if not ledger.entries:
        raise InputError("empty-ledger", "Nothing has been filed here.", "File a protocol with `audit file FILE`.")
    return Checkpoint(text=checkpoint_text(ledger.heads), heads=ledger.heads, entries=len(ledger.entries))
