"""What an import does for the people in its files, before anything is written."""

import os
from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from audit.privacy.key import Key, key_for_import, present_key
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
    if not (names or protocol.hashed):
        return Protected(intake._replace(digests=as_recorded(repository, intake.digests, known)), None, False)
    key = key_for_import(repository, run.ledger, run.latest, identifiers=bool(names))
    # A digest that the ledger has already, as of a sealed file, is no secret, and is what the other rules go by.
    digests = [digest if digest in known else key.digest(digest) for digest in intake.digests]
    keyed = known.isdisjoint(intake.digests) and (not run.latest or run.latest.keyed)
    protected = intake._replace(records=with_pseudonyms(intake.records, names, key), digests=digests)
    return Protected(protected, key.fingerprint if names else None, keyed)


def as_recorded(repository: Repository, digests: list[str], recorded: Collection[str]) -> list[str]:
    """Files' digests, each in its keyed form if that is the one recorded."""
    key = present_key(repository)
    return [key.digest(own) if key and own not in recorded and key.digest(own) in recorded else own for own in digests]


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
