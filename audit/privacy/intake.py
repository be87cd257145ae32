"""What an import does for the people in its files, before anything is written."""

import os
from typing import NamedTuple

import polars as pl

from audit.errors import RefusalError
from audit.privacy.key import Key, as_recorded, key_file, key_for_import, present_key, sources_of
from audit.privacy.rows import SALT, SALT_BYTES
from audit.protocol.model import Protocol
from audit.sources.external.records import Intake
from audit.store.git import Repository
from audit.store.ledger import Ledger, Run


class Protected(NamedTuple):
    intake: Intake
    key: str | None  # the fingerprint of the key behind its pseudonyms
    keyed: bool  # none of its digests is a file's own


def protect(repository: Repository, run: Run, protocol: Protocol, intake: Intake) -> Protected:
    """Identifiers become pseudonyms, and the files' digests keyed ones."""
    known, names = _known_digests(run.ledger), protocol.identifiers
    _require_comparable(repository, run, intake.records.height)
    recorded = as_recorded(repository, intake.digests, sources_of(run.ledger))
    if not (names or protocol.hashed):
        return Protected(intake._replace(digests=recorded), None, False)
    key = key_for_import(repository, run.ledger, run.latest, identifiers=bool(names))
    # A digest that the ledger has already, as of a sealed file, is no secret, and is what the other rules go by.
    digests = [digest if digest in known else key.digest(digest) for digest in recorded]
    keyed = known.isdisjoint(intake.digests) and (not run.latest or run.latest.keyed)
    protected = intake._replace(records=with_pseudonyms(intake.records, names, key), digests=digests)
    return Protected(protected, key.fingerprint if names else None, keyed)


def _require_comparable(repository: Repository, run: Run, size: int) -> None:
    """With neither the key nor the records, as in a fresh clone, seen data would pass for new."""
    for other in () if present_key(repository) else run.ledger.runs.values():
        state = other.latest
        if other is not run and state and state.keyed and state.records == size and not other.records.is_file():
            raise RefusalError(
                "key-lost",
                f"Run {other.name} has as many records, and only the study's key can tell whether these are the same.",
                f"Put the key at {key_file(repository)}, or copy that run's `records.jsonl` into {other.path}.",
            )


def read_again(repository: Repository, imported: Run, protocol: Protocol, records: pl.DataFrame) -> pl.DataFrame:
    """Records that were read once more from a run's files, for a reuse. Nobody who was erased comes back."""
    if protocol.identifiers:
        key = key_for_import(repository, imported.ledger, imported.close, identifiers=True)
        records = with_pseudonyms(records, protocol.identifiers, key)
    if imported.erased:
        records = records.filter(~pl.int_range(pl.len()).is_in(list(imported.erased)))
    return salted(records) if protocol.private else records


def _known_digests(ledger: Ledger) -> set[str]:
    known = {digest for seal in ledger.looks.seals.values() for digest in seal.digests}
    for entry in ledger.entries.values():
        known.update(getattr(entry, "sources", ()), getattr(entry, "reads", ()))
    return known


def with_pseudonyms(records: pl.DataFrame, names: list[str], key: Key) -> pl.DataFrame:
    for name in names:
        distinct = records[name].drop_nulls().unique().to_list()
        pseudonyms = list(map(key.pseudonym, distinct))
        records = records.with_columns(records[name].replace(distinct, pseudonyms)) if distinct else records
    return records


def salted(records: pl.DataFrame) -> pl.DataFrame:
    digits = os.urandom(SALT_BYTES * records.height).hex(",", SALT_BYTES)
    return records.with_columns(pl.Series(SALT, [digits]).str.split(",").explode())
